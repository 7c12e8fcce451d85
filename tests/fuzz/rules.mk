# make fuzz [FUZZ_SECONDS=600]: libFuzzer on the event parser, under ASan and UBSan. It needs clang.
.PHONY: fuzz
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_SOURCES := tests/fuzz/events.c $(wildcard src/events/*.c) src/sys/text.c src/sys/file.c \
	src/sys/lock.c

$(BUILD)/fuzz/events: $(FUZZ_SOURCES) $(wildcard src/events/*.h src/sys/*.h)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PROJECT_FLAGS) $(CPPFLAGS) -O1 -g -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all $(FUZZ_SOURCES) -o $@ -ldl

# It runs in its own folder, where it finds the sysfs trees and leaves any failing input.
fuzz: $(BUILD)/fuzz/events
	PYTHONPATH=tests $(PYTHON) -m support.machines $(BUILD)/fuzz/machines
	mkdir -p $(BUILD)/fuzz/corpus
	cd $(BUILD)/fuzz && ./events -max_total_time=$(FUZZ_SECONDS) -max_len=4200 -len_control=5 \
		-timeout=10 -dict=$(CURDIR)/tests/fuzz/events.dict -print_final_stats=1 $(FUZZ_FLAGS) corpus
