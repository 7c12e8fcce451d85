/* collector.h: how a feature that records more than the main report joins the core.
 *
 * Every callback is optional. Each runs under the lock, perhaps in a signal handler on a small
 * stack, and perhaps on another thread than the one that it is about. */
#pragma once

#include "shim/core/threads.h"

struct collector {
    /* Once after exec, with the main report open and before any thread_start. Returns whether the
     * settings turn it on; if not, it gets no other call. It alone runs without the lock, while
     * the shim is still closed to other threads, and so may load a library. */
    bool (*start)(void);

    /* In a forked child, before thread_start for its one thread. The parent may have been in
     * mid-change, so forget its state without walking it. Kept perf events are closed and perf
     * mappings are gone; kept files are still open, and shared with the parent. */
    void (*forked)(void);

    /* The thread's counters are open, and it has yet to run any of the host's code. */
    void (*thread_start)(struct thread *thread);

    /* The core is about to change the thread's tally, for a row or a pause. */
    void (*before_tally)(struct thread *thread);

    /* The thread's delta since its last span: from thread_take_span, and before each row. */
    void (*span)(struct thread *thread, const struct timespan *span);

    /* The thread's row is being taken. It lives on if the end is an exec that then fails. */
    void (*thread_row)(struct thread *thread, enum row_end end);

    /* After its last row, on the thread itself. Not called for threads that outlive the process. */
    void (*thread_end)(struct thread *thread);

    /* Having this gives the process a ticker thread, on which it is called, also before it is due.
     * Returns when it is next due, on the clock of shim_now_ns. Rows are written out after it. */
    uint64_t (*tick)(uint64_t now_ns);

    void (*set_paused)(bool paused);

    /* Every way out, after thread_row for each live thread. Can come many times: write deltas. */
    void (*flush)(enum row_end end);

    /* That way out was an exec or daemon, and has failed. */
    void (*stayed)(void);
};

DECLARE_TABLE(const struct collector, pcshim_collectors);

/* COLLECTOR(name) = {.start = ...}; a file may declare it earlier to use it in thread_state. */
#define COLLECTOR(name) static const struct collector name TABLE_ENTRY(pcshim_collectors)

/* One bit for each collector whose start returned true. */
extern unsigned collectors_on;

static inline unsigned collector_index(const struct collector *collector)
{
    return (unsigned)(collector - __start_pcshim_collectors);
}

/* A pointer that each collector may keep in each thread. It starts as NULL. */
static inline void **thread_state(struct thread *thread, const struct collector *collector)
{
    return &thread->collector_states[collector_index(collector)];
}

#define FOR_EACH_COLLECTOR(collector, callback)     \
    FOR_EACH_IN_TABLE(collector, pcshim_collectors) \
        if (collectors_on & 1U << collector_index(collector) && collector->callback)

#define COLLECTORS_CALL(callback, ...)          \
    do {                                        \
        FOR_EACH_COLLECTOR(collector, callback) \
            collector->callback(__VA_ARGS__);   \
    } while (0)
