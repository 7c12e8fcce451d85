/* adapters.c: an adapter has to come before the library that it stands in for, so only LD_PRELOAD
 * can load it. By the time the shim runs, that is too late. */
#include <link.h>
#include <string.h>

#include "format/adapters.h"
#include "shim/collectors/regions/state.h"
#include "shim/core/log.h"
#include "shim/core/output.h"

static int strike_loaded(struct dl_phdr_info *info, size_t size, void *missing)
{
    (void)size;
    for (size_t i = 0; i < COUNT_OF(adapter_libraries); i++)
        if (after_prefix(base_name(info->dlpi_name), adapter_libraries[i]))
            *(unsigned *)missing &= ~(1U << i);
    return 0;
}

void adapters_check(void)
{
    unsigned missing = shim.settings.regions;
    dl_iterate_phdr(strike_loaded, &missing);
    if (!missing || !output_is_first())
        return;
    char storage[sizeof adapter_libraries + 16];
    struct text list = TEXT_OVER(storage);
    for (size_t i = 0; i < COUNT_OF(adapter_libraries); i++)
        if (missing & 1U << i)
            text_format(&list, "%s%s", list.length ? " and " : "", adapter_libraries[i]);
    log_warn("PCSHIM_REGIONS needs %s in LD_PRELOAD too; 'pcrun --regions' sees to that",
             list.data);
}
