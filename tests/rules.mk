.PHONY: unit e2e lint format bench

PYTEST_FLAGS ?= -n auto --maxprocesses 8 --dist loadfile

include tests/unit/unit.mk

e2e: all $(BUILD)/pcshim-sanitized
	PCSHIM_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -c tests/pytest.ini tests $(PYTEST_FLAGS)

bench: all
	PCSHIM_TEST_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) -m bench $(BENCH)

# FILES narrows both to some files.
lint:
	@CC='$(CC)' .ci/lint '$(subst ','\'',$(PROJECT_FLAGS) $(LINT_FLAGS))' $(FILES)

format:
	clang-format -i $(or $(FILES),$(shell git ls-files -co --exclude-standard '*.[ch]' '*.[ch]pp'))
