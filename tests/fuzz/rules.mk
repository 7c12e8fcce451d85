# make fuzz [FUZZ=formulas] [FUZZ_SECONDS=600]: libFuzzer on each file of this folder, under ASan
# and UBSan. It needs clang.
.PHONY: fuzz
FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_COMPILE = $(FUZZ_CC) $(PROJECT_FLAGS) $(CPPFLAGS) -O1 -g -fno-sanitize-recover=all
FUZZ_OBJECTS = $(patsubst %.c,$(BUILD)/fuzz/obj/%.o,$(COMMON_SOURCES) \
	$(filter-out src/tool/cmd/% src/tool/view/%,$(TOOL_SOURCES)))

$(BUILD)/fuzz/obj/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) $(DEPEND) -fsanitize=fuzzer-no-link,address,undefined -c $< -o $@

.SECONDEXPANSION:
$(BUILD)/fuzz/sources.a: $$(FUZZ_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(FUZZ:%=$(BUILD)/fuzz/%): $(BUILD)/fuzz/%: tests/fuzz/%.c $(BUILD)/fuzz/sources.a
	$(FUZZ_COMPILE) -fsanitize=fuzzer,address,undefined $^ -o $@ $(TOOL_LIBS)

# Each runs in the build's folder, where it finds the sysfs trees and leaves any failing input.
fuzz: $(FUZZ:%=$(BUILD)/fuzz/%)
	PYTHONPATH=tests $(PYTHON) -m support.machines $(BUILD)/fuzz/machines
	set -e; cd $(BUILD)/fuzz; for name in $(FUZZ); do mkdir -p $$name.corpus; \
		$(FIXED_ADDRESSES) ./$$name -max_total_time=$(FUZZ_SECONDS) -max_len=9000 -len_control=5 -timeout=10 \
		-close_fd_mask=2 -dict=$(CURDIR)/tests/fuzz/$$name.dict -print_final_stats=1 $(FUZZ_FLAGS) \
		$$name.corpus; done
