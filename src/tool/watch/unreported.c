#include "tool/watch/unreported.h"

#include <stdlib.h>

#include "sys/syscall.h"
#include "tool/base/clock.h"

/* Less than this is what a process does on its way to an exec. */
#define LEAST_WORTH_A_ROW_NS NS_PER_MS

/* Above any that a shim gives. */
#define FIRST_SERIAL (UINT64_C(1) << 32)

struct last_look {
    UT_hash_handle hh; /* keyed by identity.tid */
    struct thread_identity identity;
    struct usage usage;
    uint64_t began_ns, looked_at_ns, peak_bytes;
    struct reported *earlier; /* its rows from before an exec or a sandbox, or NULL */
    bool has_row;
};

struct gone_process {
    struct gone_process *next; /* with the same pid, which namespaces and reuse can give */
    struct process_identity identity;
    struct last_look *threads;
    uint64_t born_ns, cpu_ns;
    bool was_killed;

    /* As its rows tell. */
    bool has_last_rows, is_sealed, has_changed_main_thread;
    uint64_t flushed_ns, reported_cpu_ns;
};

struct unreported {
    UT_hash_handle hh;
    struct gone_process *first;
};

void unreported_add(struct unreported **list, const struct member *member)
{
    struct gone_process *process = must_alloc(1, sizeof *process);
    struct unreported *namesakes = HASH_GET(*list, &member->identity.pid, sizeof(pid_t));
    /* Shims take the time of day afresh, which may have been put back since pcrun did. */
    uint64_t put_back_ns = growth(sys_clock_ns(CLOCK_REALTIME), clock_now_ns());
    *process = (struct gone_process){.next = namesakes->first,
                                     .identity = member->identity,
                                     .born_ns = member->born_ns - put_back_ns,
                                     .cpu_ns = member->cpu_ns,
                                     .was_killed = member->was_killed};
    namesakes->first = process;
    for (const struct watched *thread = member->threads; thread; thread = thread->hh.next) {
        struct last_look *look = must_alloc(1, sizeof *look);
        *look = (struct last_look){.identity = thread->identity,
                                   .usage = watched_last_usage(thread, thread->cpu_at_look_ns),
                                   .began_ns = thread->began_ns,
                                   .looked_at_ns = thread->looked_at_ns,
                                   .peak_bytes = thread->peak_bytes};
        look->identity.serial += FIRST_SERIAL;
        HASH_ADD_INT(process->threads, identity.tid, look);
    }
}

static bool end_is(const struct loaded_row *row, const char *choices)
{
    return list_has_match(choices, row->text[COLUMN_END]);
}

static void note_thread_row(struct gone_process *process, const struct loaded_row *row,
                            const struct timespan *span, const struct event_set *events)
{
    struct last_look *look;
    HASH_FIND_INT(process->threads, &(pid_t){(pid_t)row->number[COLUMN_TID]}, look);
    if (!look)
        return;
    look->has_row |=
        row->from_intervals || !end_is(row, "exec,seccomp") || row_end_ns(row) > look->looked_at_ns;
    if (!look->earlier)
        look->earlier = must_alloc(1, sizeof *look->earlier);
    reported_add(look->earlier, events, span);
    look->began_ns = MAX_OF(look->began_ns, row_end_ns(row));
}

/* A shim writes rows for all threads at once, with one for the time that they leave out. */
static void note_process_row(struct gone_process *process, const struct loaded_row *row)
{
    const char *id = after_prefix(row->text[COLUMN_PROCESS_ID], "p");
    process->reported_cpu_ns += row_amount(row, AMOUNT_CPU_NS).value;
    if (row->notes & NOTE_OUTSIDE)
        return;
    process->has_last_rows |= end_is(row, "exit,signal,daemon") && !(row->notes & NOTE_LAST_SEEN);
    if (end_is(row, "exec,seccomp"))
        process->flushed_ns = MAX_OF(process->flushed_ns, row_end_ns(row));
    process->is_sealed |= end_is(row, "seccomp");
    process->has_changed_main_thread |= end_is(row, "exec") && row->scope == SCOPE_THREAD &&
                                        row->number[COLUMN_TID] != row->number[COLUMN_PID];
    if (id && !end_is(row, "exec") && strcmp(row_program(row), process->identity.program) == 0)
        scan_unsigned(&id, 16, &process->identity.id);
}

/* The pid alone does not tell: a browser has a process 1 in each of its namespaces. So the row must
 * begin after the process did, and before it entered a sandbox. */
static bool may_be_own(const struct gone_process *process, const struct loaded_row *row)
{
    return row->start_ns + NS_PER_MS >= process->born_ns &&
           (!process->is_sealed || row->start_ns < process->flushed_ns);
}

struct settling {
    const struct watch *watch;
    struct unreported *list;
    struct reported total;
};

/* Rows from other hosts count too, since a container in the tree has a name of its own. A
 * launcher's remote ranks can so hide local work, but nothing is counted twice. */
static void note_row(const struct loaded_row *row, const struct timespan *span, void *context)
{
    struct settling *settling = context;
    const struct event_set *events = settling->watch->events;
    reported_add(&settling->total, events, span);
    settling->watch->keep_up();
    struct unreported *namesakes;
    HASH_FIND_INT(settling->list, &(pid_t){(pid_t)row->number[COLUMN_PID]}, namesakes);
    if (!namesakes || row_is_remainder(row))
        return;
    for (struct gone_process *process = namesakes->first; process; process = process->next) {
        if (process->has_last_rows || !may_be_own(process, row))
            continue;
        note_process_row(process, row);
        note_thread_row(process, row, span, events);
    }
}

static bool lacks_row(const struct gone_process *process, const struct last_look *look)
{
    return !process->has_last_rows && !look->has_row &&
           (look->earlier || look->began_ns >= process->flushed_ns);
}

static uint64_t lacking_cpu_ns(const struct gone_process *process, const struct last_look *look)
{
    if (!lacks_row(process, look))
        return 0;
    return growth(look->earlier ? look->earlier->usage.cpu_ns : 0, look->usage.cpu_ns);
}

static void write_row(struct settling *settling, const struct gone_process *process,
                      const struct last_look *look)
{
    const struct watch *watch = settling->watch;
    struct reported none = {0}, *earlier = look->earlier ? look->earlier : &none;
    struct cell cells[EVENTS_MAX] = {0};
    uint64_t start_ns = MAX_OF(look->began_ns, watch->files->not_before_ns);
    struct timespan span = {.start_ns = start_ns,
                            .wall_ns = growth(start_ns, look->looked_at_ns),
                            .usage = look->usage,
                            .notes = NOTE_LAST_SEEN,
                            .cells = cells};
    if (!watch->settings->paused && !(earlier->notes & NOTE_PAUSED))
        cells_from_usage(&span, watch->events);
    for (int i = 0; i < watch->events->count; i++)
        if (watch->events->events[i].fault)
            span.notes |= note_of_fault(watch->events->events[i].fault);
    span_take_off(&span, watch->events, earlier);
    span.wall_ns = MAX_OF(span.wall_ns, span.usage.cpu_ns);
    writer_add_interval(watch->writer, &process->identity, &look->identity, &span);
    span.memory_bytes = look->peak_bytes;
    writer_add(watch->writer, &(struct row){.scope = SCOPE_THREAD,
                                            .process = &process->identity,
                                            .thread = &look->identity,
                                            .span = &span,
                                            .end = process->was_killed ? END_SIGNAL : END_UNKNOWN});
    reported_add(&settling->total, watch->events, &span);
}

static void write_rows(struct settling *settling, const struct gone_process *process)
{
    uint64_t lacking_ns = 0;
    for (const struct last_look *look = process->threads; look; look = look->hh.next)
        lacking_ns += lacking_cpu_ns(process, look);
    if (lacking_ns < LEAST_WORTH_A_ROW_NS && !process->was_killed)
        return;
    /* After an exec from another thread, the main one has that thread's times. */
    bool is_too_much =
        process->has_changed_main_thread &&
        process->reported_cpu_ns + lacking_ns > process->cpu_ns + LEAST_WORTH_A_ROW_NS;
    for (const struct last_look *look = process->threads; look; look = look->hh.next)
        if (lacks_row(process, look) &&
            !(is_too_much && look->identity.tid == process->identity.pid))
            write_row(settling, process, look);
}

static void free_process(struct gone_process *process)
{
    for (struct last_look *look = process->threads; look; look = look->hh.next)
        free(look->earlier);
    HASH_FREE_ALL(process->threads);
    free(process);
}

struct reported unreported_settle(struct unreported **list, const struct watch *watch, bool is_last)
{
    struct settling settling = {.watch = watch, .list = *list};
    writer_flush(watch->writer);
    bool is_read = spans_in_files(watch->files, watch->events, is_last, note_row, &settling);
    for (struct unreported *namesakes = *list; namesakes; namesakes = namesakes->hh.next) {
        while (namesakes->first) {
            struct gone_process *process = namesakes->first;
            namesakes->first = process->next;
            if (is_read)
                write_rows(&settling, process);
            free_process(process);
        }
    }
    HASH_FREE_ALL(*list);
    writer_flush(watch->writer);
    return settling.total;
}
