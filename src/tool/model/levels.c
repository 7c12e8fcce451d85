#include "tool/model/levels.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "events/core_kind.h"
#include "tool/base/cpuinfo.h"
#include "tool/base/message.h"

static const struct {
    enum cpu_maker maker;
    const char *title, *level;
} levels[] = {
    {MAKER_INTEL, "cache miss", "L3"},
    {MAKER_AMD, "cache miss", "L2"},
    {MAKER_ARM, "cache miss", "L1D"},
    {MAKER_AMD, "dTLB miss", "L2"}, /* its dTLB-loads are only those that missed the first level */
    {MAKER_ARM, "dTLB miss", "L1"},
};

/* As cpuinfo_model wrote it, or NULL. A job's outcome has the CPU of only one of its hosts. */
static const char *cpu_of(const struct run_summary *run, const char *local_cpu)
{
    if (run->total.hosts_differ)
        return NULL;
    if (run->outcome && run->outcome->cpu_model)
        return run->outcome->cpu_model;
    struct utsname system;
    bool ran_here = run->total.first && uname(&system) == 0 &&
                    strcmp(run->total.first->text[COLUMN_HOST], system.nodename) == 0;
    return ran_here ? local_cpu : NULL;
}

static enum cpu_maker maker_of(const char *cpu)
{
    uint64_t family, model;
    if (!cpu)
        return MAKER_UNKNOWN;
    if (strstr(cpu, "implementer 0x"))
        return MAKER_ARM;
    if (!number_after(cpu, "family ", &family) || !number_after(cpu, ", model ", &model))
        return MAKER_UNKNOWN;
    enum core_kind kind = core_kind_of_x86(family, model);
    if (kind & INTEL_CORES)
        return MAKER_INTEL;
    return kind & ZEN_CORES ? MAKER_AMD : MAKER_UNKNOWN;
}

static void retitle(struct columns *columns, enum cpu_maker maker, struct columns *owner)
{
    for (struct column *column = columns->list; column < columns->list + columns->count; column++)
        for (size_t i = 0; i < COUNT_OF(levels); i++)
            if (levels[i].maker == maker && column->is_ratio &&
                after_prefix(column->title, levels[i].title))
                column->title =
                    columns_keep(owner, must_format("%s %s", levels[i].level, column->title));
}

static bool has_levels(const struct columns *columns)
{
    FOR_EACH_COLUMN(column, columns)
        for (size_t i = 0; i < COUNT_OF(levels); i++)
            if (after_prefix(column->title, levels[i].title))
                return true;
    return false;
}

void choice_name_levels(struct choice *choice, const struct summary *summary)
{
    if (!has_levels(&choice->all) || !summary->run_count)
        return;
    char *local = cpuinfo_model();
    enum cpu_maker maker = maker_of(cpu_of(summary->runs[0], local));
    for (size_t i = 1; i < summary->run_count; i++)
        if (maker_of(cpu_of(summary->runs[i], local)) != maker)
            maker = MAKER_UNKNOWN;
    free(local);
    retitle(&choice->all, maker, &choice->all);
    retitle(&choice->chosen, maker, &choice->all);
}
