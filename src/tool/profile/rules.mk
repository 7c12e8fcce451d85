# libdw is loaded only when samples are read, so the build needs just its header.
ifeq ($(call have_header,elfutils/libdwfl.h),yes)
TOOL_SOURCES := $(filter-out src/tool/profile/image_none.c,$(TOOL_SOURCES))
else
LEFT_OUT += 'Flame graphs will have no symbols: elfutils/libdwfl.h is missing (Debian: libdw-dev)'
TOOL_SOURCES := $(filter-out src/tool/profile/dw/%,$(TOOL_SOURCES))
endif

# It is a static library, so nothing is needed where pcshim runs.
ifeq ($(call have_header,libiberty/ansidecl.h),yes)
%/src/tool/profile/spelling.o: PROJECT_FLAGS += -DHAS_LIBIBERTY
TOOL_LIBS += -liberty
else
LEFT_OUT += "Rust's names and the longest of C++ will stay mangled: libiberty/demangle.h is missing (Debian: libiberty-dev)"
endif
