#include "tool/model/remarks.h"

#include <math.h>
#include <stdlib.h>

#include "tool/base/figure.h"
#include "tool/base/message.h"
#include "tool/model/waits.h"

static void say(struct names *remarks, char *sentence)
{
    if (sentence)
        APPEND_TO(remarks->items, remarks->count) = sentence;
}

double run_coverage(const struct run_summary *run)
{
    if (!run->cpu_ns || run->is_window)
        return -1;
    double whole_ns = fmax((double)run->cpu_ns, group_weight(&run->total));
    return (double)group_sum(&run->total, AMOUNT_CPU_NS)->thread_sum / whole_ns;
}

static void remark_on_coverage(struct names *remarks, const struct run_summary *run)
{
    const struct outcome *outcome = run->outcome;
    bool knows_whole =
        (outcome || run->total.remainder.rows) && !run->left_running && !run->missing_ranks;
    char *text = NULL;
    if (run->total.threads && run_coverage(run) >= 0) /* 99.96% must not read as all of it */
        must_append(&text, " ", "Thread rows cover %s of the %sCPU time.",
                    figure_percent(floor(1000 * run_coverage(run)) / 1000).text,
                    knows_whole ? "" : "reported ");
    if (outcome && outcome->only)
        must_append(&text, " ", "Only programs that match '%s' were counted.", outcome->only);
    if (run->outside_ns)
        must_append(&text, " ", "%s was counted from outside, as a whole and not by thread.",
                    figure_time((double)run->outside_ns).text);

    const struct group *moded = run->total.first ? &run->total : &run->region_total;
    const char *reason = outcome ? outcome->user_only_reason : NULL;
    bool has_events = false;
    for (int amount = AMOUNT_FIRST_EVENT; amount < run->amounts->count; amount++)
        has_events |= group_sum(moded, amount)->rows > 0;
    if (moded->modes_differ)
        must_append(&text, " ", "Modes are mixed: some rows' events leave out the kernel.");
    else if (has_events && strcmp(moded->first->text[COLUMN_MODE], "user") == 0)
        must_append(&text, " ", reason ? "User mode only (%s)." : "User mode only.", reason);
    say(remarks, text);
}

/* Amounts that miss the same threads for the same reason share a sentence. */
struct shortfall {
    uint64_t rows;
    bool everywhere, not_in_file;
    uint32_t reasons;
};

static struct shortfall shortfall_of(const struct run_summary *run, const struct group *total,
                                     struct gap gap, int amount)
{
    const struct sum *sum = group_sum(total, amount);
    struct shortfall shortfall = {total->threads - sum->threads, !sum->rows, gap.not_in_file,
                                  gap_reasons(gap, run->amounts, amount)};
    if ((!sum->rows && gap_is_foreign(gap)) || amount_is_raw(run->amounts, amount) ||
        (amount < AMOUNT_FIRST_EVENT &&
         (!shortfall.reasons || !amount_needs_every_row(&run->amounts->list[amount]))))
        return (struct shortfall){0};
    if (shortfall.everywhere && shortfall.reasons && !total->threads)
        shortfall.rows = 1; /* only unattributed rows lack it, which is still worth a sentence */
    return shortfall;
}

static bool same_shortfall(struct shortfall a, struct shortfall b)
{
    return a.rows == b.rows && a.everywhere == b.everywhere && a.not_in_file == b.not_in_file &&
           a.reasons == b.reasons;
}

static char *describe_shortfall(const char *names, struct shortfall shortfall,
                                const struct group *total)
{
    bool of_regions = total->first->scope == SCOPE_REGION;
    char *text = must_format("Not counted"), *reasons = reasons_in_words(shortfall.reasons);
    if (!shortfall.everywhere)
        must_append(&text, " in ", "%s of %s %s", figure_commas(shortfall.rows).text,
                    figure_commas(total->threads).text, of_regions ? "region rows" : "threads");
    else if (of_regions)
        must_append(&text, " in ", "regions");
    if (shortfall.not_in_file)
        must_append(&reasons, ", or ", "their files have no such column");
    must_append(&text, ": ", "%s (%s).", names, reasons ? reasons : "the rows give no reason");
    if (shortfall.reasons & (NOTE_UNSUPPORTED | NOTE_DENIED | NOTE_KERNEL_ONLY | NOTE_STUCK_ZERO))
        must_append(&text, " ", "See 'pcshim doctor'.");
    free(reasons);
    return text;
}

/* The usual state of a virtual machine, which is worth no paragraph at every run. */
static bool is_for_want_of_a_pmu(const char *names, struct shortfall shortfall)
{
    return shortfall.everywhere && !shortfall.not_in_file &&
           shortfall.reasons == NOTE_UNSUPPORTED &&
           strcmp(names, "cycles, instructions, cache-references, cache-misses, branch-misses") ==
               0;
}

static void remark_on_gaps(struct names *remarks, const struct run_summary *run,
                           const struct group *total, const struct gaps *gaps,
                           bool threads_explained)
{
    int count = run->amounts->count;
    struct shortfall *shortfalls = must_alloc((size_t)count, sizeof *shortfalls);
    for (int amount = 0; amount < count; amount++)
        if (!threads_explained || group_sum(&run->total, amount)->rows)
            shortfalls[amount] = shortfall_of(run, total, gaps_at(gaps, amount), amount);
    for (int amount = 0; amount < count; amount++) {
        struct shortfall shortfall = shortfalls[amount];
        char *names = NULL;
        for (int other = amount; shortfall.rows && other < count; other++) {
            if (same_shortfall(shortfall, shortfalls[other])) {
                must_append(&names, ", ", "%s", run->amounts->list[other].name);
                shortfalls[other].rows = 0;
            }
        }
        if (names && is_for_want_of_a_pmu(names, shortfall))
            say(remarks, must_format("No hardware counters here: see 'pcshim doctor'."));
        else if (names)
            say(remarks, describe_shortfall(names, shortfall, total));
        free(names);
    }
    free(shortfalls);
}

static void remark_on_notes(struct names *remarks, const struct run_summary *run)
{
    const uint32_t worth_saying = NOTE_PAUSED | NOTE_LATE_START | NOTE_UNFILTERED |
                                  NOTE_REGION_OPEN | NOTE_REGION_UNMATCHED | NOTE_REGION_LIMIT |
                                  NOTE_REGION_FORKED;
    for (uint32_t notes = (run->total.notes | run->region_total.notes) & worth_saying; notes;
         notes &= notes - 1) {
        const struct note_info *note = &note_table[__builtin_ctz(notes)];
        say(remarks, must_format("Some rows have the note %s: %s.", note->code, note->meaning));
    }
}

static void remark_on_region_cost(struct names *remarks, const struct run_summary *run)
{
    const struct group *busiest = NULL;
    for (size_t index = 0; index < run->regions.count; index++) {
        const struct group *region = run->regions.list[index];
        if (region->notes & NOTE_REGION_COST &&
            (!busiest || group_figure(region, AMOUNT_CALLS) > group_figure(busiest, AMOUNT_CALLS)))
            busiest = region;
    }
    if (busiest)
        say(remarks, must_format("The regions' own cost is over 2%% of the run, and their figures "
                                 "hold some of it. The most frequent is %s, with %s calls.",
                                 busiest->label,
                                 figure_commas(group_sum(busiest, AMOUNT_CALLS)->value).text));
}

static void remark_on_waits(struct names *remarks, const struct run_summary *run)
{
    const char *cause = run->outcome ? run->outcome->waits_remark : NULL;
    uint64_t samples = 0;
    for (size_t index = 0; index < run->waits.count; index++)
        if (wait_kind_of(run->waits.list[index]) != WAIT_CPU)
            samples += (uint64_t)group_sum(run->waits.list[index], AMOUNT_SAMPLES)->value;
    if (run->waits.count)
        say(remarks,
            must_format(
                "Busy and queued time are the kernel's figures. The other waits rest on %s.",
                figure_counted(samples, "sample", "samples").text));
    if (run->wait_total.notes & NOTE_NO_STACK)
        say(remarks, must_format("Some waits have no object or function: %s.",
                                 cause ? cause : note_table[NOTE_INDEX_NO_STACK].meaning));
}

static void remark_on_energy(struct names *remarks, const struct run_summary *run)
{
    const struct energy_total *end = run->energy.totals + run->energy.count;
    struct gap gap = {0};
    uint64_t shortest_ns = UINT64_MAX;
    for (const struct energy_total *total = run->energy.totals; total < end; total++) {
        if (!total->measured || total->partial)
            gap.notes_where_empty |= total->notes;
        if (total->measured)
            shortest_ns = MIN_OF(shortest_ns, total->wall_ns);
    }
    char *reasons = reasons_in_words(gap_reasons(gap, run->amounts, AMOUNT_ENERGY_UJ));
    if (run->energy.count)
        say(remarks, must_format("Energy is the whole machine's, not this program's alone. Domains "
                                 "overlap: do not add them."));
    if (reasons)
        say(remarks, must_format("Some energy was not measured: %s.", reasons));
    free(reasons);
    /* The process that reads the energy may end before the run does. */
    uint64_t run_ns = MAX_OF(run->wall_ns, run->total.end_ns - run->total.start_ns);
    if (growth(shortest_ns, run_ns) > MAX_OF(run_ns / 20, 100 * NS_PER_MS))
        say(remarks,
            must_format("Energy covers only %s of the %s's %s.",
                        figure_time((double)shortest_ns).text, run->is_window ? "window" : "run",
                        figure_time((double)run_ns).text));
}

struct names remarks_of(const struct run_summary *run)
{
    struct names remarks = {0};
    bool shows_threads = !(run->keys & (KEY_REGION | KEY_WAIT)) && run->total.rows;
    remark_on_coverage(&remarks, run);
    if (shows_threads)
        remark_on_gaps(&remarks, run, &run->total, &run->gaps, false);
    if (run->regions.count)
        remark_on_gaps(&remarks, run, &run->region_total, &run->region_gaps, shows_threads);
    remark_on_notes(&remarks, run);
    remark_on_region_cost(&remarks, run);
    remark_on_waits(&remarks, run);
    remark_on_energy(&remarks, run);
    return remarks;
}
