#include "shim/core/sandbox.h"

#include "shim/core/departure.h"
#include "shim/core/fatal_signals.h"
#include "shim/core/flush.h"
#include "shim/core/link.h"
#include "shim/core/log.h"
#include "shim/core/output.h"
#include "shim/core/ticker.h"
#include "sys/seccomp.h"
#include "sys/syscall.h"

static bool may_kill_for_our_calls(const struct sock_fprog *filter)
{
    static const uint16_t calls[] = {
        SYS_read,          SYS_write,
        SYS_pread64,       SYS_openat,
        SYS_close,         SYS_fstat,
        SYS_newfstatat,    SYS_readlinkat,
        SYS_fcntl,         SYS_ioctl,
        SYS_flock,         SYS_faccessat,
        SYS_mkdirat,       SYS_getcwd,
        SYS_uname,         SYS_mmap,
        SYS_munmap,        SYS_madvise,
        SYS_futex,         SYS_ppoll,
        SYS_nanosleep,     SYS_clock_gettime,
        SYS_getrusage,     SYS_getpid,
        SYS_getppid,       SYS_gettid,
        SYS_prctl,         SYS_prlimit64,
        SYS_tgkill,        SYS_sched_rr_get_interval,
        SYS_rt_sigaction,  SYS_rt_sigprocmask,
        SYS_rt_sigpending, SYS_rt_sigtimedwait,
        SYS_lseek,         SYS_ftruncate,
        SYS_fstatfs,       SYS_unlinkat,
        SYS_geteuid,       SYS_pwritev2,
        SYS_utimensat,
    };
    return seccomp_filter_may_kill_for_any(filter, calls, COUNT_OF(calls)) ||
           ((shim.settings.sample || shim.settings.trace) &&
            seccomp_filter_may_kill(filter, SYS_sched_getaffinity));
}

static void seal(void)
{
    ticker_stop();
    fatal_signals_release();
    if (!departure_lock())
        return;
    flush(END_SECCOMP);
    log_warn("%s is entering a seccomp sandbox, so its rows end here", shim.process.program);
    kept_band_drop_events();
    output_close();
    link_close();
    __atomic_store_n(&shim.phase, PHASE_SEALED, __ATOMIC_RELEASE);
    shim_unlock();
}

void sandbox_coming(const struct sock_fprog *filter)
{
    if (shim_phase() == PHASE_EXCLUDED && (!filter || may_kill_for_our_calls(filter)))
        __atomic_store_n(&shim.phase, PHASE_SEALED, __ATOMIC_RELEASE);
    if (!shim_enter() || !shim_owns_process())
        return;
    if (!filter || may_kill_for_our_calls(filter)) {
        seal();
        return;
    }
    static const uint16_t helper_calls[] = {SYS_clone, SYS_wait4, SYS_exit_group};
    if (!shim_lock())
        return;
    if (seccomp_filter_may_kill(filter, SYS_perf_event_open))
        shim_forbid_perf();
    if (seccomp_filter_may_kill_for_any(filter, helper_calls, COUNT_OF(helper_calls)))
        kept_band_forbid_lifts();
    shim.seats_forbidden |=
        seccomp_filter_may_kill_for_any(filter, seat_calls, COUNT_OF(seat_calls));
    if (link_is_endangered_by(filter))
        link_close();
    shim_unlock();
}
