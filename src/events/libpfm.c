#include "events/libpfm.h"

#include <dlfcn.h>
#include <string.h>

static bool bind(struct libpfm *libpfm)
{
    /* It stays loaded and is never terminated: the host may be using it too. */
    void *library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        dlerror(); /* or the host would find our message in its next call */
        return false;
    }
    int (*initialize)(void) = dlsym(library, "pfm_initialize");
    libpfm->encode = dlsym(library, "pfm_get_os_event_encoding");
    libpfm->pmu_info = dlsym(library, "pfm_get_pmu_info");
    libpfm->event_info = dlsym(library, "pfm_get_event_info");
    libpfm->attribute_info = dlsym(library, "pfm_get_event_attr_info");
    libpfm->next_event = dlsym(library, "pfm_get_event_next");
    libpfm->error_text = dlsym(library, "pfm_strerror");
    return initialize && libpfm->encode && libpfm->pmu_info && libpfm->event_info &&
           libpfm->attribute_info && libpfm->next_event && libpfm->error_text && initialize() == 0;
}

const struct libpfm *libpfm_load(void)
{
    static struct libpfm libpfm;
    static bool tried, usable;
    if (!tried) {
        tried = true;
        usable = bind(&libpfm);
    }
    return usable ? &libpfm : NULL;
}

bool libpfm_next_core(const struct libpfm *libpfm, int *id, struct libpfm_pmu *pmu)
{
    while (++*id < LIBPFM_PMU_LIMIT) {
        *pmu = (struct libpfm_pmu){.size = sizeof *pmu};
        if (libpfm->pmu_info(*id, pmu) == 0 && pmu->type == LIBPFM_CORE_PMU)
            return true;
    }
    return false;
}

bool libpfm_is_architectural(const struct libpfm_pmu *pmu)
{
    return strcmp(pmu->name, "ix86arch") == 0;
}

bool libpfm_knows_cpu(void)
{
    const struct libpfm *libpfm = libpfm_load();
    struct libpfm_pmu pmu;
    for (int id = 0; libpfm && libpfm_next_core(libpfm, &id, &pmu);)
        if (pmu.is_present && !libpfm_is_architectural(&pmu))
            return true;
    return false;
}

static void visit_event(const struct libpfm *libpfm, int index, libpfm_visitor *visit,
                        void *context)
{
    struct libpfm_event event = {.size = sizeof event};
    if (libpfm->event_info(index, LIBPFM_PERF_EXTENDED, &event) != 0)
        return;
    visit(&event, NULL, context);
    for (int i = 0; i < event.attribute_count; i++) {
        struct libpfm_attribute mask = {.size = sizeof mask};
        if (libpfm->attribute_info(index, i, LIBPFM_PERF_EXTENDED, &mask) == 0 &&
            mask.type == LIBPFM_UNIT_MASK)
            visit(&event, &mask, context);
    }
}

void libpfm_visit(libpfm_visitor *visit, void *context)
{
    const struct libpfm *libpfm = libpfm_load();
    struct libpfm_pmu pmu;
    for (int id = 0; libpfm && libpfm_next_core(libpfm, &id, &pmu);)
        for (int at = pmu.is_present ? pmu.first_event : -1; at >= 0; at = libpfm->next_event(at))
            visit_event(libpfm, at, visit, context);
}
