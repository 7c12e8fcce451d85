#include "adapters/original.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

/* For the module that holds address or, without one, for the module after so many others. */
struct search {
    uintptr_t address;
    int to_skip;
    struct module *module;
};

static int stop_if_sought(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    struct module module = {info->dlpi_addr, UINTPTR_MAX, 0, info->dlpi_name};
    for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
        if (at->p_type == PT_LOAD) {
            module.start = MIN_OF(module.start, module.base + at->p_vaddr);
            module.end = MAX_OF(module.end, module.base + at->p_vaddr + at->p_memsz);
        }
    }
    if (search->to_skip > 0) {
        search->to_skip--;
        return 0;
    }
    if (search->address && (search->address < module.start || search->address >= module.end))
        return 0;
    *search->module = module;
    return 1;
}

bool module_of(const void *address, struct module *module)
{
    return address &&
           dl_iterate_phdr(stop_if_sought, &(struct search){(uintptr_t)address, 0, module});
}

static bool is_own(const void *address)
{
    struct module module;
    return module_of((void *)is_own, &module) && (uintptr_t)address >= module.start &&
           (uintptr_t)address < module.end;
}

int original_dlclose(void *handle)
{
    static __typeof__(&dlclose) cache;
    __typeof__(&dlclose) next = __atomic_load_n(&cache, __ATOMIC_RELAXED);
    if (!next) {
        next = dlsym(RTLD_NEXT, "dlclose");
        __atomic_store_n(&cache, next, __ATOMIC_RELAXED);
    }
    return next(handle);
}

static void *find_from(const struct module *module, const char *name)
{
    void *handle = *module->path ? dlopen(module->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *address = dlsym(handle, name);
    original_dlclose(handle);
    return is_own(address) ? NULL : address;
}

void *original_find(const char *name, const void *caller)
{
    int saved_errno = errno;
    struct module module;
    void *address = dlsym(RTLD_NEXT, name);
    if (!address && module_of(caller, &module))
        address = find_from(&module, name);
    /* After a tail call, the caller is not the module that was linked to it. */
    for (int i = 0; !address && dl_iterate_phdr(stop_if_sought, &(struct search){0, i, &module});
         i++)
        address = find_from(&module, name);
    if (module_of(address, &module) && *module.path)
        (void)dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD); /* a reference that is never dropped */
    dlerror(); /* or the host's next dlerror would report our failures */
    errno = saved_errno;
    return address;
}
