/* adapters.c: an adapter has to come before the library that it stands in for, so only LD_PRELOAD
 * can load it. By the time the shim runs, that is too late. */
#include <link.h>
#include <unistd.h>

#include "format/adapters.h"
#include "shim/collectors/regions/state.h"
#include "shim/core/log.h"
#include "shim/core/output.h"
#include "sys/env.h"
#include "sys/hint.h"
#include "sys/syscall.h"

struct survey {
    unsigned loaded; /* region_kinds */
    const char *shim_path;
};

struct segments mpi_adapter_segments;

static int survey_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct survey *survey = context;
    const char *name = base_name(info->dlpi_name);
    if (after_prefix(name, "libpcshim.so"))
        survey->shim_path = info->dlpi_name;
    if (after_prefix(name, adapter_libraries[__builtin_ctz(REGIONS_MPI)]))
        mpi_adapter_segments =
            (struct segments){info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    for (size_t i = 0; i < COUNT_OF(adapter_libraries); i++)
        if (after_prefix(name, adapter_libraries[i]))
            survey->loaded |= 1U << i;
    return 0;
}

/* Beside the shim in a build, and in a folder of their own once installed. The loader searches
 * neither. Where it is in neither, or the path is too long for a message, the name has to do. */
static void put_path(struct text *list, const char *shim_path, const char *name)
{
    static const char places[][8] = {"", "pcshim/"};
    size_t start = list->length;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        text_format(list, "%.*s%s%s", folder_length(shim_path), shim_path, places[i], name);
        if (!list->overflowed && sys_call(SYS_faccessat, AT_FDCWD, list->data + start, F_OK) == 0)
            return;
        text_cut(list, start);
    }
    text_put(list, name);
}

static void name_missing(unsigned missing, const char *shim_path)
{
    char storage[400];
    struct text list = TEXT_OVER(storage);
    for (size_t i = 0; i < COUNT_OF(adapter_libraries); i++) {
        if (missing & 1U << i) {
            text_put(&list, list.length ? ":" : "");
            put_path(&list, shim_path, adapter_libraries[i]);
        }
    }
    log_warn("PCSHIM_REGIONS needs %s in LD_PRELOAD too; 'pcrun --regions' sees to that",
             list.data);
}

void adapters_check(void)
{
    /* With a plan, pcrun has started the program, and gives this warning itself. */
    const char *papi_events = shim.settings.plan ? NULL : env_get(PAPI_VARIABLE);
    if (!shim.settings.regions && !papi_events)
        return;
    struct survey survey = {.shim_path = ""};
    dl_iterate_phdr(survey_module, &survey);
    unsigned missing = shim.settings.regions & ~survey.loaded;
    if (missing && output_is_first())
        name_missing(missing, survey.shim_path);
    if (survey.loaded & REGIONS_PAPI && papi_events_differ(papi_events, &shim.settings) &&
        output_is_first() && shim.process.placement.rank == 0)
        log_warn(PAPI_EVENTS_PASSED_OVER, papi_events, "PCSHIM_EVENTS");
}
