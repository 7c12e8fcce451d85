#include "tool/profile/dw/libdw.h"

#include <dlfcn.h>
#include <stdlib.h>

struct libdw libdw;

static bool bind(void)
{
    unsetenv("DEBUGINFOD_URLS"); /* nothing here may reach for a server */
    void *library = dlopen("libdw.so.1", RTLD_LAZY);
    if (!library)
        return false;
#define X(name)                         \
    libdw.name = dlsym(library, #name); \
    if (!libdw.name)                    \
        return false;
    LIBDW_FUNCTIONS(X)
#undef X
    return true;
}

bool libdw_load(void)
{
    static bool tried, usable;
    if (!tried) {
        tried = true;
        usable = bind();
    }
    return usable;
}
