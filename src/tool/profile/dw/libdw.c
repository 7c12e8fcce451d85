#include "tool/profile/dw/libdw.h"

#include <dlfcn.h>
#include <stdlib.h>

struct libdw libdw;

static bool bind(void)
{
    unsetenv("DEBUGINFOD_URLS"); /* nothing here may reach for a server */
    void *library = dlopen("libdw.so.1", RTLD_LAZY);
    bool is_whole = library;
#define X(name) is_whole = is_whole && (libdw.name = dlsym(library, #name));
    LIBDW_FUNCTIONS(X)
#undef X
    return is_whole;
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
