/* live.c: the busiest threads on stderr, while a run with intervals goes on. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/path.h"
#include "format/tick.h"
#include "sys/file.h"
#include "sys/syscall.h"
#include "tool/run/appender.h"
#include "tool/run/clock.h"
#include "tool/run/energy.h"
#include "tool/run/live_pane.h"
#include "tool/run/live_tail.h"
#include "tool/table/figure.h"
#include "tool/table/grid.h"

#define SHORTEST_FRAME_NS (100 * NS_PER_MS)
#define GRACE_NS (30 * NS_PER_MS) /* for the tickers to write the tick that is over */

enum {
    THREADS_IN_PANE = 8,
    THREADS_IN_LINE = 4,
    PANE_HEADING_LINES = 2,
    REST_PER_WORK = 10, /* with very many rows, frames come less often */
};

enum { NAME, TID, CPU, FIRST_EVENT };

static enum { VIEW_NONE, VIEW_PANE, VIEW_LINES } view;
static uint64_t period_ns, shown_until_ns, due_ns;

static struct figure cpu_share(const struct activity *activity, const struct live_frame *frame)
{
    /* A late tick makes a row longer than the frame. */
    uint64_t length_ns = MAX_OF(frame->length_ns, activity->wall_ns);
    return figure_percent((double)activity->cpu_ns / (double)MAX_OF(length_ns, 1));
}

static bool has_count(const struct activity *activity, int event)
{
    return !(activity->unmeasured >> event & 1);
}

static void put_summary(FILE *out, const struct live_frame *frame)
{
    fprintf(out, "%s: %.1f s   %s CPU   %zu thread%s", command_prefix,
            (double)frame->end_ns / (double)NS_PER_S, cpu_share(frame->total, frame).text,
            frame->count, frame->count == 1 ? "" : "s");
    if (energy_recent_watts() >= 0)
        fprintf(out, "   %.1f W (whole machine's packages)", energy_recent_watts());
}

static void put_line(FILE *out, const struct run *run, const struct live_frame *frame)
{
    put_summary(out, frame);
    for (int i = 0; i < run->events->count; i++) {
        char *name = text_fitted(run->events->events[i].name, SIZE_MAX);
        if (has_count(frame->total, i))
            fprintf(out, "   %s %s", figure_count((double)frame->total->counts[i]).text, name);
        free(name);
    }
    for (size_t i = 0; i < MIN_OF(frame->count, THREADS_IN_LINE); i++) {
        const struct activity *thread = frame->threads[i];
        char *name = text_fitted(thread->name, SIZE_MAX);
        if (thread->cpu_ns)
            fprintf(out, "%s%s [%lu] %s", i ? ", " : "   busiest: ", name, thread->tid,
                    cpu_share(thread, frame).text);
        free(name);
    }
    fputc('\n', out);
}

static void put_pane(FILE *out, const struct run *run, const struct live_frame *frame, size_t room)
{
    size_t shown = MIN_OF(MIN_OF(frame->count, THREADS_IN_PANE), room - PANE_HEADING_LINES);
    struct grid grid = grid_create(1 + shown, FIRST_EVENT + (size_t)run->events->count);
    grid_set(&grid, 0, NAME,
             figure_format("last %s", figure_time((double)frame->length_ns).text).text);
    grid_set(&grid, 0, TID, "tid");
    grid_set(&grid, 0, CPU, "CPU");
    for (size_t line = 1; line <= shown; line++) {
        const struct activity *thread = frame->threads[line - 1];
        grid_set(&grid, line, NAME, thread->name);
        grid_set(&grid, line, TID, figure_exact(thread->tid).text);
        grid_set(&grid, line, CPU, cpu_share(thread, frame).text);
    }
    for (int i = 0; i < run->events->count; i++) {
        size_t column = FIRST_EVENT + (size_t)i;
        grid_set(&grid, 0, column, run->events->events[i].name);
        for (size_t line = 1; line <= shown; line++)
            if (has_count(frame->threads[line - 1], i))
                grid_set(&grid, line, column,
                         figure_count((double)frame->threads[line - 1]->counts[i]).text);
        grid_drop_unless_fits(&grid, column);
    }
    put_summary(out, frame);
    fputc('\n', out);
    grid_print(&grid, out);
    grid_destroy(&grid);
}

static void show(const struct run *run, const struct live_frame *frame)
{
    char *text = NULL;
    size_t size = 0, room = view == VIEW_PANE ? live_pane_room() : 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return;
    if (view == VIEW_LINES)
        put_line(out, run, frame);
    else if (room > PANE_HEADING_LINES)
        put_pane(out, run, frame, room);
    fclose(out);
    if (view == VIEW_LINES)
        file_write_all(STDERR_FILENO, text, size);
    else
        live_pane_draw(text);
    free(text);
}

/* Lines would spoil a report that a script reads from stderr. */
static bool stderr_is_for_a_script(const struct run *run)
{
    return (run->format && strcmp(run->format, "table") != 0) ||
           (run->copy_to && strcmp(run->copy_to, OUTPUT_TO_STDERR) == 0);
}

static void starting(struct run *run)
{
    uint64_t interval_ns = run->settings.interval_ns;
    if (interval_ns && run->report_is_temporary) { /* so that any user in the tree can write it */
        struct appender intervals = {.run = run, .scope = SCOPE_INTERVAL};
        appender_open(&intervals);
        appender_close(&intervals);
    }
    if (!interval_ns || run->settings.log == LOG_QUIET || run->process.placement.rank > 0)
        return;
    /* A launcher's terminal is only a pipe to the real one. */
    bool on_terminal = live_pane_is_possible() && !run->process.placement.launched;
    view = on_terminal ? VIEW_PANE : stderr_is_for_a_script(run) ? VIEW_NONE : VIEW_LINES;
    period_ns = (SHORTEST_FRAME_NS + interval_ns - 1) / interval_ns * interval_ns;
    shown_until_ns = run->started_unix_ns;
    due_ns = tick_end_ns(clock_now_ns(), period_ns) + GRACE_NS;
    live_tail_start(run);
}

static uint64_t poll(struct run *run)
{
    if (view == VIEW_NONE)
        return 0;
    uint64_t now_ns = clock_now_ns();
    if (now_ns < due_ns)
        return clock_delay_until(due_ns);
    uint64_t end_ns = tick_start_ns(now_ns, period_ns);
    struct live_frame frame = {.end_ns = growth(run->started_unix_ns, end_ns),
                               .length_ns = growth(shown_until_ns, end_ns)};
    uint64_t cpu_before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    live_tail_take(run, tick_at(end_ns, run->settings.interval_ns), &frame);
    uint64_t work_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    if (frame.count) {
        show(run, &frame);
        shown_until_ns = end_ns;
    }
    live_frame_free(&frame);
    due_ns = tick_end_ns(now_ns + MIN_OF(REST_PER_WORK * work_ns, NS_PER_S), period_ns) + GRACE_NS;
    return clock_delay_until(due_ns);
}

static void step_aside(struct run *run)
{
    (void)run;
    live_pane_close();
}

RUN_FEATURE(live) = {
    .starting = starting, .poll = poll, .stopping = step_aside, .ended = step_aside};
