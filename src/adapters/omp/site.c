#include "adapters/omp/site.h"

#include <dlfcn.h>
#include <pcshim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/omp/symbols.h"

#define PREFIX "omp:"

static const char call_names[CALL_COUNT][48] = {
#define X(name) #name,
    RUNTIME_CALLS(X)
#undef X
};

THREAD_LOCAL struct doing doing;
THREAD_LOCAL bool is_launching;

/* Lists that only grow, at the front, and so need no lock that a fork could leave taken. */
static struct site *buckets[509];
static unsigned unloads;

/* Another library may come to lie at a site's address. */
EXPORT int dlclose(void *handle)
{
    int result = original_dlclose(handle);
    __atomic_fetch_add(&unloads, 1, __ATOMIC_RELAXED);
    return result;
}

static bool name_from_source(char *out, size_t size, const char *source)
{
    const char *function = source && *source ? strchr(source + 1, ';') : NULL;
    if (!function)
        return false;
    function++;
    const char *line = strchr(function, ';');
    long number = line ? strtol(line + 1, NULL, 10) : 0;
    if (number > 0)
        snprintf(out, size, "%.*s:%ld", (int)MIN_OF(line - function, 160), function, number);
    return number > 0;
}

static void find_runtime(struct site *site)
{
    /* LLVM's runtime has GCC's calls too, so this finds either. */
    void *first = original_find(call_names[CALL_GOMP_parallel], site->address);
    struct module runtime = {0};
    void *handle =
        module_of(first, &runtime) ? dlopen(runtime.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    for (int call = 0; call < CALL_COUNT; call++) {
        void *address = dlsym(RTLD_NEXT, call_names[call]);
        site->facts.calls[call] = address || !handle ? address : dlsym(handle, call_names[call]);
    }
    if (dlsym(RTLD_NEXT, call_names[CALL_GOMP_parallel])) {
        site->facts.start = 0;
        site->facts.end = UINTPTR_MAX;
    }
    site->facts.demangle = original_find("__cxa_demangle", site->address); /* clears dlerror */
}

/* A team's threads must keep out of the loader: their master may be inside dlopen, running a
 * constructor. */
static bool shares_runtime(const struct site *site, const void *code)
{
    return site && (uintptr_t)code >= site->facts.start && (uintptr_t)code < site->facts.end;
}

static void describe(struct site *site, const void *named_by, const char *source)
{
    struct module module = {.path = "(anonymous)"};
    module_of(site->address, &module);
    site->facts.start = module.start;
    site->facts.end = module.end;
    if (shares_runtime(doing.site, site->address)) {
        site->facts = doing.site->facts;
        memset(site->facts.work, 0, sizeof site->facts.work);
        memset(site->facts.wait, 0, sizeof site->facts.wait);
    } else {
        find_runtime(site);
    }
    if (!named_by)
        return;
    char name[SITE_NAME_SIZE - sizeof PREFIX];
    module_of(named_by, &module);
    if (!name_from_source(name, sizeof name, source))
        symbol_describe(name, sizeof name, &module, named_by, site->facts.demangle);
    snprintf(site->facts.work, sizeof site->facts.work, PREFIX "%s", name);
    snprintf(site->facts.wait, sizeof site->facts.wait, PREFIX "%s (wait)", name);
}

static __attribute__((noinline)) struct site *renew(struct site **bucket, struct site *old,
                                                    const void *address, const void *named_by,
                                                    const char *source)
{
    struct site *site = calloc(1, sizeof *site);
    if (!site)
        return old;
    site->address = address;
    site->checked_at = __atomic_load_n(&unloads, __ATOMIC_RELAXED);
    describe(site, named_by, source);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both came from calloc
    if (old && memcmp(&old->facts, &site->facts, sizeof site->facts) == 0) {
        __atomic_store_n(&old->checked_at, site->checked_at, __ATOMIC_RELAXED);
        free(site);
        return old;
    }
    site->next = __atomic_load_n(bucket, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(bucket, &site->next, site, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return site;
}

const struct site *site_of(const void *address, const void *named_by, const char *source)
{
    struct site **bucket = &buckets[(uintptr_t)address % COUNT_OF(buckets)];
    struct site *site = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    while (site && site->address != address)
        site = site->next;
    if (site && __atomic_load_n(&site->checked_at, __ATOMIC_RELAXED) ==
                    __atomic_load_n(&unloads, __ATOMIC_RELAXED))
        return site;
    int saved_errno = errno;
    site = renew(bucket, site, address, named_by, source);
    errno = saved_errno;
    return site;
}

static bool is_own_code(const void *address)
{
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    extern const char _end[] __attribute__((visibility("hidden")));
    return (uintptr_t)address >= (uintptr_t)__ehdr_start && (uintptr_t)address < (uintptr_t)_end;
}

/* If the caller is this library, the team's function has made a tail call. */
void *runtime_call(enum runtime_call call, const void *caller)
{
    const struct site *site = doing.site;
    if (!site || !(shares_runtime(site, caller) || is_own_code(caller)))
        site = site_of(caller, NULL, NULL);
    void *function = site ? site->facts.calls[call] : NULL;
    return function ? function : original_find(call_names[call], caller);
}

static struct doing change(struct doing next, bool resumes)
{
    struct doing before = doing;
    doing = next;
    const char *name = NULL;
    if (next.site)
        name = next.waits ? next.site->facts.wait : next.site->facts.work;
    if (!resumes || next.site != before.site || next.waits != before.waits)
        pcshim_phase(PCSHIM_TRACK_OMP, name, resumes);
    return before;
}

struct doing doing_begin(const struct site *site, bool waits)
{
    /* LLVM's runtime reports again, through OMPT, a wait that came in by one of GCC's calls. */
    return change((struct doing){site, waits}, waits && doing.waits);
}

struct doing doing_resume(struct doing next)
{
    return change(next, true);
}
