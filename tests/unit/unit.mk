# Each test_*.c is a program of its own, built with sanitizers against an archive of the sources.
UNIT_FLAGS = $(PROJECT_FLAGS) $(CPPFLAGS) -O1 -g -MMD -MP -fno-sanitize-recover=all
UNIT_SANITIZERS := -fsanitize=address,undefined
UNIT_LIBS = $(shell pkg-config --libs check) $(TOOL_LIBS)
UNIT_PROGRAMS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_OBJECTS = $(patsubst %.c,$(BUILD)/unit/obj/%.o,$(COMMON_SOURCES) \
	$(filter-out src/tool/main.c,$(TOOL_SOURCES)))

$(BUILD)/unit/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(UNIT_FLAGS) $(UNIT_SANITIZERS) -c $< -o $@

$(BUILD)/unit/sources.a: $(UNIT_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/unit/test_%: tests/unit/test_%.c $(BUILD)/unit/sources.a
	$(CC) $(UNIT_FLAGS) $(UNIT_SANITIZERS) $(filter %.c %.a,$^) -o $@ $(LDFLAGS) $(UNIT_LIBS)

unit: $(UNIT_PROGRAMS)
	@set -e; for program in $(UNIT_PROGRAMS); do $$program; done
