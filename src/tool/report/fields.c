#include "tool/report/fields.h"

#include <string.h>

#include "format/cell.h"
#include "tool/merge/pool.h"

struct walk {
    const struct group *group;
    field_visitor *visit;
    void *context;
};

static void put_text(const struct walk *walk, const char *name, const char *text)
{
    walk->visit(&(struct field){name, "", text ? FIELD_TEXT : FIELD_EMPTY, text, 0, 0},
                walk->context);
}

static void put_integer(const struct walk *walk, const char *name, const char *suffix, bool known,
                        wide_count value)
{
    walk->visit(&(struct field){name, suffix, known ? FIELD_INTEGER : FIELD_EMPTY, NULL, value, 0},
                walk->context);
}

static uint64_t identity_columns(unsigned keys)
{
    uint64_t columns = COLUMN_BIT(RUN);
    if (keys & (KEY_HOST | KEY_RANK | KEY_PROCESS | KEY_THREAD))
        columns |= COLUMN_BIT(HOST);
    if (keys & (KEY_RANK | KEY_PROCESS | KEY_THREAD))
        columns |= COLUMN_BIT(RANK) | COLUMN_BIT(RANKS);
    if (keys & (KEY_PROGRAM | KEY_POOL | KEY_PROCESS | KEY_THREAD))
        columns |= COLUMN_BIT(PROGRAM);
    if (keys & (KEY_PROCESS | KEY_THREAD))
        columns |=
            COLUMN_BIT(PROCESS_ID) | COLUMN_BIT(PID) | COLUMN_BIT(PPID) | COLUMN_BIT(COMMAND);
    if (keys & (KEY_NAME | KEY_POOL | KEY_THREAD))
        columns |= COLUMN_BIT(NAME);
    if (keys & (KEY_POOL | KEY_THREAD))
        columns |= COLUMN_BIT(ENTRY);
    if (keys & KEY_THREAD)
        columns |= COLUMN_BIT(THREAD_ID) | COLUMN_BIT(TID);
    if (keys & KEY_REGION)
        columns |= COLUMN_BIT(REGION) | COLUMN_BIT(PARENT) | COLUMN_BIT(DEPTH);
    return columns;
}

static uint64_t number_in(const struct loaded_row *row, enum column column)
{
    const uint64_t numbers[COLUMN_COUNT] = {
        [COLUMN_RANK] = row->rank, [COLUMN_RANKS] = row->ranks, [COLUMN_PID] = row->pid,
        [COLUMN_PPID] = row->ppid, [COLUMN_TID] = row->tid,     [COLUMN_DEPTH] = row->depth,
    };
    return numbers[column];
}

static const char *text_in(const struct group *group, enum column column, unsigned keys,
                           char pool[POOL_NAME_SIZE])
{
    const struct loaded_row *row = group->first;
    if (column == COLUMN_HOST && group->hosts_differ)
        return "(several)";
    if (column == COLUMN_PROGRAM && identity_columns(keys & ~(unsigned)KEY_POOL) >> column & 1)
        return row->text[column];
    if (column == COLUMN_PROGRAM && (row->notes & NOTE_NO_THREAD))
        return row->text[COLUMN_NAME]; /* one pool holds every program's unattributed time */
    if (column != COLUMN_NAME || !group->names_differ)
        return row->text[column];
    pool_name(row->text[COLUMN_NAME], row->text[COLUMN_PROGRAM], pool);
    return pool;
}

void fields_of_identity(const struct group *group, unsigned keys, field_visitor *visit,
                        void *context)
{
    struct walk walk = {group, visit, context};
    for (uint64_t left = identity_columns(keys); left; left &= left - 1) {
        enum column column = (enum column)__builtin_ctzll(left);
        const char *name = column_table[column].name;
        char pool[POOL_NAME_SIZE];
        if (!group->first)
            put_text(&walk, name, NULL);
        else if (TEXT_COLUMNS >> column & 1)
            put_text(&walk, name, text_in(group, column, keys, pool));
        else
            put_integer(&walk, name, "", true, number_in(group->first, column));
    }
}

static bool is_listed(const struct metrics *metrics, int metric, unsigned keys)
{
    return metrics->list[metric].scopes & (keys & KEY_REGION ? IN_REGIONS : IN_MAIN | IN_INTERVALS);
}

static void put_sums(const struct walk *walk, const struct metrics *metrics, unsigned keys,
                     int first, int end)
{
    for (int metric = first; metric < end; metric++) {
        const struct sum *tally = group_tally(walk->group, metric);
        if (is_listed(metrics, metric, keys))
            put_integer(walk, metrics->list[metric].name, "", tally->rows, tally->sum);
    }
}

/* Threads run side by side, so their wall time is a span. A region's is a sum. */
static void put_span(const struct walk *walk)
{
    const struct group *group = walk->group;
    const struct sum *wall = group_tally(group, METRIC_WALL_NS);
    char storage[32];
    struct text start = TEXT_OVER(storage);
    cell_put_time(&start, group->start_ns);
    put_text(walk, "start", group->start_ns ? start.data : NULL);
    put_integer(walk, "wall_ns", "", wall->rows && (group->start_ns || group->rows == 1),
                group->rows == 1 ? wall->sum : group->end_ns - group->start_ns);
}

static void put_quality(const struct walk *walk)
{
    const struct group *group = walk->group;
    const char *mode = group->first ? group->first->text[COLUMN_MODE] : NULL;
    put_text(walk, "mode", group->modes_differ ? "mixed" : mode);
    walk->visit(&(struct field){"counted_pct", "",
                                group->counted_pct < 0 ? FIELD_EMPTY : FIELD_REAL, NULL, 0,
                                group->counted_pct},
                walk->context);
}

static void put_notes(const struct walk *walk, const struct metrics *metrics, unsigned keys)
{
    const struct group *group = walk->group;
    char storage[NOTE_COUNT * sizeof note_table[0].code + 64];
    struct text notes = TEXT_OVER(storage);
    notes_write(&notes, group->notes);
    bool partial = false, absent = false;
    for (int metric = METRIC_CPU_NS; group->first && metric < metrics->count; metric++) {
        if (!is_listed(metrics, metric, keys))
            continue;
        partial |= group_is_partial(group, metric);
        absent |= metric >= METRIC_FIRST_EVENT && !group_tally(group, metric)->rows &&
                  !row_count(group->first, metric).in_file;
    }
    if (partial)
        text_format(&notes, "%spartial", notes.length ? " " : "");
    if (absent)
        text_format(&notes, "%sno-column", notes.length ? " " : "");
    if (group->from_intervals)
        text_format(&notes, "%sfrom-intervals", notes.length ? " " : "");
    put_text(walk, "note", notes.data);
}

static void put_statistics(const struct walk *walk, const struct metrics *metrics, unsigned keys)
{
    int weight = keys & KEY_REGION ? METRIC_WALL_NS : METRIC_CPU_NS;
    for (int metric = 0; metric < metrics->count; metric++) {
        if (!is_listed(metrics, metric, keys) || metrics->list[metric].raw ||
            (metric < METRIC_FIRST_EVENT && metric != weight))
            continue;
        const struct sum *tally = group_tally(walk->group, metric);
        const char *name = metrics->list[metric].name;
        uint64_t threads = tally->threads;
        put_integer(walk, name, ".n", true, threads);
        put_integer(walk, name, ".min", threads, tally->min);
        put_integer(walk, name, ".mean", threads,
                    threads ? (tally->thread_sum + threads / 2) / threads : 0);
        put_integer(walk, name, ".max", threads, tally->max);
    }
}

void fields_of_group(const struct group *group, const struct metrics *metrics, unsigned keys,
                     field_visitor *visit, void *context)
{
    struct walk walk = {group, visit, context};
    const struct loaded_row *row = group->first;
    /* A thread's line has a report's own columns, so that it can be read back. */
    bool is_thread = keys_keep_threads(keys);
    if (is_thread)
        put_text(&walk, "scope", row ? scope_table[row->scope].name : NULL);
    fields_of_identity(group, keys, visit, context);
    if (!is_thread)
        put_integer(&walk, "threads", "", true, group->threads);
    if (!(keys & KEY_REGION))
        put_span(&walk);
    put_sums(&walk, metrics, keys, keys & KEY_REGION ? METRIC_WALL_NS : METRIC_CPU_NS,
             METRIC_FIRST_EVENT);
    if (is_thread)
        put_text(&walk, "end", row ? row->text[COLUMN_END] : NULL);
    put_quality(&walk);
    put_notes(&walk, metrics, keys);
    put_sums(&walk, metrics, keys, METRIC_FIRST_EVENT, metrics->count);
    if (!is_thread)
        put_statistics(&walk, metrics, keys);
}
