#include "shim/core/threads.h"

#include <limits.h>
#include <sys/prctl.h>

#include "shim/core/collector.h"
#include "shim/core/entry.h"
#include "shim/core/flush.h"
#include "shim/core/ticker.h"
#include "sys/syscall.h"

#ifndef END_ROUND
#define END_ROUND PTHREAD_DESTRUCTOR_ITERATIONS
#endif

THREAD_LOCAL struct thread *current_thread;
static THREAD_LOCAL bool current_has_ended;
struct thread *live_threads;
static uint64_t last_serial;
static unsigned most_live;
static pthread_key_t end_key;

/* The descriptors of the thread that ended last. Whoever joins it would wait while it closed them;
 * the next creator can do that while its new thread is waking up. */
struct leftovers {
    int count;
    struct kept_fd fds[8];
};
static struct leftovers leftovers;

static void close_or_leave(struct counters *counters)
{
    if (leftovers.count || counters->open_count > (int)COUNT_OF(leftovers.fds)) {
        counters_close(counters);
        return;
    }
    for (; leftovers.count < counters->open_count; leftovers.count++)
        leftovers.fds[leftovers.count] = counters->open[leftovers.count].fd;
}

static struct thread *allocate(int holders)
{
    size_t states = collector_index(__stop_pcshim_collectors);
    size_t size = sizeof(struct thread) + states * sizeof(void *) + tally_size(&shim.events) +
                  counters_size(&shim.events);
    struct thread *thread = arena_alloc(&shim.arena, size);
    if (!thread)
        return NULL;
    thread->size = size;
    thread->tally = (struct tally *)(thread->collector_states + states);
    thread->counters = (struct counters *)((char *)thread->tally + tally_size(&shim.events));
    thread->holders = holders;
    thread->process_id = shim.process.id;
    thread->identity.serial = ++last_serial;
    return thread;
}

static void release(struct thread *thread)
{
    if (--thread->holders == 0)
        arena_free(&shim.arena, thread, thread->size);
}

static void set_text(char *field, size_t size, const char *value)
{
    struct text text = text_over(field, size);
    text_put(&text, value);
}

static void open_counters(struct thread *thread, bool is_first)
{
    struct counters_target target = {.tid = thread->identity.tid, .paused = shim.paused};
    target.just_began = thread->routine != NULL;
    struct counters *counters = thread->counters;
    kept_band_put_off_lifts(HASH_COUNT(live_threads) <= most_live);
    most_live = MAX_OF(most_live, HASH_COUNT(live_threads));
    if (is_first)
        counters_open_first(counters, &shim.events, target);
    else
        counters_open(counters, &shim.events, target);
    kept_band_lift(&counters->open->fd, (size_t)counters->open_count, sizeof *counters->open);
    thread->identity.user_only = counters->user_only;
}

static bool add_to_table(struct thread *thread, uint64_t start_ns, const struct usage *before)
{
    tally_start(thread->tally, &shim.events, start_ns, before, shim.paused);
    HASH_ADD(hh, live_threads, identity.serial, sizeof thread->identity.serial, thread);
    thread->in_table = thread->hh.tbl != NULL;
    return thread->in_table;
}

static void start_counting(struct thread *thread, pid_t tid, const struct usage *before)
{
    thread->identity.tid = tid;
    if (add_to_table(thread, thread->created_ns, before)) {
        open_counters(thread, false);
        COLLECTORS_CALL(thread_start, thread);
    }
    __atomic_store_n(&thread->registered, true, __ATOMIC_RELEASE);
}

struct thread *thread_prepare(void *routine, void *argument)
{
    if (!shim_enter())
        return NULL;
    char entry[ENTRY_SIZE];
    struct entry_place place = entry_describe(entry, routine);
    if (!shim_lock())
        return NULL;
    kept_band_grow();
    struct thread *thread = allocate(2);
    if (thread) {
        thread->created_ns = shim_now_ns();
        thread->routine = routine;
        thread->argument = argument;
        thread->known_entry = entry_remember(entry, place);
        set_text(thread->identity.entry, ENTRY_SIZE, entry);
        set_text(thread->identity.name, THREAD_NAME_SIZE,
                 current_thread ? current_thread->identity.name : shim.process.program);
    }
    shim_unlock();
    return thread;
}

/* The kernel's clock ids encode the tid, which glibc gives out in no other way. */
static pid_t tid_of(pthread_t handle)
{
    clockid_t clock;
    return pthread_getcpuclockid(handle, &clock) == 0 ? ~(clock >> 3) : 0;
}

/* Opening a counter takes the lowest free descriptor for a moment. So it must be over before
 * either thread returns to the host's code: whichever comes first opens, and the other waits for
 * the lock. That is usually the creator, while the new thread is still waking up. */
void thread_created(struct thread *thread, const pthread_t *handle)
{
    if (!shim_lock())
        return;
    if (thread->process_id == shim.process.id) {
        pid_t tid = handle && !thread->registered ? tid_of(*handle) : 0;
        if (tid)
            start_counting(thread, tid, &(struct usage){0});
        if (!handle)
            release(thread);
        release(thread);
    }
    struct leftovers taken = leftovers;
    leftovers.count = 0;
    shim_unlock();
    while (taken.count > 0)
        kept_fd_close(&taken.fds[--taken.count]);
    ticker_start();
}

void threads_bind_current(struct thread *thread)
{
    current_thread = thread;
    pthread_setspecific(end_key, thread);
}

void thread_began(struct thread *thread)
{
    if (!__atomic_load_n(&thread->registered, __ATOMIC_ACQUIRE)) {
        if (!shim_lock())
            return;
        if (!thread->registered)
            start_counting(thread, sys_gettid(), &(struct usage){0});
        shim_unlock();
    }
    threads_bind_current(thread);
}

void thread_will_end(enum row_end end)
{
    if (current_thread)
        current_thread->end = end;
}

static void end_current(void *value)
{
    /* Asking for more rounds puts this after the host's own destructors. */
    if (current_thread && ++current_thread->destructor_rounds < END_ROUND &&
        pthread_setspecific(end_key, value) == 0)
        return;
    if (!shim_enter() || !current_thread || !shim_lock())
        return;
    struct thread *thread = current_thread;
    if (thread->in_table) {
        flush_ended_thread(thread);
        COLLECTORS_CALL(thread_end, thread);
        close_or_leave(thread->counters);
        HASH_DELETE(hh, live_threads, thread);
    }
    current_thread = NULL;
    current_has_ended = true;
    release(thread);
    bool was_last = live_threads == NULL;
    shim_unlock();
    if (was_last)
        ticker_stop();
}

bool threads_prepare_key(void)
{
    return pthread_key_create(&end_key, end_current) == 0;
}

static void read_own_name(struct thread *thread)
{
    sys_call(SYS_prctl, PR_GET_NAME, thread->identity.name);
}

struct thread *threads_open_main(enum main_start how, const struct usage *before)
{
    live_threads = NULL;
    last_serial = most_live = 0;
    leftovers.count = 0;
    struct thread *thread = allocate(1);
    if (!thread)
        return NULL;
    thread->identity.tid = shim.process.pid;
    thread->registered = true;
    set_text(thread->identity.entry, ENTRY_SIZE, "main");
    read_own_name(thread);
    if (!add_to_table(thread, shim.started_ns, before))
        return NULL;
    if (how == MAIN_NOTICED_LATE) {
        thread->notes = NOTE_LATE_START;
        for (int i = 0; i < shim.events.count; i++) {
            enum event_fault fault = shim.events.events[i].fault;
            thread->counters->faults[i] = (uint8_t)(fault ? fault : FAULT_DESCRIPTOR_LOST);
        }
    } else {
        open_counters(thread, how == MAIN_AFTER_EXEC && !shim.perf_forbidden);
    }
    return thread;
}

/* For the calling thread. NULL if memory has run out. */
static struct thread *count_late_thread(pid_t tid)
{
    struct thread *thread = allocate(1);
    if (!thread)
        return NULL;
    struct usage before;
    usage_of_self(&before, USAGE_USUAL | events_usage_parts(&shim.events));
    thread->created_ns = shim_now_ns();
    thread->notes = NOTE_LATE_START;
    thread->end = END_RETURN;
    set_text(thread->identity.entry, ENTRY_SIZE, "(unknown)");
    read_own_name(thread);
    start_counting(thread, tid, &before);
    return thread;
}

struct thread *thread_adopt_current(void)
{
    if (!shim_enter() || current_has_ended)
        return NULL;
    if (current_thread)
        return current_thread->in_table ? current_thread : NULL;
    if (!shim_owns_process() || !shim_lock())
        return NULL;
    pid_t tid = sys_gettid();
    struct thread *adopted = NULL;
    FOR_EACH_THREAD(thread)
        if (thread->identity.tid == tid)
            adopted = thread;
    if (!adopted)
        adopted = count_late_thread(tid);
    shim_unlock();
    if (adopted)
        threads_bind_current(adopted);
    return adopted && adopted->in_table ? adopted : NULL;
}

static struct thread *newest_with_tid(pid_t tid)
{
    if (!live_threads)
        return NULL;
    UT_hash_table *table = live_threads->hh.tbl;
    struct thread *thread = ELMT_FROM_HH(table, table->tail);
    while (thread && thread->identity.tid != tid)
        thread = thread->hh.prev;
    return thread;
}

void thread_renamed(const pthread_t *handle, const char *name)
{
    char copy[THREAD_NAME_SIZE];
    TEXT_PRINT(copy, "%.*s", THREAD_NAME_SIZE - 1, name);
    if (!shim_owns_process() || !shim_lock())
        return;
    bool is_own = !handle || pthread_equal(*handle, pthread_self());
    struct thread *thread = is_own ? current_thread : newest_with_tid(tid_of(*handle));
    if (thread)
        set_text(thread->identity.name, THREAD_NAME_SIZE, copy);
    shim_unlock();
}

void threads_set_paused(bool paused)
{
    if (!shim_enter() || !shim_owns_process() || !shim_lock())
        return;
    if (shim.paused != paused) {
        shim.paused = paused;
        FOR_EACH_THREAD(thread) {
            COLLECTORS_CALL(before_tally, thread);
            struct usage now = {0};
            unsigned needed = tally_usage_needed(&shim.events, thread->counters->faults);
            if (needed != USAGE_CPU)
                thread_read_usage(thread, &now, needed);
            tally_set_paused(thread->tally, &shim.events, &now, paused);
            counters_set_paused(thread->counters, paused);
        }
        COLLECTORS_CALL(set_paused, paused);
    }
    shim_unlock();
}

void threads_keep_paused(void)
{
    if (!shim_owns_process() || !shim_lock())
        return;
    if (shim.paused) {
        FOR_EACH_THREAD(thread) {
            counters_set_paused(thread->counters, false);
            counters_set_paused(thread->counters, true);
        }
        COLLECTORS_CALL(set_paused, true);
    }
    shim_unlock();
}
