# Each test_*.c is a program of its own, built with sanitizers against an archive of the sources.
UNIT_FLAGS = $(PROJECT_FLAGS) $(CPPFLAGS) -O1 -g $(DEPEND) -fno-sanitize-recover=all
UNIT_SANITIZERS := -fsanitize=address,undefined
UNIT_LIBS = $(shell pkg-config --libs check) $(TOOL_LIBS)
UNIT_PROGRAMS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_OBJECTS = $(patsubst %.c,$(BUILD)/unit/obj/%.o,$(COMMON_SOURCES) \
	$(filter-out src/tool/cmd/main.c,$(TOOL_SOURCES)))

$(BUILD)/unit/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(UNIT_FLAGS) $(UNIT_SANITIZERS) -c $< -o $@

$(BUILD)/unit/sources.a: $(UNIT_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

# For the end-to-end tests that feed the tool files.
$(BUILD)/pcshim-sanitized: $(UNIT_OBJECTS) $(BUILD)/unit/obj/src/tool/cmd/main.o
	$(CC) $(UNIT_SANITIZERS) $^ -o $@ $(LDFLAGS) $(TOOL_LIBS)

$(BUILD)/unit/test_%: tests/unit/test_%.c $(BUILD)/unit/sources.a
	$(CC) $(UNIT_FLAGS) $(UNIT_SANITIZERS) $(filter %.c %.a,$^) -o $@ $(LDFLAGS) $(UNIT_LIBS)

# The sanitizer forgets a thread in the last round of key destructors, so here the core ends sooner.
THREAD_TABLE_SOURCES = tests/unit/thread_table.c $(COMMON_SOURCES) src/shim/collectors/intervals.c \
	$(filter-out %/string.c,$(filter src/shim/core/%,$(SHIM_SOURCES)))
THREAD_TABLE_FLAGS := -fsanitize=thread -DEND_ROUND=2 -Wno-tsan -Wno-unknown-warning-option

$(BUILD)/unit/tsan/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(UNIT_FLAGS) $(THREAD_TABLE_FLAGS) -c $< -o $@

$(BUILD)/unit/thread_table: $(THREAD_TABLE_SOURCES:%.c=$(BUILD)/unit/tsan/%.o)
	$(CC) $(THREAD_TABLE_FLAGS) $^ -o $@ $(LDFLAGS) $(UNIT_LIBS)

# Older sanitizers cannot cope with a newer kernel's address randomisation.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

# As the other tests do, so that one which takes the machine down is known.
log_start = echo "$$(date +%FT%T) $(1)" >>$(BUILD)/tests-started.log && sync $(BUILD)/tests-started.log

unit: $(UNIT_PROGRAMS) $(BUILD)/unit/thread_table
	@set -e; for program in $(UNIT_PROGRAMS); do $(call log_start,$$program); $(FIXED_ADDRESSES) $$program; done
	@rm -f $(BUILD)/unit/threads.csv; $(call log_start,$(BUILD)/unit/thread_table)
	@CK_FORK=no PCSHIM_OUTPUT=$(BUILD)/unit/threads.csv $(FIXED_ADDRESSES) $(BUILD)/unit/thread_table
