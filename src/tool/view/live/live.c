#include "tool/view/live/live.h"

#include "format/tick.h"
#include "sys/syscall.h"
#include "tool/base/clock.h"
#include "tool/base/outbox.h"
#include "tool/model/formulas.h"
#include "tool/read/deltas.h"
#include "tool/view/live/pane.h"
#include "tool/view/table/sheet.h"

#define SHORTEST_FRAME_NS (100 * NS_PER_MS)

enum {
    THREADS_IN_PANE = 8,
    THREADS_IN_LINE = 4,
    PANE_HEADING_LINES = 2,
    REST_PER_WORK = 10, /* with very many rows, frames come less often */
};

static struct {
    const struct event_set *events;
    struct amounts amounts;
    struct columns all;
    int event_amounts[EVENTS_MAX];
    bool in_a_pane;
    uint64_t period_ns, started_ns, shown_until_ns, due_ns;
    /* A thread that ends just after a tick writes its row before that tick's frame is taken. */
    struct deltas in_frame, in_next_frame;
} live;

struct frame_of_threads {
    uint64_t end_ns;
    double watts;
    struct groups threads; /* busiest first */
    struct line total;
    struct columns columns; /* tid, CPU, the metrics asked for, and the events that were counted */
};

enum { TID, CPU, FIRST_EVENT };

static struct columns columns_of(const struct columns *all, const struct line *total)
{
    struct columns columns = {0};
    APPEND_TO(columns.list, columns.count) = *columns_named(all, "tid");
    APPEND_TO(columns.list, columns.count) = *columns_named(all, "cores");
    columns.list[CPU].title = "CPU";
    columns.list[CPU].unit = UNIT_SHARE;
    FOR_EACH_COLUMN(column, all)
        if (column->binding && column->is_asked && column_read(column, total).kind > DATUM_MISSING)
            APPEND_TO(columns.list, columns.count) = *column;
    FOR_EACH_COLUMN(column, all)
        if (column->kind == COLUMN_IS_AMOUNT && total->amounts->list[column->inputs[0]].is_event &&
            column_missing_input(column, total->group) == NO_AMOUNT)
            APPEND_TO(columns.list, columns.count) = *column;
    for (size_t index = 0; index < columns.count; index++)
        columns.list[index].turn = index < FIRST_EVENT ? 0 : 1; /* the events, only as they fit */
    return columns;
}

static struct figure cell(const struct frame_of_threads *frame, size_t index,
                          const struct group *group)
{
    const struct column *column = &frame->columns.list[index];
    struct line line = frame->total;
    line.group = group;
    return datum_figure(column_read(column, &line), column->unit);
}

static void put_summary(FILE *out, const struct frame_of_threads *frame)
{
    fprintf(out, "%s: %.1f s   %s CPU   %s", command_prefix,
            (double)growth(live.started_ns, frame->end_ns) / 1e9,
            cell(frame, CPU, frame->total.group).text,
            figure_counted(frame->threads.count, "thread", "threads").text);
    if (frame->watts >= 0)
        fprintf(out, "   %.1f W (whole machine's packages)", frame->watts);
}

static void put_line(FILE *out, const struct frame_of_threads *frame)
{
    char *text = must_format("%s", "");
    for (size_t index = FIRST_EVENT; index < frame->columns.count; index++)
        must_append(&text, "   ", "%s %s", cell(frame, index, frame->total.group).text,
                    frame->columns.list[index].name);
    for (size_t index = 0; index < MIN_OF(frame->threads.count, THREADS_IN_LINE); index++) {
        const struct group *thread = frame->threads.list[index];
        if (group_weight(thread) > 0)
            must_append(&text, index ? ", " : "   busiest: ", "%s %s", thread->label,
                        cell(frame, CPU, thread).text);
    }
    char *safe = printable_copy(text);
    put_summary(out, frame);
    fprintf(out, "%s\n", safe);
    free(safe);
    free(text);
}

static void put_pane(FILE *out, const struct frame_of_threads *frame, size_t room)
{
    struct sheet_line lines[THREADS_IN_PANE];
    size_t count = MIN_OF(MIN_OF(frame->threads.count, THREADS_IN_PANE), room - PANE_HEADING_LINES);
    for (size_t index = 0; index < count; index++)
        lines[index] = (struct sheet_line){frame->threads.list[index]->first->text[COLUMN_NAME],
                                           frame->threads.list[index], false};
    struct figure heading = figure_format(
        "last %s", figure_time((double)growth(live.shown_until_ns, frame->end_ns)).text);
    bool marks = false;
    put_summary(out, frame);
    fputc('\n', out);
    sheet_print(&(struct sheet){heading.text, frame->total, frame->columns, lines, count, {0}}, out,
                &marks, &marks);
}

static void show(const struct frame_of_threads *frame)
{
    char *text;
    size_t room = live.in_a_pane ? live_pane_room() : 0;
    FILE *out = must_open_string(&text);
    if (!live.in_a_pane)
        put_line(out, frame);
    else if (room > PANE_HEADING_LINES)
        put_pane(out, frame, room);
    fclose(out);
    if (live.in_a_pane)
        live_pane_draw(text);
    else
        fputs(text, stderr);
    free(text);
}

void live_add(const struct row *interval)
{
    const struct timespan *span = interval->span;
    struct loaded_count counts[AMOUNT_FIRST_EVENT + EVENTS_MAX] = {
        [AMOUNT_WALL_NS] = {span->wall_ns, true, true},
        [AMOUNT_CPU_NS] = {span->usage.cpu_ns, span->usage.known & USAGE_CPU, true}};
    for (int i = 0; i < live.events->count; i++)
        counts[live.event_amounts[i]] = (struct loaded_count){
            span->cells[i].measured ? span->cells[i].value : 0, span->cells[i].measured, true};
    struct loaded_row row = {.scope = SCOPE_INTERVAL,
                             .number[COLUMN_PID] = (uint64_t)interval->process->pid,
                             .number[COLUMN_TID] = (uint64_t)interval->thread->tid,
                             .start_ns = span->start_ns,
                             .counted_pct = -1,
                             .notes = span->notes,
                             .amounts = &live.amounts,
                             .amount_count = live.amounts.count,
                             .counts = counts};
    struct figure id = figure_format("%lx-%lx", interval->process->id, interval->thread->serial);
    for (enum fixed_column column = 0; column < COLUMN_COUNT; column++)
        row.text[column] = "";
    row.text[COLUMN_THREAD_ID] = id.text;
    row.text[COLUMN_NAME] = interval->thread->name;
    row.text[COLUMN_PROGRAM] = interval->process->program;
    deltas_add(span->start_ns < live.due_ns ? &live.in_frame : &live.in_next_frame, &row);
}

static void add_thread(const struct loaded_row *row, void *threads)
{
    grouping_add(threads, row);
}

static void take_frame(uint64_t end_ns, double watts)
{
    struct grouping *threads = grouping_create(KEY_THREAD);
    live.in_frame.visit = add_thread;
    live.in_frame.context = threads;
    deltas_finish(&live.in_frame);
    live.in_frame = live.in_next_frame;
    live.in_next_frame = (struct deltas){0};

    struct group total = {0};
    struct frame_of_threads frame = {.end_ns = end_ns,
                                     .watts = watts,
                                     .threads = grouping_sorted(threads, false),
                                     .total = {&live.amounts, KEY_THREAD, &total, &total, false}};
    for (size_t index = 0; index < frame.threads.count; index++)
        group_add_group(&total, frame.threads.list[index]);
    if (total.rows) {
        frame.columns = columns_of(&live.all, &frame.total);
        if (outbox_is_clear())
            show(&frame);
        live.shown_until_ns = end_ns;
        columns_release(&frame.columns);
    }
    group_release(&total);
    grouping_destroy(threads);
}

void live_start(const struct event_set *events, const struct metric_request *metrics,
                uint64_t started_ns, uint64_t interval_ns, bool in_a_pane)
{
    live.events = events;
    amounts_init(&live.amounts);
    for (int i = 0; i < events->count; i++)
        live.event_amounts[i] = amounts_add(&live.amounts, events->events[i].name, IN_INTERVALS);
    live.all = columns_all(&live.amounts);
    columns_add_request(&live.all, &live.amounts, metrics);
    live.in_a_pane = in_a_pane;
    live.period_ns = (SHORTEST_FRAME_NS + interval_ns - 1) / interval_ns * interval_ns;
    live.started_ns = started_ns;
    live.shown_until_ns = started_ns;
    live.due_ns = tick_end_ns(clock_now_ns(), live.period_ns);
}

uint64_t live_tend(uint64_t now_ns, double watts)
{
    if (!live.events)
        return NEVER;
    if (now_ns < live.due_ns)
        return live.due_ns;
    uint64_t cpu_before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    take_frame(tick_start_ns(now_ns, live.period_ns), watts);
    uint64_t rest_ns = REST_PER_WORK * (sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
    live.due_ns = tick_end_ns(now_ns + MIN_OF(rest_ns, NS_PER_S), live.period_ns);
    return live.due_ns;
}

void live_step_aside(void)
{
    live_pane_close();
}
