/* section_remarks.c: the sentences under the table. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "sys/text.h"
#include "tool/command.h"
#include "tool/table/figure.h"
#include "tool/table/grid.h"
#include "tool/table/sections.h"
#include "tool/table/sheet.h"

enum { REMARK_SIZE = 8192 };

void page_say(const struct page *page, const char *format, ...)
{
    char sentence[REMARK_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    if (!page->say)
        paragraph_print(page->out, "%s", sentence);
    else if (*sentence)
        page->say(page->context, sentence);
}

/* 99.96% must not read as all of it. */
static struct figure share_rounded_down(double part, double whole)
{
    return figure_percent((double)(int)(1000 * part / whole) / 1000);
}

/* The shim writes its rows before these four signals take effect. */
static bool died_unreported(int status)
{
    int signal = status != -1 && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return signal && signal != SIGINT && signal != SIGTERM && signal != SIGHUP && signal != SIGPIPE;
}

static void remark_on_coverage(const struct page *page)
{
    const struct run_summary *run = page->run;
    const struct sum *cpu = group_tally(&run->total, METRIC_CPU_NS);
    double in_rows = (double)cpu->sum;
    double whole = page->outcome ? MAX_OF((double)page->outcome->cpu_ns, in_rows) : in_rows;
    char storage[REMARK_SIZE];
    struct text text = TEXT_OVER(storage);
    if (run->total.threads && whole > 0 && !page->has_window)
        text_format(&text, "Thread rows cover %s of the %sCPU time. ",
                    share_rounded_down((double)cpu->thread_sum, whole).text,
                    page->outcome ? "" : "reported ");

    /* Each process spends a little after its last row, in the kernel's teardown. */
    bool killed = page->outcome && died_unreported(page->outcome->wait_status);
    double lost = whole - in_rows, usual = 1e6 * (double)(run->total.processes + 1) + whole / 20;
    if (lost > usual || (page->outcome && !run->total.rows) || (killed && lost > 1e6))
        text_format(
            &text, "%s of CPU time has no row%s. ", figure_time(lost).text,
            killed
                ? ": the program was killed before it could report that"
                : ": it went into ending processes, or into ones that were killed or not counted");
    if (run->outside_ns)
        text_format(&text, "%s was counted from outside, as a whole and not by thread. ",
                    figure_time((double)run->outside_ns).text);

    const struct group *moded = run->total.first ? &run->total : &run->region_total;
    const char *reason = page->outcome ? page->outcome->user_only_reason : NULL;
    bool has_events = false;
    for (int metric = METRIC_FIRST_EVENT; metric < page->metrics->count; metric++)
        has_events |= group_tally(moded, metric)->rows > 0;
    if (moded->modes_differ)
        text_put(&text, "Modes are mixed: some rows' events leave out the kernel.");
    else if (has_events && strcmp(moded->first->text[COLUMN_MODE], "user") == 0)
        text_format(&text, reason ? "User mode only (%s)." : "User mode only.", reason);
    while (text.length && text.data[text.length - 1] == ' ')
        text_cut(&text, text.length - 1);
    page_say(page, "%s", text.data);
}

/* Metrics that miss the same threads for the same reason share a sentence. */
struct shortfall {
    uint64_t rows;
    bool everywhere, not_in_file;
    uint32_t reasons;
};

static struct shortfall shortfall_of(const struct page *page, const struct group *total,
                                     const struct gap *gaps, int metric)
{
    const struct sum *tally = group_tally(total, metric);
    const struct gap *gap = &gaps[metric];
    struct shortfall shortfall = {total->threads - tally->threads, !tally->rows, gap->not_in_file,
                                  gap_reasons(gap, page->metrics->list[metric].name)};
    /* Another run's event, or a column that regions do not have. */
    bool foreign = !tally->rows && gap->not_in_file && !gap->notes_where_empty;
    if (foreign || page->metrics->list[metric].raw)
        return (struct shortfall){0};
    /* A thread's own accounting is missing for one reason only. */
    if (metric < METRIC_FIRST_EVENT) {
        shortfall.reasons &= NOTE_NO_PROC;
        return shortfall.reasons ? shortfall : (struct shortfall){0};
    }
    if (shortfall.reasons & ~(uint32_t)NOTE_NO_PROC)
        shortfall.reasons &= ~(uint32_t)NOTE_NO_PROC;
    shortfall.rows += shortfall.everywhere && shortfall.reasons && !total->threads;
    return shortfall;
}

static bool same_shortfall(struct shortfall a, struct shortfall b)
{
    return a.rows == b.rows && a.everywhere == b.everywhere && a.not_in_file == b.not_in_file &&
           a.reasons == b.reasons;
}

static void put_reasons(struct text *text, uint32_t reasons)
{
    for (; reasons; reasons &= reasons - 1)
        text_format(text, "%s%s", note_table[__builtin_ctz(reasons)].meaning,
                    reasons & (reasons - 1) ? ", or " : "");
}

static void print_shortfall(const struct page *page, const char *names, struct shortfall shortfall,
                            const struct group *total)
{
    bool of_regions = total == &page->run->region_total;
    char storage[REMARK_SIZE];
    struct text text = TEXT_OVER(storage);
    text_put(&text, "Not counted");
    if (!shortfall.everywhere)
        text_format(&text, " in %s of %s %s", figure_commas(shortfall.rows).text,
                    figure_commas(total->threads).text, of_regions ? "region rows" : "threads");
    else if (of_regions)
        text_put(&text, " in regions");
    text_format(&text, ": %s (", names);
    put_reasons(&text, shortfall.reasons);
    if (shortfall.not_in_file)
        text_format(&text, "%stheir files have no such column", shortfall.reasons ? ", or " : "");
    else if (!shortfall.reasons)
        text_put(&text, "the rows give no reason");
    text_put(&text, ").");
    if (shortfall.reasons & (NOTE_UNSUPPORTED | NOTE_DENIED | NOTE_KERNEL_ONLY))
        text_put(&text, " See 'pcshim doctor'.");
    page_say(page, "%s", text.data);
}

static void remark_on_gaps(const struct page *page, const struct group *total,
                           const struct gap *gaps, bool threads_explained)
{
    int count = page->metrics->count;
    struct shortfall *shortfalls = must_alloc((size_t)count, sizeof *shortfalls);
    for (int metric = 0; metric < count; metric++)
        if (!threads_explained || group_tally(&page->run->total, metric)->rows)
            shortfalls[metric] = shortfall_of(page, total, gaps, metric);
    for (int metric = 0; metric < count; metric++) {
        struct shortfall shortfall = shortfalls[metric];
        char storage[REMARK_SIZE / 2];
        struct text names = TEXT_OVER(storage);
        for (int other = metric; shortfall.rows && other < count; other++) {
            if (same_shortfall(shortfall, shortfalls[other])) {
                text_format(&names, "%s%s", names.length ? ", " : "",
                            page->metrics->list[other].name);
                shortfalls[other].rows = 0;
            }
        }
        if (shortfall.rows)
            print_shortfall(page, names.data, shortfall, total);
    }
    free(shortfalls);
}

void section_marks(const struct page *page, double lowest)
{
    if (page->marks & MARK_PARTIAL)
        page_say(page, ">= marks a partial sum: some of the line's CPU time or threads "
                       "have no such count.");
    if (page->marks & MARK_ESTIMATE)
        page_say(page, "~ marks an estimate: events were multiplexed and scaled up%s.",
                 lowest >= 0 && lowest < 100
                     ? figure_format(", from as little as %.1f%% of the time", lowest).text
                     : "");
}

static void remark_on_notes(const struct page *page)
{
    const uint32_t worth_saying = NOTE_PAUSED | NOTE_LATE_START | NOTE_UNFILTERED |
                                  NOTE_REGION_OPEN | NOTE_REGION_UNMATCHED | NOTE_REGION_LIMIT |
                                  NOTE_REGION_FORKED;
    uint32_t notes = (page->run->total.notes | page->run->region_total.notes) & worth_saying;
    for (; notes; notes &= notes - 1) {
        const struct note_info *note = &note_table[__builtin_ctz(notes)];
        page_say(page, "Some rows have the note %s: %s.", note->code, note->meaning);
    }
}

/* The process that reads the energy may end before the run does. */
static void remark_on_energy_span(const struct page *page)
{
    const struct run_summary *run = page->run;
    uint64_t run_ns = run->total.end_ns - run->total.start_ns, shortest_ns = UINT64_MAX;
    if (page->outcome)
        run_ns = MAX_OF(run_ns, page->outcome->wall_ns);
    for (size_t index = 0; index < run->energy.count; index++)
        if (run->energy.totals[index].measured)
            shortest_ns = MIN_OF(shortest_ns, run->energy.totals[index].wall_ns);
    if (growth(shortest_ns, run_ns) > MAX_OF(run_ns / 20, 100 * NS_PER_MS))
        page_say(page, "Energy covers only %s of the %s's %s.",
                 figure_time((double)shortest_ns).text, page->has_window ? "window" : "run",
                 figure_time((double)run_ns).text);
}

static void remark_on_energy(const struct page *page)
{
    const struct energy *energy = &page->run->energy;
    struct gap gap = {0};
    for (size_t index = 0; index < energy->count; index++)
        if (!energy->totals[index].measured || energy->totals[index].partial)
            gap.notes_where_empty |= energy->totals[index].notes;
    char storage[REMARK_SIZE];
    struct text reasons = TEXT_OVER(storage);
    put_reasons(&reasons, gap_reasons(&gap, "energy_uj"));
    if (energy->count)
        page_say(page, "Energy is the whole machine's, not this program's alone. "
                       "Domains overlap: do not add them.");
    if (reasons.length)
        page_say(page, "Some energy was not measured: %s.", reasons.data);
}

static void make_remarks(const struct page *page)
{
    const struct run_summary *run = page->run;
    bool shows_threads = !(page->keys & KEY_REGION) && run->total.rows;
    /* pcrun under a launcher sees its own rank only. */
    bool is_one_rank =
        page->outcome && run->ranks.count == 1 && run->ranks.list[0]->rows == run->total.rows;
    char *missing = is_one_rank ? NULL : run_describe_missing(run);
    if (missing)
        page_say(page, "%s.", missing);
    free(missing);
    remark_on_coverage(page);
    if (run->killed_threads)
        page_say(
            page,
            "%s no final row (killed, or still running): counted from intervals, up to "
            "the last tick.",
            run->killed_threads == 1
                ? "1 thread has"
                : figure_format("%s threads have", figure_commas(run->killed_threads).text).text);
    if (shows_threads)
        remark_on_gaps(page, &run->total, run->gaps, false);
    if (run->regions.count)
        remark_on_gaps(page, &run->region_total, run->region_gaps, shows_threads);
    section_marks(page, (run->total.first ? &run->total : &run->region_total)->counted_pct);
    remark_on_notes(page);
    remark_on_energy(page);
    remark_on_energy_span(page);
}

struct footer {
    FILE *out;
    bool started;
};

static void add_to_footer(void *context, const char *sentence)
{
    struct footer *footer = context;
    if (!footer->started)
        fputc('\n', footer->out);
    footer->started = true;
    paragraph_print(footer->out, "%s", sentence);
}

void section_remarks(const struct page *page)
{
    struct footer footer = {page->out, false};
    struct page printing = *page;
    printing.say = add_to_footer;
    printing.context = &footer;
    make_remarks(page->say ? page : &printing);
}
