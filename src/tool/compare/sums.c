#include "tool/compare/sums.h"

#include "tool/load/load.h"
#include "tool/merge/group.h"

static void add_row(const struct loaded_row *row, void *group)
{
    group_add_row(group, row);
}

static uint64_t sum_of(const struct group *group, int metric)
{
    return (uint64_t)MIN_OF(group_tally(group, metric)->sum, UINT64_MAX);
}

struct sums sums_of_rows(const struct report_request *request, const char *const *events,
                         int event_count)
{
    struct loader *loader = loader_open(&(struct load_request){.paths = request->paths,
                                                               .path_count = request->path_count,
                                                               .run = request->run,
                                                               .lenient = true,
                                                               .quiet = true});
    struct group all = {0};
    if (loader)
        loader_threads(loader, add_row, &all);
    struct sums sums = {
        .usage = {.cpu_ns = sum_of(&all, METRIC_CPU_NS),
                  .user_ns = sum_of(&all, METRIC_USER_NS),
                  .voluntary_switches = sum_of(&all, METRIC_VOLUNTARY_SWITCHES),
                  .involuntary_switches = sum_of(&all, METRIC_INVOLUNTARY_SWITCHES)},
        .notes = all.notes};
    for (int i = 0; i < event_count && loader; i++)
        sums.events[i] = sum_of(&all, metrics_find(loader_metrics(loader), events[i]));
    group_release(&all);
    loader_close(loader);
    return sums;
}
