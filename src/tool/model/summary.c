#include "tool/model/summary.h"

#include <inttypes.h>

#include "tool/base/lookup.h"
#include "tool/model/coverage.h"
#include "tool/model/efficiency.h"
#include "tool/model/jobs.h"
#include "tool/model/speedup.h"
#include "tool/model/waits.h"

/* Reports of 0.1.0 have an empty row with this entry in place of the note. */
#define LEFT_RUNNING_ENTRY "(left running)"

enum { GROUPINGS_MAX = 10 };

struct run_entry {
    struct run_summary run;
    UT_hash_handle hh;
    /* Each set of keys has one, however many of the run's lists it serves. */
    struct keyed_grouping {
        unsigned keys;
        struct grouping *grouping;
        struct groups sorted;
    } groupings[GROUPINGS_MAX];
    size_t grouping_count;
    struct group *total; /* points to run.total, and so is a list of that one group */
    struct team *teams;
    uint64_t ranks_of_regions;
    char *command; /* of the process that started first */
    uint64_t command_start_ns;
    bool has_true_rank_0, has_launcher_program;
};

struct builder {
    struct summary *summary;
    struct loader *loader;
    struct summary_request request;
    struct run_entry *last;
};

static struct keyed_grouping *grouping_by(struct run_entry *entry, unsigned keys)
{
    for (size_t index = 0; index < entry->grouping_count; index++)
        if (entry->groupings[index].keys == keys)
            return &entry->groupings[index];
    entry->groupings[entry->grouping_count] =
        (struct keyed_grouping){.keys = keys, .grouping = grouping_create(keys)};
    return &entry->groupings[entry->grouping_count++];
}

static struct run_entry *run_named(struct builder *builder, const char *id)
{
    struct run_entry *entry = builder->last;
    if (!entry || strcmp(entry->run.id, id) != 0)
        entry = builder->last = HASH_GET_STR(builder->summary->entries, id);
    if (entry->run.id)
        return entry;

    entry->run.id = entry->hh.key;
    unsigned parts = builder->request.parts, keys = builder->request.keys;
    if (keys) /* else the total is the one group */
        grouping_by(entry, keys);
    if (keys & ~(unsigned)KEY_WAIT)
        grouping_by(entry, keys & ~(unsigned)KEY_WAIT);
    if (parts & WITH_WAITS)
        grouping_by(entry, KEY_POOL | KEY_WAIT);
    grouping_by(entry, KEY_RANK);
    if (parts & WITH_POOLS)
        grouping_by(entry, KEY_POOL);
    if (parts & WITH_PLACES) {
        grouping_by(entry, KEY_PROCESS);
        grouping_by(entry, KEY_HOST);
    }
    if (parts & WITH_REGIONS) {
        grouping_by(entry, KEY_REGION);
        grouping_by(entry, KEY_REGION | KEY_RANK);
    }
    return entry;
}

static void note_command(struct run_entry *entry, const struct loaded_row *row)
{
    bool is_earlier = row->scope < SCOPE_REGION && row->start_ns &&
                      (!entry->command_start_ns || row->start_ns < entry->command_start_ns);
    if (entry->command && !is_earlier)
        return;
    free(entry->command);
    entry->command =
        must_format("%s", row->text[*row->text[COLUMN_COMMAND] ? COLUMN_COMMAND : COLUMN_PROGRAM]);
    entry->command_start_ns = row->start_ns;
}

static void note_thread(struct run_entry *entry, const struct loaded_row *row)
{
    struct run_summary *run = &entry->run;
    const char *program = row->text[COLUMN_PROGRAM];
    run->rank_count = MAX_OF(run->rank_count, row->number[COLUMN_RANKS]);
    run->killed_threads += row->from_intervals;
    if ((row->notes & (NOTE_LAST_SEEN | NOTE_OUTSIDE)) == NOTE_LAST_SEEN) {
        run->last_seen_threads++;
        if (strcmp(row->text[COLUMN_END], "signal") == 0 &&
            (!run->last_seen_ns || row_end_ns(row) < run->last_seen_ns))
            run->last_seen_ns = row_end_ns(row);
    }
    if (row_is_rankless(row))
        entry->has_launcher_program |= after_prefix(program, "mpirun") ||
                                       after_prefix(program, "mpiexec") ||
                                       strcmp(program, "srun") == 0;
    else
        entry->has_true_rank_0 |= row->number[COLUMN_RANK] == 0;
    gaps_add_row(&run->gaps, row);
    crowds_add(&run->crowds, row);
    teams_add_thread(entry->teams, row);
    if (row_is_from_outside(row))
        run->outside_ns += row_amount(row, AMOUNT_CPU_NS).value;
    if (row->scope == SCOPE_UNATTRIBUTED)
        run->left_running |= (row->notes & NOTE_LEFT_RUNNING) ||
                             strcmp(row->text[COLUMN_ENTRY], LEFT_RUNNING_ENTRY) == 0;
}

static void note_region(struct run_entry *entry, const struct loaded_row *row)
{
    gaps_add_row(&entry->run.region_gaps, row);
    teams_add_region(&entry->teams, row);
    entry->ranks_of_regions = MAX_OF(entry->ranks_of_regions, row->number[COLUMN_RANKS]);
}

static void add_row(const struct loaded_row *row, void *context)
{
    struct builder *builder = context;
    struct run_entry *entry = run_named(builder, row->text[COLUMN_RUN]);
    note_command(entry, row);
    if (row->scope == SCOPE_ENERGY)
        energy_add(&entry->run.energy, row);
    else if (row->scope == SCOPE_REGION)
        note_region(entry, row);
    else if (row->scope != SCOPE_WAIT)
        note_thread(entry, row);
    for (size_t index = 0; index < entry->grouping_count; index++)
        if (!(entry->groupings[index].keys & KEY_INTERVAL) &&
            keys_scopes(entry->groupings[index].keys) & 1U << row->scope)
            grouping_add(entry->groupings[index].grouping, row);
    if (builder->summary->jobs && keys_scopes(KEY_JOB) & 1U << row->scope)
        jobs_add_row(builder->summary->jobs, row);
}

/* Intervals are another view of the threads' rows, so they go into no other sum. */
static void add_interval(const struct loaded_row *row, void *context)
{
    struct builder *builder = context;
    struct run_entry *entry = run_named(builder, row->text[COLUMN_RUN]);
    grouping_add(grouping_by(entry, builder->request.keys)->grouping, row);
}

static int by_rank(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    return ORDER_OF(a->first->number[COLUMN_RANK], b->first->number[COLUMN_RANK]);
}

static void settle_groups(struct run_entry *entry, unsigned keys)
{
    struct run_summary *run = &entry->run;
    /* With pcrun around mpirun, the launcher is rank 0 of 1 beside the job's own rank 0. */
    bool has_launcher =
        run->rank_count > 1 && (entry->has_true_rank_0 || entry->has_launcher_program);
    for (size_t index = 0; index < entry->grouping_count; index++)
        entry->groupings[index].sorted =
            grouping_sorted(entry->groupings[index].grouping, has_launcher);
    entry->total = &run->total;
    run->groups =
        keys ? grouping_by(entry, keys)->sorted
             : (struct groups){&entry->total, grouping_by(entry, KEY_RANK)->sorted.count > 0, NULL};
    run->pools = grouping_by(entry, KEY_POOL)->sorted;
    run->processes = grouping_by(entry, KEY_PROCESS)->sorted;
    run->hosts = grouping_by(entry, KEY_HOST)->sorted;
    run->regions = grouping_by(entry, KEY_REGION)->sorted;

    struct groups ranks = grouping_by(entry, KEY_RANK)->sorted;
    run->ranks.list = must_alloc(ranks.count, sizeof *ranks.list);
    for (size_t index = 0; index < ranks.count; index++) {
        group_add_group(&run->total, ranks.list[index]);
        if (!ranks.list[index]->is_launcher)
            run->ranks.list[run->ranks.count++] = ranks.list[index];
    }
    qsort(run->ranks.list, run->ranks.count, sizeof *run->ranks.list, by_rank);

    for (size_t index = 0; index < run->regions.count; index++)
        group_add_group(&run->region_total, run->regions.list[index]);
    struct groups parts = grouping_by(entry, KEY_REGION | KEY_RANK)->sorted;
    for (size_t index = 0; index < parts.count && run->regions.count; index++) {
        struct group *region = grouping_find(run->regions.grouping, parts.list[index]->first);
        if (!row_is_rankless(parts.list[index]->first))
            APPEND_TO(region->by_rank.list, region->by_rank.count) = parts.list[index];
    }
}

/* The region whose end a waiting one waits for, or NULL. */
static const struct group *work_before(struct groups regions, const struct group *waiting)
{
    enum region_role role = region_role_of(waiting->first);
    if (role != ROLE_OMP_WAIT && role != ROLE_MPI_CALL)
        return NULL;
    struct loaded_row row = *waiting->first;
    const char *name = row.text[COLUMN_REGION];
    char *work = role == ROLE_MPI_CALL
                     ? must_format(MPI_WORK_REGION)
                     : must_format("%.*s", (int)(strlen(name) - strlen(WAIT_ENDING)), name);
    row.text[COLUMN_REGION] = work;
    const struct group *found = grouping_find(regions.grouping, &row);
    free(work);
    return found;
}

static void settle_efficiency(struct run_entry *entry)
{
    struct run_summary *run = &entry->run;
    for (size_t index = 0; index < run->regions.count; index++) {
        struct group *region = run->regions.list[index];
        region->work = work_before(run->regions, region);
        if (region_role_of(region->first) == ROLE_MPI_WORK)
            run->mpi_work = region;
    }
    run->total.efficiency = run->efficiency =
        efficiency_create(entry->teams, entry->ranks_of_regions);
    for (size_t index = 0; run->efficiency && index < run->ranks.count; index++) {
        struct group *rank = run->ranks.list[index];
        rank->rank_time = efficiency_of_rank(run->efficiency, rank->first->number[COLUMN_RANK]);
    }
    if (run->keys == KEY_RUN && run->groups.count)
        run->groups.list[0]->efficiency = run->efficiency;
}

static void settle_waits(struct run_entry *entry, unsigned keys)
{
    struct run_summary *run = &entry->run;
    unsigned others = keys & ~(unsigned)KEY_WAIT;
    run->waits = grouping_by(entry, KEY_POOL | KEY_WAIT)->sorted;
    waits_assign(run->waits, run->pools.grouping, &run->total);
    if ((keys & KEY_WAIT) && others != KEY_POOL)
        waits_assign(run->groups, others ? grouping_by(entry, others)->grouping : NULL,
                     &run->total);
    run->wait_total.waiters = &run->total;
    for (size_t index = 0; index < run->waits.count; index++) {
        group_add_group(&run->wait_total, run->waits.list[index]);
        waits_add_to(&run->total, run->waits.list[index]);
    }
}

bool run_next_missing(const struct run_summary *run, struct rank_range *range)
{
    const struct groups *ranks = &run->ranks;
    while (range->next_index <= ranks->count && ranks->count) {
        size_t index = range->next_index++;
        uint64_t end =
            index < ranks->count ? ranks->list[index]->first->number[COLUMN_RANK] : run->rank_count;
        range->first = index ? ranks->list[index - 1]->first->number[COLUMN_RANK] + 1 : 0;
        range->last = end - 1;
        if (range->first < end)
            return true;
    }
    return false;
}

static char *describe_missing(const struct run_summary *run)
{
    enum { RANGES_NAMED = 20 };
    char storage[RANGES_NAMED * 48];
    struct text list = TEXT_OVER(storage);
    uint64_t missing = 0, ranges = 0;
    for (struct rank_range range = {0}; run_next_missing(run, &range); ranges++) {
        missing += range.last - range.first + 1;
        if (ranges < RANGES_NAMED)
            text_format(&list, range.last > range.first ? "%s%" PRIu64 "-%" PRIu64 : "%s%" PRIu64,
                        ranges ? ", " : "", range.first, range.last);
    }
    if (!missing)
        return NULL;
    return must_format("%" PRIu64 " of %" PRIu64 " ranks %s missing: %s%s", missing,
                       missing + run->ranks.count, missing == 1 ? "is" : "are", list.data,
                       ranges > RANGES_NAMED ? ", ..." : "");
}

/* The one place that decides whether a run's totals lack work that no row stands for. */
static void settle_lacks(struct run_summary *run, bool is_own)
{
    /* pcrun under a launcher sees its own rank only. */
    bool is_one_rank =
        is_own && run->ranks.count == 1 && run->ranks.list[0]->rows == run->total.rows;
    run->missing_ranks = is_one_rank ? NULL : describe_missing(run);
    double unsaved_ns = (double)run->cpu_ns - group_weight(&run->total);
    if (run->outcome && !run->outcome->only && is_much_cpu_time(unsaved_ns, (double)run->cpu_ns))
        run->unsaved_ns = (uint64_t)unsaved_ns;
    run->total.lacks_rows = run->missing_ranks || run->left_running || run->unsaved_ns ||
                            (run->killed_threads && !run->total.remainder.rows);
    if (run->keys == KEY_RUN && run->groups.count)
        run->groups.list[0]->lacks_rows = run->total.lacks_rows;
}

static const struct outcome *outcome_of(const struct run_summary *run,
                                        const struct builder *builder)
{
    if (run->is_window)
        return NULL;
    if (builder->request.own)
        return builder->request.own;
    const struct outcome *saved = loader_outcome(builder->loader, run->id);
    /* Rows from before pcrun's start show that the id was given to other work too. */
    uint64_t start_ns = run->total.start_ns;
    return saved && start_ns && start_ns + NS_PER_S < saved->start_ns ? NULL : saved;
}

static void settle_run(struct run_entry *entry, const struct builder *builder)
{
    struct run_summary *run = &entry->run;
    const struct loader *loader = builder->loader;
    settle_groups(entry, builder->request.keys);
    settle_waits(entry, builder->request.keys);
    energy_settle(&run->energy);

    run->amounts = loader_amounts(loader);
    run->keys = builder->request.keys;
    run->is_window = loader_has_window(loader);
    run->outcome = outcome_of(run, builder);
    run->command = entry->command ? entry->command : "";
    if (run->outcome && run->outcome->command)
        run->command = run->outcome->command;
    run->zero_ns = run->is_window ? loader_run_start(loader, run->id) : run->total.start_ns;
    run->wall_ns = run->outcome ? run->outcome->wall_ns : run->total.end_ns - run->total.start_ns;
    run->cpu_ns = (uint64_t)MIN_OF(group_sum(&run->total, AMOUNT_CPU_NS)->value, UINT64_MAX);
    if (run->outcome)
        run->cpu_ns = MAX_OF(run->cpu_ns, run->outcome->cpu_ns);
    if (run->is_window || !loader_has(loader, IN_MAIN)) /* no final rows were expected */
        run->killed_threads = 0;
    settle_lacks(run, builder->request.own != NULL);
    settle_efficiency(entry);
}

static int by_start(const void *left, const void *right)
{
    const struct run_summary *a = *(struct run_summary *const *)left;
    const struct run_summary *b = *(struct run_summary *const *)right;
    int order = ORDER_OF(a->total.start_ns, b->total.start_ns);
    return order ? order : strverscmp(a->id, b->id);
}

static bool add_rows(struct builder *builder)
{
    struct loader *loader = builder->loader;
    unsigned parts = builder->request.parts, keys = builder->request.keys;
    /* Regions come first, so that only the threads of teams need remembering. */
    if ((parts & WITH_REGIONS) && !loader_sums(loader, IN_REGIONS, add_row, builder))
        return false;
    if (!loader_threads(loader, add_row, builder))
        return false;
    if ((keys & KEY_INTERVAL) && !loader_rows(loader, IN_INTERVALS, add_interval, builder))
        return false;
    if ((parts & WITH_WAITS) && !loader_rows(loader, IN_WAITS, add_row, builder))
        return false;
    return !(parts & WITH_ENERGY) || loader_rows(loader, IN_ENERGY, add_row, builder);
}

bool summary_load(struct summary *summary, struct loader *loader, struct summary_request request)
{
    *summary =
        (struct summary){.jobs = keys_join_runs(request.keys) ? jobs_create(request.keys) : NULL};
    /* Runs and ranks have columns of efficiency. */
    if ((request.keys & KEY_REGION) || request.keys == KEY_RUN || request.keys == KEY_RANK)
        request.parts |= WITH_REGIONS;
    if (request.keys & KEY_WAIT)
        request.parts |= WITH_WAITS;
    struct builder builder = {summary, loader, request, NULL};
    if (!add_rows(&builder))
        return false;
    /* A run that left no row still has its exit status and its times. */
    const struct outcome *outcome = request.own ? request.own : loader_outcome(loader, NULL);
    if (!summary->entries && outcome && !loader_has_window(loader))
        run_named(&builder, outcome->run);
    summary->runs = must_alloc(HASH_COUNT(summary->entries), sizeof *summary->runs);
    for (struct run_entry *entry = summary->entries; entry; entry = entry->hh.next) {
        settle_run(entry, &builder);
        summary->runs[summary->run_count++] = &entry->run;
    }
    qsort(summary->runs, summary->run_count, sizeof *summary->runs, by_start);
    if (request.keys == KEY_RUN)
        speedups_settle(summary);
    if (summary->jobs && summary->run_count) {
        jobs_settle(summary->jobs, summary);
        summary->joined = &summary->jobs->all;
    }
    return true;
}

const struct run_summary *summary_find(const struct summary *summary, const char *id)
{
    const struct run_entry *entry;
    HASH_FIND_STR(summary->entries, id, entry);
    return entry ? &entry->run : NULL;
}

void summary_release(struct summary *summary)
{
    for (struct run_entry *entry = summary->entries; entry; entry = entry->hh.next) {
        struct run_summary *run = &entry->run;
        for (size_t index = 0; index < entry->grouping_count; index++)
            grouping_destroy(entry->groupings[index].grouping);
        group_release(&run->total);
        group_release(&run->region_total);
        group_release(&run->wait_total);
        crowds_free(run->crowds);
        teams_free(entry->teams);
        efficiency_destroy(run->efficiency);
        energy_release(&run->energy);
        free(run->ranks.list);
        free(run->gaps.list);
        free(run->region_gaps.list);
        free(run->missing_ranks);
        free(entry->command);
    }
    HASH_FREE_ALL(summary->entries);
    jobs_destroy(summary->jobs);
    free(summary->runs);
}
