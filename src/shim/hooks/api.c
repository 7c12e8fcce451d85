/* api.c: the calls of pcshim.h. The header finds them through confstr; other languages can also
 * look them up by name. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "shim/collectors/regions/regions.h"
#include "shim/core/shim.h"

static bool is_active(void)
{
    return shim_enter() || shim_phase() == PHASE_STARTING;
}

EXPORT int pcshim_active(void)
{
    return is_active();
}

EXPORT int pcshim_region_begin(const char *name)
{
    return regions_begin(name);
}

EXPORT int pcshim_region_end(const char *name)
{
    return regions_end(name);
}

EXPORT int pcshim_pause(void)
{
    return regions_pause();
}

EXPORT int pcshim_resume(void)
{
    return regions_resume();
}

EXPORT int pcshim_read(struct pcshim_count *counts, int max)
{
    return regions_read_thread(counts, max);
}

EXPORT int pcshim_reset(void)
{
    return regions_reset_thread();
}

EXPORT int pcshim_region_read(const char *name, struct pcshim_total *total,
                              struct pcshim_count *counts, int max)
{
    return regions_read(name, total, counts, max);
}

EXPORT int pcshim_region_reset(const char *name)
{
    return regions_reset(name);
}

EXPORT int pcshim_phase(int track, const char *name, int resumes)
{
    return regions_phase(track, name, resumes);
}

/* Filled when asked for: an initialiser would cost every process a relocation for each entry. */
static const struct pcshim_api_ *table(void)
{
    static volatile struct pcshim_api_ api;
    api.region_begin = regions_begin;
    api.region_end = regions_end;
    api.pause_events = regions_pause;
    api.resume_events = regions_resume;
    api.read_counts = regions_read_thread;
    api.reset_counts = regions_reset_thread;
    api.region_read = regions_read;
    api.region_reset = regions_reset;
    api.phase = regions_phase;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return (const struct pcshim_api_ *)&api;
}

EXPORT size_t confstr(int name, char *buffer, size_t size)
{
    if (name != PCSHIM_API_KEY_) {
        static __typeof__(&confstr) next;
        if (!__atomic_load_n(&next, __ATOMIC_RELAXED))
            __atomic_store_n(&next, dlsym(RTLD_NEXT, "confstr"), __ATOMIC_RELAXED);
        return next(name, buffer, size);
    }
    const struct pcshim_api_ *api = is_active() ? table() : NULL;
    if (buffer && size >= sizeof api)
        memcpy(buffer, &api, sizeof api);
    return sizeof api;
}
