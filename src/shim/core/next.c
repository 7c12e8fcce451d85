#include "shim/core/next.h"

#include <dlfcn.h>

#include "sys/syscall.h"

#define MISSING ((void *)1)

static const char names[NEXT_COUNT][20] = {
#define X(name) #name,
    EARLY_SYMBOLS(X) LATE_SYMBOLS(X)
#undef X
};

static void *addresses[NEXT_COUNT];

void *next_symbol_if_known(enum next which)
{
    void *address = __atomic_load_n(&addresses[which], __ATOMIC_RELAXED);
    return address == MISSING ? NULL : address;
}

static void resolve(enum next which)
{
    int saved_errno = errno;
    void *address = dlsym(RTLD_NEXT, names[which]);
    if (!address)
        dlerror(); /* or the host's next dlerror would report our failure */
    __atomic_store_n(&addresses[which], address ? address : MISSING, __ATOMIC_RELAXED);
    errno = saved_errno;
}

void *next_symbol(enum next which)
{
    if (!__atomic_load_n(&addresses[which], __ATOMIC_RELAXED))
        resolve(which);
    return next_symbol_if_known(which);
}

void next_resolve_early(void)
{
#define X(name) resolve(NEXT_##name);
    EARLY_SYMBOLS(X)
#undef X
}

void next_resolve_all(void)
{
    for (enum next which = 0; which < NEXT_COUNT; which++)
        next_symbol(which);
}

long libc_result(long raw)
{
    if (!sys_failed(raw))
        return raw;
    errno = (int)-raw;
    return -1;
}
