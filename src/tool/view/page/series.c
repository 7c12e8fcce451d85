#include "tool/view/page/series.h"

#include <math.h>

#include "tool/base/lookup.h"

enum {
    BINS = 600,
    STACKS = POOL_COLOURS + 1, /* the lighter pools share the last */
    STRIPS_MAX = 500,
    POWER_LINES_MAX = 16,
};

/* An amount, and the time in which it was measured. */
struct rate {
    double amount[BINS], ns[BINS];
};

/* One amount: each pool's amounts, and where some thread lacks it. */
struct stack {
    double amounts[STACKS][BINS];
    bool measured[BINS], missing[BINS];
    uint32_t notes;
};

struct member {
    UT_hash_handle hh;
    struct kept_thread *thread;
    struct rate *cpu; /* only for the busiest */
};

struct power {
    struct rate rate;
    uint64_t first_start_ns;
    bool has_ticks;
};

struct series {
    const struct run_summary *run;
    const struct amounts *amounts;
    struct page_threads *threads;
    double bin_ns, cpu_ns;
    struct stack **stacks;          /* by amount; NULL until an interval has the column */
    struct member *members, *by_id; /* a thread's name, and so its pool, can change over time */
    struct power *powers[POWER_LINES_MAX];
    double resident_bytes[BINS]; /* summed over the processes */
};

/* Steps through the bins that a row overlaps. */
struct overlap {
    double from, to; /* in bins */
    int bin;
    double share, ns; /* of the row, in this bin */
};

static struct overlap overlap_of(const struct series *series, const struct loaded_row *row)
{
    double from = (double)(int64_t)(row->start_ns - series->run->total.start_ns) / series->bin_ns;
    double length = fmax((double)row_amount(row, AMOUNT_WALL_NS).value / series->bin_ns, 1e-6);
    return (struct overlap){from, from + length, (int)fmin(fmax(floor(from), 0), BINS) - 1, 0, 0};
}

static bool overlap_next(const struct series *series, struct overlap *at)
{
    if (++at->bin >= BINS || at->bin >= at->to)
        return false;
    double bins = fmin(at->to, at->bin + 1) - fmax(at->from, at->bin);
    at->share = bins / (at->to - at->from);
    at->ns = bins * series->bin_ns;
    return true;
}

static void add_to_rate(const struct series *series, struct rate *rate,
                        const struct loaded_row *row, int amount)
{
    struct loaded_count count = row_amount(row, amount);
    for (struct overlap at = overlap_of(series, row);
         count.measured && overlap_next(series, &at);) {
        rate->amount[at.bin] += (double)count.value * at.share;
        rate->ns[at.bin] += at.ns;
    }
}

struct series *series_create(struct page_threads *threads)
{
    const struct run_summary *run = threads->run;
    if (run->total.end_ns <= run->total.start_ns)
        return NULL;
    struct series *series = must_alloc(1, sizeof *series);
    series->run = run;
    series->amounts = run->amounts;
    series->threads = threads;
    series->bin_ns = (double)(run->total.end_ns - run->total.start_ns) / BINS;
    series->stacks = must_alloc(AMOUNTS_MAX, sizeof *series->stacks);
    series->members = must_alloc(threads->count, sizeof *series->members);
    for (size_t index = 0; index < threads->count; index++) {
        struct member *member = &series->members[index];
        member->thread = &threads->list[index];
        const char *id = member->thread->row->text[COLUMN_THREAD_ID];
        if (*id)
            HASH_ADD_KEYPTR(hh, series->by_id, id, (unsigned)strlen(id), member);
    }
    return series;
}

void series_destroy(struct series *series)
{
    if (!series)
        return;
    HASH_CLEAR(hh, series->by_id);
    for (size_t index = 0; index < series->threads->count; index++)
        free(series->members[index].cpu);
    for (int amount = 0; amount < series->amounts->count; amount++)
        free(series->stacks[amount]);
    for (size_t index = 0; index < POWER_LINES_MAX; index++)
        free(series->powers[index]);
    free(series->members);
    free(series->stacks);
    free(series);
}

static void add_to_stack(struct series *series, const struct loaded_row *row, int amount,
                         size_t place)
{
    struct loaded_count count = row_amount(row, amount);
    if (!series->stacks[amount])
        series->stacks[amount] = must_alloc(1, sizeof(struct stack));
    struct stack *stack = series->stacks[amount];
    /* A thread that slept through the tick, or time that belongs to none, leaves no hole. */
    bool is_hole =
        !count.measured && row->number[COLUMN_TID] && row_amount(row, AMOUNT_CPU_NS).value;
    stack->notes |= is_hole ? row->notes : 0;
    for (struct overlap at = overlap_of(series, row); overlap_next(series, &at);) {
        stack->amounts[place][at.bin] += (double)count.value * at.share;
        stack->measured[at.bin] |= count.measured;
        stack->missing[at.bin] |= is_hole;
    }
}

static void add_interval(struct series *series, const struct loaded_row *row)
{
    struct member *member;
    HASH_FIND_STR(series->by_id, row->text[COLUMN_THREAD_ID], member);
    struct loaded_row whole = *row;
    whole.scope = row->number[COLUMN_TID] ? SCOPE_THREAD : SCOPE_UNATTRIBUTED;
    const struct group *pool =
        member ? member->thread->pool : grouping_find(series->run->pools.grouping, &whole);
    size_t place = pool ? MIN_OF(pool->place, POOL_COLOURS) : POOL_COLOURS;
    for (int amount = 0; amount < series->amounts->count; amount++) {
        const struct amount *column = &series->amounts->list[amount];
        if (column->adding == ADDS_SUM && (column->scopes & IN_INTERVALS) &&
            !amount_is_raw(series->amounts, amount))
            add_to_stack(series, row, amount, place);
    }
    double resident_bytes = (double)row_amount(row, AMOUNT_RSS_BYTES).value;
    for (struct overlap at = overlap_of(series, row);
         resident_bytes > 0 && overlap_next(series, &at);)
        series->resident_bytes[at.bin] += resident_bytes * at.ns / series->bin_ns;
    series->cpu_ns += (double)row_amount(row, AMOUNT_CPU_NS).value;
    if (!member || member - series->members >= STRIPS_MAX)
        return;
    if (!member->cpu)
        member->cpu = must_alloc(1, sizeof *member->cpu);
    add_to_rate(series, member->cpu, row, AMOUNT_CPU_NS);
}

static bool same_domain(const struct loaded_row *a, const struct loaded_row *b)
{
    return strcmp(a->text[COLUMN_DOMAIN], b->text[COLUMN_DOMAIN]) == 0 &&
           strcmp(a->text[COLUMN_SOCKET], b->text[COLUMN_SOCKET]) == 0 &&
           strcmp(a->text[COLUMN_HOST], b->text[COLUMN_HOST]) == 0;
}

/* Two readers of one domain add to both the amount and the time, and so give their mean. */
static void add_energy(struct series *series, const struct loaded_row *row)
{
    const struct energy *energy = &series->run->energy;
    for (size_t index = 0; index < MIN_OF(energy->count, POWER_LINES_MAX); index++) {
        if (!same_domain(energy->totals[index].first, row))
            continue;
        if (!series->powers[index]) {
            series->powers[index] = must_alloc(1, sizeof(struct power));
            series->powers[index]->first_start_ns = row->start_ns;
        }
        struct power *power = series->powers[index];
        power->has_ticks |= row->start_ns != power->first_start_ns;
        add_to_rate(series, &power->rate, row, AMOUNT_ENERGY_UJ);
    }
}

void series_add(struct series *series, const struct loaded_row *row)
{
    if (!series || !row->start_ns)
        return;
    if (row->scope == SCOPE_ENERGY)
        add_energy(series, row);
    else
        add_interval(series, row);
}

/* Zeros are common, and are shortest as integers. */
static json_t *number_of(double value)
{
    return value != 0 ? json_real(value) : json_integer(0);
}

static json_t *holes_of(const struct stack *stack)
{
    json_t *holes = json_array();
    for (int bin = 0; bin < BINS; bin++)
        if (stack->missing[bin])
            json_array_append_new(holes, json_integer(bin));
    return holes;
}

static json_t *describe_stack(const struct series *series, int amount)
{
    const struct stack *stack = series->stacks[amount];
    double per = series->amounts->list[amount].unit == UNIT_NS ? 1 : 1e9;
    uint32_t reasons =
        gap_reasons((struct gap){.notes_where_empty = stack->notes}, series->amounts, amount);
    json_t *layers = json_array();
    for (size_t place = 0; place < MIN_OF(series->run->pools.count, STACKS); place++) {
        json_t *layer = json_array();
        for (int bin = 0; bin < BINS; bin++)
            json_array_append_new(layer,
                                  stack->measured[bin]
                                      ? number_of(stack->amounts[place][bin] * per / series->bin_ns)
                                      : json_null());
        json_array_append_new(layers, layer);
    }
    return json_pack("{so so so}", "layers", layers, "holes", holes_of(stack), "reasons",
                     json_integer(reasons));
}

static double sum_at(const struct stack *stack, int bin)
{
    double sum = 0;
    for (size_t place = 0; place < STACKS; place++)
        sum += stack->amounts[place][bin];
    return sum;
}

/* Adds a made-up row: one second in which all threads together count at this bin's rates. */
static void add_bin(const struct series *series, int bin, struct group *group)
{
    struct loaded_count counts[AMOUNTS_MAX];
    struct loaded_row row = *series->run->total.first;
    for (int amount = 0; amount < series->amounts->count; amount++) {
        const struct stack *stack = series->stacks[amount];
        bool is_known = stack && stack->measured[bin] && !stack->missing[bin];
        counts[amount] = (struct loaded_count){
            is_known ? (uint64_t)llround(sum_at(stack, bin) * 1e9 / series->bin_ns) : 0, is_known,
            true};
    }
    counts[AMOUNT_WALL_NS] = (struct loaded_count){NS_PER_S, true, true};
    row.scope = SCOPE_INTERVAL;
    row.notes = series->run->total.notes;
    row.counts = counts;
    row.amount_count = series->amounts->count;
    group_add_row(group, &row);
}

/* NULL if it is empty throughout. */
static json_t *describe_metric(const struct series *series, const struct column *metric)
{
    json_t *layer = json_array();
    bool has_any = false;
    for (int bin = 0; bin < BINS; bin++) {
        struct group group = {0};
        add_bin(series, bin, &group);
        struct datum datum =
            column_read(metric, &(struct line){series->amounts, 0, &group, &group, false});
        has_any |= datum.kind > DATUM_MISSING;
        json_array_append_new(layer,
                              datum.kind > DATUM_MISSING ? number_of(datum.number) : json_null());
        group_release(&group);
    }
    json_t *curve =
        has_any ? json_pack("{s[O] s[] si}", "layers", layer, "holes", "reasons", 0) : NULL;
    json_decref(layer);
    return curve;
}

static void add_memory_curve(const struct series *series, json_t *curves)
{
    json_t *layer = json_array();
    bool has_any = false;
    for (int bin = 0; bin < BINS; bin++) {
        double bytes = series->resident_bytes[bin];
        json_array_append_new(layer, bytes > 0 ? json_real(bytes) : json_null());
        has_any |= bytes > 0;
    }
    if (has_any)
        json_array_append_new(curves,
                              json_pack("{s[O] s[] si ss ss sb sb}", "layers", layer, "holes",
                                        "reasons", 0, "title", "resident memory", "unit", "bytes",
                                        "isEstimate", false, "isLevel", true));
    json_decref(layer);
}

/* A digit for each bin. The square root gives a light load more of the ten levels. */
static json_t *strip_of(const struct rate *cpu)
{
    char strip[BINS];
    for (int bin = 0; bin < BINS; bin++)
        strip[bin] = cpu->ns[bin] > 0
                         ? (char)('0' + lround(9 * sqrt(fmin(cpu->amount[bin] / cpu->ns[bin], 1))))
                         : ' ';
    return json_stringn(strip, BINS);
}

json_t *series_of_intervals(struct series *series, const struct columns *columns)
{
    json_t *curves = json_array();
    if (!series || !series->stacks[AMOUNT_CPU_NS])
        return curves;
    for (size_t index = 0; index < series->threads->count; index++)
        if (series->members[index].cpu)
            series->members[index].thread->strip = strip_of(series->members[index].cpu);
    struct line total = run_total_line(series->run, 0);
    FOR_EACH_COLUMN(column, columns) {
        bool has_stack = column->kind == COLUMN_IS_AMOUNT && series->stacks[column->inputs[0]];
        json_t *curve = NULL;
        if (has_stack)
            curve = describe_stack(series, column->inputs[0]);
        else if (column->binding)
            curve = describe_metric(series, column);
        if (!curve)
            continue;
        json_object_update_new(curve, json_pack("{so sb ss sb}", "title", shown_text(column->title),
                                                "isLevel", !has_stack && column->unit != UNIT_COUNT,
                                                "unit", unit_name(column->unit), "isEstimate",
                                                column_read(column, &total).estimate));
        json_array_append_new(curves, curve);
    }
    add_memory_curve(series, curves);
    return curves;
}

double series_coverage(const struct series *series)
{
    if (!series)
        return 0;
    double all_ns = group_weight(&series->run->total);
    return all_ns > 0 ? series->cpu_ns / all_ns : 0;
}

json_t *series_of_energy(const struct series *series, size_t total)
{
    const struct power *power = series && total < POWER_LINES_MAX ? series->powers[total] : NULL;
    if (!power || !power->has_ticks)
        return json_null();
    json_t *watts = json_array();
    for (int bin = 0; bin < BINS; bin++) {
        double microjoules = power->rate.amount[bin], ns = power->rate.ns[bin];
        json_array_append_new(watts, ns > 0 ? number_of(microjoules * 1e3 / ns) : json_null());
    }
    return watts;
}
