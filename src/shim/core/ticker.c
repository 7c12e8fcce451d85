#include "shim/core/ticker.h"

#include <sys/prctl.h>

#include "format/tick.h"
#include "shim/core/collector.h"
#include "shim/core/departure.h"
#include "shim/core/log.h"
#include "shim/core/next.h"
#include "shim/core/output.h"
#include "sys/stack.h"
#include "sys/syscall.h"

#define LOOK_AROUND_PERIOD_NS NS_PER_S

enum {
    /* mlockall counts all of it, against a limit that a usual stack alone would fill. The host's
     * thread-local variables are taken out of it, so the ticks get a second one. */
    STACK_SIZE = 256 * 1024,
    LARGEST_STACK = 64 * STACK_SIZE,
};

enum ticker_state { STOPPED, STARTING, RUNNING, STOPPING, FAILED };

static struct {
    enum ticker_state state; /* under the lock */
    pthread_t handle;
    pid_t tid;
    uint32_t wakeups;
    uint64_t rests_until_ns;
} ticker;

static uint64_t tick_all(uint64_t now)
{
    uint64_t next = UINT64_MAX;
    if (departure_is_tried())
        return now + NS_PER_MS;
    if (now < ticker.rests_until_ns)
        return ticker.rests_until_ns;
    uint64_t cpu_before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    FOR_EACH_COLLECTOR(collector, tick) {
        uint64_t due = collector->tick(now);
        next = MIN_OF(next, due);
    }
    output_write();
    uint64_t work_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    ticker.rests_until_ns = shim_now_ns() + TICK_REST_PER_WORK * work_ns;
    return MAX_OF(next, ticker.rests_until_ns);
}

/* The host's last thread stops the ticker as it ends, unless it leaves by a raw system call or no
 * hook ever saw it. Nothing is opened here: that would take the host's lowest free descriptor. */
static bool is_left_alone(void)
{
    enum {
        LINKS_WITH_TWO_THREADS = 4 /* the main thread stays listed after its end */
    };
    struct stat tasks;
    char target;
    return sys_call(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) == 0 &&
           tasks.st_nlink == LINKS_WITH_TWO_THREADS &&
           sys_call(SYS_readlinkat, AT_FDCWD, "/proc/self/cwd", &target, 1) == -ENOENT;
}

static void tick_until_stopped(void *unused)
{
    (void)unused;
    sys_call(SYS_prctl, PR_SET_NAME, "pcshim");
    ticker.tid = sys_gettid();
    uint64_t look_around_ns = shim_now_ns() + LOOK_AROUND_PERIOD_NS;
    while (shim_lock()) {
        uint64_t now = shim_now_ns();
        if (now >= look_around_ns) {
            if (ticker.state == RUNNING && is_left_alone())
                ticker.state = FAILED; /* exit handlers may run here next, and must not join it */
            look_around_ns = now + LOOK_AROUND_PERIOD_NS;
        }
        bool stopping = ticker.state == STOPPING || ticker.state == FAILED;
        uint32_t wakeups = __atomic_load_n(&ticker.wakeups, __ATOMIC_RELAXED);
        uint64_t next = stopping ? 0 : tick_all(now);
        shim_unlock();
        if (stopping)
            break;
        next = MIN_OF(next, look_around_ns);
        futex_wait(&ticker.wakeups, wakeups, MAX_OF(growth(shim.monotonic_to_unix_ns, next), 1));
    }
}

static void *tick_with_room(void *unused)
{
    run_on_own_stack(tick_until_stopped, NULL);
    return unused;
}

static bool change_state(enum ticker_state from, enum ticker_state to)
{
    if (!shim_lock())
        return false;
    bool changed = ticker.state == from;
    if (changed)
        ticker.state = to;
    shim_unlock();
    return changed;
}

static int create_thread(void)
{
    int saved_errno = errno;
    /* glibc's own signals, 32 and 33, stay open: setuid waits for every thread to answer one. */
    uint64_t mask = signals_block_all();
    signals_restore(~(UINT64_C(3) << 31));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int result = EINVAL;
    for (size_t size = STACK_SIZE; result == EINVAL && size <= LARGEST_STACK; size *= 4) {
        pthread_attr_setstacksize(&attributes, size);
        result = NEXT(pthread_create)(&ticker.handle, &attributes, tick_with_room, NULL);
    }
    signals_restore(mask);
    errno = saved_errno;
    return result;
}

static bool is_needed(void)
{
    FOR_EACH_COLLECTOR(collector, tick)
        return true;
    return false;
}

static const char *start_error_text(int error)
{
    if (error == EAGAIN)
        return "too many threads";
    return error == EINVAL ? "the program has unshared its PID namespace" : error_text(error);
}

void ticker_start(void)
{
    if (!is_needed() || __atomic_load_n(&ticker.state, __ATOMIC_RELAXED) != STOPPED ||
        !shim_owns_process() || !change_state(STOPPED, STARTING))
        return;
    if (shim_lock()) {
        kept_band_grow(); /* the last chance to do it with one thread */
        shim_unlock();
    }
    next_resolve_all();
    int error = NEXT(pthread_create) ? create_thread() : ENOSYS;
    change_state(STARTING, error ? FAILED : RUNNING);
    if (error)
        log_warn("cannot start a thread, so nothing is recorded between rows: %s",
                 start_error_text(error));
}

void ticker_wake(void)
{
    __atomic_add_fetch(&ticker.wakeups, 1, __ATOMIC_RELAXED);
    futex_wake(&ticker.wakeups, 1);
}

bool ticker_stop(void)
{
    if (!is_needed() || !shim_owns_process() || !change_state(RUNNING, STOPPING))
        return false;
    ticker_wake();
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(ticker.handle, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    /* The join returns a moment before the thread leaves its group. */
    for (int i = 0; i < 1000 && sys_call(SYS_tgkill, shim.process.pid, ticker.tid, 0) == 0; i++)
        sys_sleep_ns(100 * NS_PER_US);
    change_state(STOPPING, STOPPED);
    return true;
}

void ticker_forget(void)
{
    ticker.state = STOPPED;
}
