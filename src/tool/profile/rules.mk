# libdw is loaded only when samples are read, so the build needs just its header.
ifeq ($(call have_header,elfutils/libdwfl.h),yes)
TOOL_SOURCES := $(filter-out src/tool/profile/image_none.c,$(TOOL_SOURCES))
else
LEFT_OUT += 'Flame graphs will have no symbols: elfutils/libdwfl.h is missing (Debian: libdw-dev)'
TOOL_SOURCES := $(filter-out src/tool/profile/dw/%,$(TOOL_SOURCES))
endif
