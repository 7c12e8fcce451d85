#include "format/launcher.h"

#include <string.h>

#include "sys/env.h"

/* The first whose rank is set wins. A launcher that needs its size variable is otherwise
 * indistinguishable from something else: a batch script, or any program's own RANK. */
static const struct {
    char rank[21], size[21];
    bool needs_size;
} launchers[] = {
    {"PCSHIM_RANK", "PCSHIM_RANKS", false},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", false},
    {"PMIX_RANK", "PMIX_SIZE", false},
    {"PMI_RANK", "PMI_SIZE", false},
    {"PMI_ID", "PMI_SIZE", false},
    {"PALS_RANKID", "PALS_WORLD_SIZE", false},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", false},
    {"RANK", "WORLD_SIZE", true},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", true},
};

static bool number_in(const char *variable, uint64_t *number)
{
    const char *value = env_get(variable);
    return value && parse_unsigned(value, number);
}

struct placement launcher_placement(void)
{
    const char *chosen = env_get("PCSHIM_RANK");
    bool off = chosen && word_is(chosen, strlen(chosen), "none");
    for (size_t i = 0; i < COUNT_OF(launchers) && !off; i++) {
        uint64_t rank, ranks = 0;
        if (!number_in(launchers[i].rank, &rank) ||
            (!number_in(launchers[i].size, &ranks) && launchers[i].needs_size))
            continue;
        for (size_t other = 0; other < COUNT_OF(launchers) && ranks <= rank; other++)
            number_in(launchers[other].size, &ranks);
        return (struct placement){.launched = true, .rank = rank, .ranks = MAX_OF(ranks, rank + 1)};
    }
    return (struct placement){.ranks = 1};
}

bool launcher_run_id(struct text *id)
{
    const char *namespace = env_get("PMIX_NAMESPACE");
    const char *job = env_get("SLURM_JOB_ID"), *step = env_get("SLURM_STEP_ID");
    if (job && step)
        text_format(id, "slurm-%s.%s", job, step);
    else if (namespace)
        text_format(id, "pmix-%s", namespace);
    return id->length > 0;
}
