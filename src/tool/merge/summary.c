#include "tool/merge/summary.h"

#include <inttypes.h>

#include "events/generic.h"
#include "tool/load/lookup.h"

struct run_entry {
    struct run_summary run;
    UT_hash_handle hh;
    struct grouping *groups, *ranks, *regions, *regions_by_rank;
    uint64_t command_start_ns;
    bool has_true_rank_0;
    char id[];
};

struct builder {
    struct summary *summary;
    struct run_entry *last;
    unsigned keys;
};

static struct run_entry *run_of(struct builder *builder, const struct loaded_row *row)
{
    const char *id = row->text[COLUMN_RUN];
    struct run_entry *entry = builder->last;
    if (!entry || strcmp(entry->id, id) != 0)
        HASH_FIND_STR(builder->summary->entries, id, entry);
    if (!entry) {
        size_t length = strlen(id);
        bool by_region = builder->keys & KEY_REGION;
        entry = must_alloc(1, sizeof *entry + length + 1);
        entry->run.id = memcpy(entry->id, id, length);
        entry->groups = grouping_create(by_region ? KEY_POOL : builder->keys);
        entry->ranks = grouping_create(KEY_RANK);
        entry->regions = grouping_create(by_region ? builder->keys : KEY_REGION);
        entry->regions_by_rank = grouping_create(KEY_REGION | KEY_RANK);
        HASH_ADD_KEYPTR(hh, builder->summary->entries, entry->id, (unsigned)length, entry);
    }
    return builder->last = entry;
}

static void make_room_for_gaps(struct run_summary *run, int count)
{
    if (count <= run->gap_count)
        return;
    run->gaps = must_resize(run->gaps, (size_t)count, sizeof *run->gaps);
    run->region_gaps = must_resize(run->region_gaps, (size_t)count, sizeof *run->region_gaps);
    for (; run->gap_count < count; run->gap_count++) {
        run->gaps[run->gap_count] = (struct gap){0};
        run->region_gaps[run->gap_count] = (struct gap){0};
    }
}

static void note_gaps(struct run_summary *run, const struct loaded_row *row)
{
    make_room_for_gaps(run, row->metric_count);
    struct gap *gaps = row->scope == SCOPE_REGION ? run->region_gaps : run->gaps;
    for (int metric = 0; metric < row->metric_count; metric++) {
        struct gap *gap = &gaps[metric];
        if (row->counts[metric].measured) {
            gap->notes_not_where_filled |= ~row->notes;
        } else if (row->counts[metric].in_file) {
            gap->notes_where_empty |= row->notes;
            gap->notes_not_where_empty |= ~row->notes;
        } else {
            gap->not_in_file = true;
        }
    }
}

static uint32_t narrowed(uint32_t notes, uint32_t likelier)
{
    return notes & likelier ? notes & likelier : notes;
}

uint32_t gap_reasons(const struct gap *gap, const char *column)
{
    uint32_t reasons = 0;
    for (int note = 0; note < NOTE_COUNT; note++)
        if (note_table[note].explains_empty)
            reasons |= gap->notes_where_empty & 1U << note;
    struct generic_code code;
    if (generic_find_column(column, &code))
        reasons = narrowed(reasons, code.type == PERF_TYPE_SOFTWARE
                                        ? ~(uint32_t)(NOTE_UNSUPPORTED | NOTE_NEVER_RAN |
                                                      NOTE_STUCK_ZERO | NOTE_UNKNOWN_EVENT)
                                        : ~(uint32_t)(NOTE_KERNEL_ONLY | NOTE_NOT_READ |
                                                      NOTE_NO_PROC | NOTE_UNKNOWN_EVENT));
    /* A note that every filled row has too is about another column, and one that every empty row
     * has needs no second. */
    return narrowed(narrowed(reasons, gap->notes_not_where_filled), ~gap->notes_not_where_empty);
}

static void note_command(struct run_entry *entry, const struct loaded_row *row)
{
    if (entry->run.command && (!row->start_ns || row->start_ns >= entry->command_start_ns))
        return;
    free(entry->run.command);
    entry->run.command =
        must_format("%s", row->text[*row->text[COLUMN_COMMAND] ? COLUMN_COMMAND : COLUMN_PROGRAM]);
    entry->command_start_ns = row->start_ns;
}

static void add_thread(const struct loaded_row *row, void *builder)
{
    struct run_entry *entry = run_of(builder, row);
    struct run_summary *run = &entry->run;
    grouping_add(entry->groups, row);
    grouping_add(entry->ranks, row);
    note_command(entry, row);
    run->rank_count = MAX_OF(run->rank_count, row->ranks);
    run->killed_threads += row->from_intervals;
    entry->has_true_rank_0 |= row->rank == 0 && !row_is_rankless(row);
    if (row->scope == SCOPE_THREAD || !(row->notes & NOTE_NO_THREAD))
        note_gaps(run, row);
    if (row->scope == SCOPE_UNATTRIBUTED && (row->notes & NOTE_OUTSIDE))
        run->outside_ns += row_count(row, METRIC_CPU_NS).value;
}

static void add_region(const struct loaded_row *row, void *builder)
{
    struct run_entry *entry = run_of(builder, row);
    grouping_add(entry->regions, row);
    if (!row_is_rankless(row))
        grouping_add(entry->regions_by_rank, row);
    if (!entry->run.command)
        note_command(entry, row);
    note_gaps(&entry->run, row);
}

static void add_energy(const struct loaded_row *row, void *builder)
{
    struct run_entry *entry = run_of(builder, row);
    if (!entry->run.command)
        note_command(entry, row);
    energy_add(&entry->run.energy, row);
}

static int by_rank(const void *left, const void *right)
{
    const struct loaded_row *a = (*(struct group *const *)left)->first;
    const struct loaded_row *b = (*(struct group *const *)right)->first;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* With pcrun around mpirun, the launcher is rank 0 of 1 beside the job's own rank 0. */
static bool is_launcher(const struct run_entry *entry, const struct group *group)
{
    const char *program = group->first->text[COLUMN_PROGRAM];
    return row_is_rankless(group->first) && entry->run.rank_count > 1 &&
           (entry->has_true_rank_0 || after_prefix(program, "mpirun") ||
            after_prefix(program, "mpiexec") || strcmp(program, "srun") == 0);
}

static void settle_ranks(struct run_entry *entry, unsigned keys)
{
    struct run_summary *run = &entry->run;
    struct groups all = grouping_sorted(entry->ranks);
    run->ranks.list = all.list;
    for (size_t index = 0; index < all.count; index++) {
        group_add_group(&run->total, all.list[index]);
        if (!is_launcher(entry, all.list[index]))
            run->ranks.list[run->ranks.count++] = all.list[index];
    }
    qsort(run->ranks.list, run->ranks.count, sizeof *run->ranks.list, by_rank);
    for (size_t index = 0; (keys & KEY_RANK) && index < run->groups.count; index++) {
        struct group *group = run->groups.list[index];
        const char *rank = strstr(group->label, "rank 0");
        if (rank && is_launcher(entry, group)) {
            char *label = must_format("%.*s(launcher)%s", (int)(rank - group->label), group->label,
                                      rank + strlen("rank 0"));
            free(group->label);
            group->label = label;
            group->is_launcher = true;
        }
    }
}

static int by_start(const void *left, const void *right)
{
    const struct run_summary *a = *(struct run_summary *const *)left;
    const struct run_summary *b = *(struct run_summary *const *)right;
    if (a->total.start_ns != b->total.start_ns)
        return a->total.start_ns < b->total.start_ns ? -1 : 1;
    return strverscmp(a->id, b->id);
}

static void settle(struct summary *summary, unsigned keys, bool expects_final_rows)
{
    summary->runs = must_alloc(HASH_COUNT(summary->entries), sizeof *summary->runs);
    for (struct run_entry *entry = summary->entries; entry; entry = entry->hh.next) {
        struct run_summary *run = summary->runs[summary->run_count++] = &entry->run;
        run->groups = grouping_sorted(entry->groups);
        run->regions = grouping_sorted(entry->regions);
        run->regions_by_rank = grouping_sorted(entry->regions_by_rank);
        for (size_t index = 0; index < run->regions.count; index++)
            group_add_group(&run->region_total, run->regions.list[index]);
        settle_ranks(entry, keys);
        make_room_for_gaps(run, summary->metrics->count);
        energy_settle(&run->energy);
        if (!expects_final_rows)
            run->killed_threads = 0;
    }
    qsort(summary->runs, summary->run_count, sizeof *summary->runs, by_start);
}

bool summary_load(struct summary *summary, struct loader *loader, unsigned keys, unsigned parts)
{
    *summary = (struct summary){.metrics = loader_metrics(loader)};
    struct builder builder = {summary, NULL, keys};
    if (keys & KEY_REGION)
        parts |= WITH_REGIONS;
    if (!loader_threads(loader, add_thread, &builder) ||
        ((parts & WITH_REGIONS) && !loader_regions(loader, add_region, &builder)) ||
        ((parts & WITH_ENERGY) && !loader_rows(loader, IN_ENERGY, add_energy, &builder)))
        return false;
    settle(summary, keys, loader_has(loader, IN_MAIN) && !loader_has_window(loader));
    return true;
}

void summary_release(struct summary *summary)
{
    for (struct run_entry *entry = summary->entries; entry; entry = entry->hh.next) {
        grouping_destroy(entry->groups);
        grouping_destroy(entry->ranks);
        grouping_destroy(entry->regions);
        grouping_destroy(entry->regions_by_rank);
        group_release(&entry->run.total);
        group_release(&entry->run.region_total);
        energy_release(&entry->run.energy);
        free(entry->run.command);
        free(entry->run.gaps);
        free(entry->run.region_gaps);
    }
    HASH_FREE_ALL(summary->entries);
    free(summary->runs);
}

bool run_next_missing(const struct run_summary *run, struct rank_range *range)
{
    const struct groups *ranks = &run->ranks;
    while (range->next_index <= ranks->count && ranks->count) {
        size_t index = range->next_index++;
        uint64_t end = index < ranks->count ? ranks->list[index]->first->rank : run->rank_count;
        range->first = index ? ranks->list[index - 1]->first->rank + 1 : 0;
        range->last = end - 1;
        if (range->first < end)
            return true;
    }
    return false;
}

char *run_describe_missing(const struct run_summary *run)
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
