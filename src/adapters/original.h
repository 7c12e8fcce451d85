/* original.h: finds the definitions that an adapter hides. These calls keep errno. */
#pragma once

#include "sys/base.h"

struct module {
    uintptr_t base, start, end;
    const char *path; /* empty for the program */
};

/* Unlike dladdr, it does not wait for a dlopen whose constructors may be waiting for the caller. */
bool module_of(const void *address, struct module *module);

/* The definition that the code at caller would have bound to, or NULL. RTLD_NEXT alone does not
 * see the libraries of a plug-in that was loaded with RTLD_LOCAL. Its library stays loaded. */
void *original_find(const char *name, const void *caller);

int original_dlclose(void *handle);

/* For a library that a process has only one copy of. */
static inline void *original_cached(void **cache, const char *name, const void *caller)
{
    void *original = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!original) {
        original = original_find(name, caller);
        __atomic_store_n(cache, original, __ATOMIC_RELAXED);
    }
    return original;
}

/* In the adapter's own definition of function. */
#define ORIGINAL(function)                                                                      \
    ({                                                                                          \
        static void *cache;                                                                     \
        (__typeof__(&function))original_cached(&cache, #function, __builtin_return_address(0)); \
    })
