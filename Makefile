# make          build into $(BUILD); installs nothing
# make demo     install what is missing, build, and count a real program
# make test     install what is missing, build, and run the tests
# make lint | bench | fuzz | install | uninstall | dist | deb | clean

VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all demo test needs clean

WARNINGS := -Wall -Wextra -Wconversion -Wshadow
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -DPCSHIM_VERSION='"$(VERSION)"' -iquote src -Iinclude
# Dependencies name their object through the variable, so that any spelling of BUILD finds them.
DEPEND = -MMD -MP -MT '$$(BUILD)/$(@:$(BUILD:./%=%)/%=%)'
COMPILE = $(CC) $(PROJECT_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(DEPEND)

sources_in = $(sort $(shell find $(1) -name '*.c'))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
have_header = $(shell $(CC) $(CPPFLAGS) -E -include $(1) -xc /dev/null >/dev/null 2>&1 && echo yes)

COMMON_SOURCES := $(call sources_in,src/sys src/events src/perf src/job src/format src/record)
SHIM_SOURCES := $(call sources_in,src/shim)
TOOL_SOURCES := $(call sources_in,src/tool)

# A folder's rules.mk may add to these, and change the lists of sources.
LEFT_OUT :=
TOOL_LIBS := -lm -ldl -pthread
PRODUCTS := $(BUILD)/libpcshim.so $(BUILD)/pcshim
include $(sort $(shell find src tests -name rules.mk))

all: $(PRODUCTS)

# Both call make again, since what it finds on the machine may just have changed.
PACKAGES = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' PYTHON='$(PYTHON)' src/packaging/packages
MAKE_AGAIN = $(MAKE) --no-print-directory -s $(if $(findstring -j,$(MAKEFLAGS)),,-j$$(nproc))

demo:
	@$(PACKAGES) install build whole demo || $(PACKAGES) check build demo
	@echo 'Building in $(BUILD)/'; $(MAKE_AGAIN) all
	seq 5000000 >$(BUILD)/numbers.txt
	$(if $(filter build,$(BUILD)),wrappers/pcrun,$(BUILD)/pcshim run) -o $(BUILD)/demo.csv -- \
		xz -T4 -2 -kf $(BUILD)/numbers.txt

test:
	@$(PACKAGES) install build whole test
	@$(MAKE_AGAIN) all unit
	@$(MAKE_AGAIN) e2e

# One line that names the packages, in place of a page of compiler errors.
needs:
	@$(PACKAGES) check build

# Code that enters the host must not call libc's checking variants, which other libcs lack.
HOST_FLAGS := -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -U_FORTIFY_SOURCE \
	-fasynchronous-unwind-tables
$(BUILD)/obj/src/shim/core/string.o: HOST_FLAGS += -ffreestanding -fno-lto

$(BUILD)/obj/src/tool/%.o: src/tool/%.c Makefile | needs
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/obj/src/%.o: src/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) $(HOST_FLAGS) -c $< -o $@

# -z now: lazy binding needs kilobytes of stack at the worst moments.
# -nostartfiles, -z noseparate-code, -z norelro: fewer lookups and mappings in every process.
$(BUILD)/libpcshim.so: $(call objects_of,$(SHIM_SOURCES) $(COMMON_SOURCES))
	$(CC) $(CFLAGS) -shared -nostartfiles -Wl,-soname,libpcshim.so,--gc-sections,--as-needed \
		-Wl,-z,now,-z,nodelete,-z,noseparate-code,-z,norelro,-z,defs $(LDFLAGS) $^ -o $@ -ldl -pthread

$(BUILD)/pcshim: $(call objects_of,$(TOOL_SOURCES) $(COMMON_SOURCES))
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed $^ -o $@ $(TOOL_LIBS)
	@$(if $(LEFT_OUT),printf '%s\n' $(LEFT_OUT))

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj $(BUILD)/unit $(BUILD)/fuzz/obj -name '*.d' 2>/dev/null)
