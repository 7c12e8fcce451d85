#include "tool/model/saved_metrics.h"

#include <stdlib.h>

#include "sys/env.h"
#include "tool/base/cpuinfo.h"
#include "tool/base/message.h"

bool metrics_suit_runs(struct metric_request *request, const struct summary *summary)
{
    /* Whoever names the CPU knows which one is meant. */
    bool is_for_this_cpu =
        request->tables && !env_get("PERF_CPUID") && strcmp(request->tables->sysfs, "/sys") == 0;
    char *local = is_for_this_cpu ? cpuinfo_model() : NULL;
    bool suits = true;
    for (size_t index = summary->run_count; index-- > 0 && suits;) { /* the latest formula holds */
        const struct outcome *outcome = summary->runs[index]->outcome;
        if (!outcome)
            continue;
        definitions_load(&request->definitions, outcome->metrics);
        suits = !local || !outcome->cpu_model || strcmp(local, outcome->cpu_model) == 0;
        if (!suits)
            complain("--tables would take this CPU's formulas, and run %s was on another: %s. Set "
                     "PERF_CPUID to that one's id in mapfile.csv",
                     outcome->run, outcome->cpu_model);
    }
    free(local);
    return suits;
}
