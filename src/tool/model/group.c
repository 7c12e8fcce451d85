/* group.c: the sums of one group. */
#include "tool/model/group.h"

#include <stdlib.h>
#include <string.h>

#include "tool/base/message.h"

double group_figure(const struct group *group, int amount)
{
    const struct sum *sum = group_sum(group, amount);
    if (!sum->rows)
        return -1;
    /* A region's rows have no start, and its time is the sum over its threads. */
    if (group->first->amounts->list[amount].adding != ADDS_SPAN ||
        group->first->scope == SCOPE_REGION || group->rows == 1)
        return (double)sum->value;
    return group->start_ns ? (double)(group->end_ns - group->start_ns) : -1;
}

double group_ratio(const struct group *group, int above, int below)
{
    const struct sum *top = group_sum(group, above), *bottom = group_sum(group, below);
    bool same_rows = top->rows == bottom->rows && top->cpu_ns == bottom->cpu_ns;
    return bottom->value && same_rows ? (double)top->value / (double)bottom->value : -1;
}

double group_rate(const struct group *group, int amount)
{
    const struct sum *sum = group_sum(group, amount);
    return sum->cpu_ns ? (double)sum->value * 1e9 / (double)sum->cpu_ns : -1;
}

int group_weight_amount(const struct group *group)
{
    enum scope scope = group->first ? group->first->scope : SCOPE_THREAD;
    if (scope == SCOPE_REGION)
        return AMOUNT_WALL_NS;
    return scope == SCOPE_WAIT ? AMOUNT_WAIT_NS : AMOUNT_CPU_NS;
}

double group_weight(const struct group *group)
{
    return (double)group_sum(group, group_weight_amount(group))->value;
}

static void make_room(struct group *group, int count)
{
    if (count <= group->sum_count)
        return;
    group->sums = must_resize(group->sums, (size_t)count, sizeof *group->sums);
    memset(group->sums + group->sum_count, 0,
           (size_t)(count - group->sum_count) * sizeof *group->sums);
    group->sum_count = count;
}

static void add_identity(struct group *group, const struct loaded_row *row)
{
    if (!group->first) {
        group->first = row_copy(row);
        group->counted_pct = -1;
        return;
    }
    const char *const *first = group->first->text, *const *text = row->text;
    group->ranks_differ |= row->number[COLUMN_RANK] != group->first->number[COLUMN_RANK];
    group->pids_differ |= row->number[COLUMN_PID] != group->first->number[COLUMN_PID];
    group->names_differ = group->names_differ || strcmp(first[COLUMN_NAME], text[COLUMN_NAME]) != 0;
    group->hosts_differ = group->hosts_differ || strcmp(first[COLUMN_HOST], text[COLUMN_HOST]) != 0;
    group->jobs_differ = group->jobs_differ || strcmp(first[COLUMN_JOB], text[COLUMN_JOB]) != 0;
    if (*text[COLUMN_MODE] && strcmp(first[COLUMN_MODE], text[COLUMN_MODE]) != 0) {
        if (*first[COLUMN_MODE])
            group->modes_differ = true;
        else
            group->first->text[COLUMN_MODE] =
                strcmp(text[COLUMN_MODE], "user") == 0 ? "user" : "user+kernel";
    }
}

static void add_span(struct group *group, uint64_t start_ns, uint64_t end_ns, double counted_pct)
{
    if (start_ns) {
        group->start_ns = group->start_ns ? MIN_OF(group->start_ns, start_ns) : start_ns;
        group->end_ns = MAX_OF(group->end_ns, end_ns);
    }
    if (counted_pct >= 0 && (group->counted_pct < 0 || counted_pct < group->counted_pct))
        group->counted_pct = counted_pct;
}

static bool is_heavier(const struct group *group, uint64_t weight)
{
    const struct sum *sum = group_sum(group, group_weight_amount(group));
    return !sum->threads || weight > sum->max;
}

/* Processes are counted by their main threads, which needs no set of process ids. */
static bool stands_for_process(const struct loaded_row *row)
{
    if (row->scope == SCOPE_UNATTRIBUTED)
        return row_is_from_outside(row) && !(row->notes & NOTE_NO_THREAD);
    return row->number[COLUMN_TID] == row->number[COLUMN_PID];
}

static void set_heaviest_command(struct group *group, const char *command)
{
    free(group->heaviest_command);
    group->heaviest_command = command ? must_format("%s", command) : NULL;
}

static void add_holder(struct group *group, const char *name, uint64_t samples)
{
    enum { MOST_HOLDERS = 64 };
    size_t at = 0;
    while (at < group->holder_count && strcmp(group->holders[at].name, name) != 0)
        at++;
    if (at == MOST_HOLDERS)
        return;
    if (at == group->holder_count)
        APPEND_TO(group->holders, group->holder_count) =
            (struct holder){must_format("%s", name), 0};
    struct holder grown = {group->holders[at].name, group->holders[at].samples + samples};
    if (grown.samples > group->holders[0].samples) {
        group->holders[at] = group->holders[0];
        at = 0;
    }
    group->holders[at] = grown;
}

static inline void add_to_sum(struct sum *sum, enum adding adding, wide_count value,
                              uint64_t end_ns)
{
    if (adding == ADDS_SUM) {
        sum->value += value;
    } else if (adding != ADDS_LATEST || end_ns >= sum->end_ns) {
        sum->value = add_up(adding, sum->value, value);
        sum->end_ns = end_ns;
    }
}

void group_add_row(struct group *group, const struct loaded_row *row)
{
    bool is_thread = row->scope != SCOPE_UNATTRIBUTED, is_remainder = row_is_remainder(row);
    uint64_t cpu_ns = row_amount(row, AMOUNT_CPU_NS).value, end_ns = row_end_ns(row);
    add_identity(group, row);
    add_span(group, row->start_ns, end_ns, row->counted_pct);
    group->rows++;
    group->threads += is_thread;
    group->processes += stands_for_process(row);
    group->notes |= row->notes;
    group->lacks_rows |= (row->notes & NOTE_LEFT_RUNNING) != 0;
    group->from_intervals |= row->from_intervals;
    if (is_thread && is_heavier(group, row_amount(row, group_weight_amount(group)).value)) {
        group->heaviest.rank = row->number[COLUMN_RANK];
        group->heaviest.tid = row->number[COLUMN_TID];
        *stpncpy(group->heaviest.name, row->text[COLUMN_NAME], sizeof group->heaviest.name - 1) = 0;
        set_heaviest_command(group, stands_for_process(row) ? row->text[COLUMN_COMMAND] : NULL);
    }
    if (*row->text[COLUMN_HOLDER])
        add_holder(group, row->text[COLUMN_HOLDER], row->number[COLUMN_HELD_SAMPLES]);
    if (is_remainder) {
        group->remainder.rows++;
        group->remainder.cpu_ns += cpu_ns;
        group->remainder.user_ns += row_amount(row, AMOUNT_USER_NS).value;
        group->remainder.system_ns += row_amount(row, AMOUNT_SYSTEM_NS).value;
    }
    make_room(group, row->amount_count);
    const struct amount *amount = row->amounts->list;
    struct sum *sum = group->sums;
    for (const struct loaded_count *count = row->counts, *end = count + row->amount_count;
         count < end; count++, amount++, sum++) {
        if (!count->measured)
            continue;
        uint64_t value = count->value;
        add_to_sum(sum, amount->adding, value, end_ns);
        if (is_remainder)
            sum->remainders++;
        sum->rows++;
        sum->cpu_ns += cpu_ns;
        if (is_thread) {
            sum->thread_sum += value;
            sum->min = sum->threads ? MIN_OF(sum->min, value) : value;
            sum->max = MAX_OF(sum->max, value);
            sum->threads++;
        }
    }
}

void group_add_group(struct group *group, const struct group *other)
{
    if (!other->first)
        return;
    add_identity(group, other->first);
    add_span(group, other->start_ns, other->end_ns, other->counted_pct);
    group->rows += other->rows;
    group->threads += other->threads;
    group->processes += other->processes;
    group->notes |= other->notes;
    group->names_differ |= other->names_differ;
    group->hosts_differ |= other->hosts_differ;
    group->jobs_differ |= other->jobs_differ;
    group->ranks_differ |= other->ranks_differ;
    group->pids_differ |= other->pids_differ;
    group->modes_differ |= other->modes_differ;
    group->from_intervals |= other->from_intervals;
    if (other->threads && is_heavier(group, group_sum(other, group_weight_amount(other))->max)) {
        group->heaviest = other->heaviest;
        set_heaviest_command(group, other->heaviest_command);
    }
    group->lacks_rows |= other->lacks_rows;
    group->remainder.rows += other->remainder.rows;
    group->remainder.cpu_ns += other->remainder.cpu_ns;
    group->remainder.user_ns += other->remainder.user_ns;
    group->remainder.system_ns += other->remainder.system_ns;
    make_room(group, other->sum_count);
    for (int amount = 0; amount < other->sum_count; amount++) {
        struct sum *sum = &group->sums[amount];
        const struct sum *more = &other->sums[amount];
        if (more->threads)
            sum->min = sum->threads ? MIN_OF(sum->min, more->min) : more->min;
        sum->max = MAX_OF(sum->max, more->max);
        if (more->rows)
            add_to_sum(sum, other->first->amounts->list[amount].adding, more->value, more->end_ns);
        sum->remainders += more->remainders;
        sum->rows += more->rows;
        sum->cpu_ns += more->cpu_ns;
        sum->thread_sum += more->thread_sum;
        sum->threads += more->threads;
    }
}

void group_release(struct group *group)
{
    free(group->first);
    free(group->label);
    free(group->heaviest_command);
    while (group->holder_count)
        free(group->holders[--group->holder_count].name);
    free(group->holders);
    free(group->waited_ns);
    free(group->by_rank.list);
    free(group->sums);
    *group = (struct group){0};
}
