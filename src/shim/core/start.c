/* start.c: brings the shim up, after exec and after fork. */
#include <elf.h>
#include <sys/auxv.h>

#include "format/handover.h"
#include "perf/forbidden.h"
#include "shim/core/collector.h"
#include "shim/core/departure.h"
#include "shim/core/fatal_signals.h"
#include "shim/core/flush.h"
#include "shim/core/link.h"
#include "shim/core/log.h"
#include "shim/core/next.h"
#include "shim/core/output.h"
#include "shim/core/signal_stacks.h"
#include "shim/core/ticker.h"
#include "shim/core/title.h"
#include "sys/clock.h"
#include "sys/elf_note.h"
#include "sys/seccomp.h"
#include "sys/syscall.h"

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

/* More CPU time than this before the shim's start is no loader's: it is an earlier program's in the
 * same process, or a library's set-up. No counter saw it, so it is left to the unattributed row. */
#define LONGEST_LOAD_NS (50 * NS_PER_MS)

/* Weak, so that a program of another libc still loads; there the hooks only pass calls on. */
extern int on_exit(void (*)(int, void *), void *) __attribute__((weak));
extern int __cxa_at_quick_exit(void (*)(void), void *) __attribute__((weak));
extern int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *)
    __attribute__((weak));

unsigned collectors_on;
static THREAD_LOCAL bool is_starter;
static bool *fork_flag;
LARGE_STATIC char first_memory[64 * 1024];

static void on_normal_exit(int status, void *unused)
{
    (void)status, (void)unused;
    depart_by_exit();
}

/* Hosts clear or overwrite their environment, so the strings are copied. */
static bool read_settings(const char *values[SETTING_COUNT])
{
    settings_collect(values);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (!values[setting] || setting == SETTING_PLAN)
            continue;
        values[setting] = arena_copy_string(&shim.arena, values[setting]);
        if (!values[setting])
            return false;
    }
    char storage[160];
    struct text error = TEXT_OVER(storage);
    enum setting bad = settings_parse(&shim.settings, values, &error);
    if (bad != SETTING_COUNT)
        log_warn("%s is ignored: %s", setting_variable(bad), error.data);
    return true;
}

static enum phase give_up(void)
{
    log_warn("cannot start: out of memory. The program goes on uncounted");
    return PHASE_OFF;
}

static bool is_selected(void)
{
    if (only_list_matches(shim.settings.only, shim.process.program))
        return true;
    const char *executed = (const char *)getauxval(AT_EXECFN); /* a script's own name */
    return executed && only_list_matches(shim.settings.only, base_name(executed));
}

/* It would end without libc, and so without rows. The watcher counts it instead. */
static bool is_go_program(void)
{
    const char *start = (const char *)(getauxval(AT_PHDR) & -(unsigned long)ELF_START_SIZE);
    return start && elf_is_go_program(start, ELF_START_SIZE);
}

/* Returns whether pcrun resolved the events, and so has explained them too. */
static bool resolve_events(struct text *error)
{
    const struct settings *settings = &shim.settings;
    shim.layout = (struct layout){.events = &shim.events, .raw = settings->raw};
    if (settings->plan &&
        events_read_plan(&shim.events, settings->events, settings->sysfs, settings->plan))
        return true;
    events_parse(&shim.events, settings->events, settings->sysfs, column_name_is_taken, error);
    return false;
}

/* One line at most. A default event that the machine lacks is worth none: the notes tell. */
static void explain_events(struct text *message)
{
    for (int i = 0; i < shim.events.count && message->length == 0; i++) {
        const struct event *event = &shim.events.events[i];
        if (event->fault == FAULT_NONE ||
            (shim.events.is_default && (event->hardware || event->fault == FAULT_UNSUPPORTED)))
            continue;
        text_format(message, "cannot count %s: ", shim.events.is_default ? "events" : event->name);
        if (shim.perf_forbidden)
            text_put(message, PERF_FORBIDDEN_CAUSE);
        else
            counters_explain(event, event->fault, shim.settings.sysfs, message);
    }
    if (message->length)
        log_warn("%s", message->data);
}

static void describe_events(struct text *line)
{
    for (int i = 0; i < shim.events.count; i++) {
        text_cut(line, 0);
        event_describe(&shim.events.events[i], line);
        log_debug("%s", line->data);
    }
}

/* The main thread ran and waited before the shim came. Its row includes that, and so its span must.
 * Returns the usage that is not the row's. */
static struct usage start_clock_and_identity(struct usage before, uint64_t longest_load_ns)
{
    pid_t pid = sys_getpid();
    struct usage now;
    usage_of_sibling(&now, pid, USAGE_CPU | events_usage_parts(&shim.events));
    struct usage loading = usage_since(&before, &now);
    if (loading.cpu_ns > longest_load_ns) {
        usage_of_sibling(&before, pid, USAGE_USUAL);
        loading = (struct usage){0};
    }
    before.read_bytes = now.read_bytes; /* like the counters, these start with the shim */
    before.write_bytes = now.write_bytes;
    before.disk_read_bytes = now.disk_read_bytes;
    before.disk_write_bytes = now.disk_write_bytes;
    /* The clock comes after the usage, so that the span never starts before the process did. */
    uint64_t now_ns = sys_clock_ns(CLOCK_REALTIME);
    shim.monotonic_to_unix_ns = now_ns - steady_ns();
    shim.started_ns = now_ns - loading.cpu_ns - loading.runqueue_ns;
    identity_set_process(&shim.process, pid, (pid_t)sys_call(SYS_getppid), now_ns);
    return before;
}

static bool watch_for_forks(void)
{
    fork_flag = sys_map_pages(1);
    if (!fork_flag)
        return false;
    sys_call(SYS_madvise, fork_flag, 1, MADV_WIPEONFORK); /* Linux 4.14 */
    *fork_flag = true;
    shim.same_process = fork_flag;
    /* No prepare handler: taking our lock there could deadlock with the host's own locks. */
    return __register_atfork(NULL, NULL, shim_forked, NULL) == 0;
}

static enum phase start(char **argv)
{
    struct handover handover;
    if (handover_take(&handover) && handover.sealed)
        return PHASE_SEALED;
    if (!on_exit || !__register_atfork || getauxval(AT_SECURE))
        return PHASE_OFF;
    shim.peak_at_start = memory_peak_with_forebears();
    shim.arena = (struct arena){.next = first_memory, .end = first_memory + sizeof first_memory};
    log_start();
    const char *values[SETTING_COUNT];
    if (!read_settings(values))
        return give_up();
    if (argv) {
        identity_set_command(&shim.process, argv);
        title_start(argv);
    } else {
        identity_read_command(&shim.process, 0);
    }
    if (!is_selected())
        return PHASE_EXCLUDED;

    char storage[400];
    struct text message = TEXT_OVER(storage);
    identity_set_place(&shim.process, shim.settings.run);
    kept_band_start();
    link_start(values);
    if (shim.duties & DUTY_ROWS && is_go_program()) {
        link_close();
        return PHASE_OFF;
    }
    if (link_take_over()) { /* all so far is in the watcher's rows, or else in the remainder */
        usage_of_self(&handover.thread, USAGE_USUAL);
        usage_of_process(&handover.process);
    }
    shim.reported = handover.process;
    shim.paused = shim.settings.paused;
    bool planned = resolve_events(&message);
    struct usage before = start_clock_and_identity(handover.thread, LONGEST_LOAD_NS);
    if (seccomp_kills_perf_open()) {
        shim_forbid_perf();
        shim.seats_forbidden = seccomp_kills_for_any(seat_calls, COUNT_OF(seat_calls));
    }
    /* Registered before the loader's own handler, this one runs after every destructor. */
    if (!flush_prepare() || !threads_prepare_key() || !watch_for_forks() ||
        on_exit(on_normal_exit, NULL) != 0)
        return give_up();
    __cxa_at_quick_exit(depart_by_exit, NULL);
    output_start();

    struct thread *main_thread = threads_open_main(MAIN_AFTER_EXEC, &before);
    if (!planned && output_is_first())
        explain_events(&message);
    if (!planned && shim.settings.log == LOG_DEBUG)
        describe_events(&message);
    FOR_EACH_IN_TABLE(collector, pcshim_collectors)
        if (collector->start && collector->start())
            collectors_on |= 1U << collector_index(collector);
    if (main_thread)
        COLLECTORS_CALL(thread_start, main_thread);
    if (main_thread && sys_gettid() == shim.process.pid)
        threads_bind_current(main_thread);
    return PHASE_COUNTING;
}

/* Other libraries' constructors run before ours and may start threads, so any hook can be first. */
static void start_once(char **argv)
{
    enum phase expected = PHASE_UNSTARTED;
    if (!__atomic_compare_exchange_n(&shim.phase, &expected, PHASE_STARTING, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
        return;
    int saved_errno = errno;
    is_starter = true;
    next_resolve_early();
    enum phase phase = start(argv);
    __atomic_store_n(&shim.phase, phase, __ATOMIC_RELEASE);
    if (phase == PHASE_COUNTING)
        fatal_signals_watch();
    errno = saved_errno;
}

static void restart(void *context)
{
    enum main_start how = *(enum main_start *)context;
    uint64_t mask = signals_block_all();
    *fork_flag = true;
    if (shim.lock.state) /* another thread was in mid-change */
        shim.arena = (struct arena){0};
    shim.lock = (struct lock){0};
    shim.reported = (struct usage){0};
    shim.peak_at_start = 0;
    departure_forget();
    struct usage before = start_clock_and_identity((struct usage){0}, UINT64_MAX);
    ticker_forget();
    /* A child of raw clone may share the descriptor table, and closing would rob the parent. */
    if (how == MAIN_AFTER_FORK)
        kept_band_drop_events();
    output_forked();
    link_forked();
    COLLECTORS_CALL(forked);

    current_thread = NULL;
    struct thread *main_thread = threads_open_main(how, &before);
    if (main_thread && sys_gettid() == shim.process.pid)
        threads_bind_current(main_thread);
    if (main_thread)
        COLLECTORS_CALL(thread_start, main_thread);
    fatal_signals_watch();
    signals_restore(mask);
}

/* Crash reporters fork in their handlers. */
static void restart_in_child(enum main_start how)
{
    run_with_room(restart, &how);
}

void shim_forked(void)
{
    if (shim_phase() == PHASE_COUNTING && (!*fork_flag || sys_getpid() != shim.process.pid))
        restart_in_child(MAIN_AFTER_FORK);
}

static bool is_counting(void)
{
    if (shim_phase() != PHASE_COUNTING)
        return false;
    if (!*shim.same_process)
        restart_in_child(MAIN_NOTICED_LATE);
    return true;
}

bool shim_enter(void)
{
    if (shim_phase() == PHASE_UNSTARTED)
        start_once(NULL);
    /* The wait is bounded: the starter may be waiting for this thread, inside the host's malloc. */
    for (int tries = 0; shim_phase() == PHASE_STARTING && !is_starter && tries < 100; tries++)
        sys_sleep_ns(NS_PER_MS);
    return is_counting();
}

bool shim_owns_process(void)
{
    return is_counting() && sys_getpid() == shim.process.pid;
}

/* glibc passes main's arguments to a constructor. */
__attribute__((constructor)) static void load(int argc, char **argv)
{
    (void)argc;
    start_once(on_exit ? argv : NULL);
    if (!current_thread)
        thread_adopt_current();
    ticker_start();
}
