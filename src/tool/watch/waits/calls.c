#include "tool/watch/waits/calls.h"

#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "events/scan.h"
#include "sys/syscall.h"
#include "tool/watch/proc.h"

enum { SYS_EPOLL_PWAIT2 = 441, FUTEX_LOCK_PI_2 = 13, CONTENDED = 2 };

/* What a call's first argument is. */
enum use { NO_DESCRIPTOR, READS, WRITES, ACCEPTS, NAMES_FILE };

// clang-format off
static const struct known_call {
    long number;
    enum wait_kind kind;
    enum use use;
} known_calls[] = {
    {SYS_futex, WAIT_FUTEX, NO_DESCRIPTOR},
    {SYS_read, WAIT_FILE, READS}, {SYS_readv, WAIT_FILE, READS}, {SYS_pread64, WAIT_FILE, READS},
    {SYS_preadv, WAIT_FILE, READS}, {SYS_recvfrom, WAIT_SOCKET, READS}, {SYS_recvmsg, WAIT_SOCKET, READS},
    {SYS_recvmmsg, WAIT_SOCKET, READS},
    {SYS_write, WAIT_FILE, WRITES}, {SYS_writev, WAIT_FILE, WRITES}, {SYS_pwrite64, WAIT_FILE, WRITES},
    {SYS_pwritev, WAIT_FILE, WRITES}, {SYS_pwritev2, WAIT_FILE, WRITES}, {SYS_sendfile, WAIT_FILE, WRITES},
    {SYS_sendto, WAIT_SOCKET, WRITES}, {SYS_sendmsg, WAIT_SOCKET, WRITES},
    {SYS_sendmmsg, WAIT_SOCKET, WRITES}, {SYS_connect, WAIT_SOCKET, WRITES},
    {SYS_accept, WAIT_SOCKET, ACCEPTS}, {SYS_accept4, WAIT_SOCKET, ACCEPTS},
    {SYS_fsync, WAIT_FILE, NAMES_FILE}, {SYS_fdatasync, WAIT_FILE, NAMES_FILE},
    {SYS_syncfs, WAIT_FILE, NAMES_FILE}, {SYS_sync_file_range, WAIT_FILE, NAMES_FILE},
    {SYS_ftruncate, WAIT_FILE, NAMES_FILE}, {SYS_fallocate, WAIT_FILE, NAMES_FILE},
    {SYS_getdents64, WAIT_FILE, NAMES_FILE},
    {SYS_sync, WAIT_FILE, NO_DESCRIPTOR}, {SYS_msync, WAIT_FILE, NO_DESCRIPTOR},
    {SYS_flock, WAIT_LOCK, NAMES_FILE}, {SYS_fcntl, WAIT_LOCK, NAMES_FILE},
    {SYS_semop, WAIT_CONDITION, NO_DESCRIPTOR}, {SYS_semtimedop, WAIT_CONDITION, NO_DESCRIPTOR},
    {SYS_ppoll, WAIT_POLL, NO_DESCRIPTOR}, {SYS_pselect6, WAIT_POLL, NO_DESCRIPTOR},
    {SYS_epoll_pwait, WAIT_POLL, NO_DESCRIPTOR}, {SYS_EPOLL_PWAIT2, WAIT_POLL, NO_DESCRIPTOR},
    {SYS_nanosleep, WAIT_SLEEP, NO_DESCRIPTOR}, {SYS_clock_nanosleep, WAIT_SLEEP, NO_DESCRIPTOR},
    {SYS_rt_sigsuspend, WAIT_SLEEP, NO_DESCRIPTOR}, {SYS_rt_sigtimedwait, WAIT_SLEEP, NO_DESCRIPTOR},
    {SYS_wait4, WAIT_CHILD, NO_DESCRIPTOR}, {SYS_waitid, WAIT_CHILD, NO_DESCRIPTOR},
#ifdef SYS_poll /* the newer architectures lack these */
    {SYS_poll, WAIT_POLL, NO_DESCRIPTOR}, {SYS_select, WAIT_POLL, NO_DESCRIPTOR},
    {SYS_epoll_wait, WAIT_POLL, NO_DESCRIPTOR}, {SYS_pause, WAIT_SLEEP, NO_DESCRIPTOR},
    {SYS_vfork, WAIT_CHILD, NO_DESCRIPTOR},
#endif
};
// clang-format on

/* As wchan names them, in one kernel or another. */
static const struct {
    const char *functions;
    enum wait_kind kind;
    const char *object;
} sleeping_places[] = {
    {"*futex*", WAIT_FUTEX, ""},
    {"*pipe_write", WAIT_PIPE, OBJECT_FULL},
    {"*pipe_read,pipe_wait_readable", WAIT_PIPE, OBJECT_EMPTY},
    {"pipe_wait*,wait_for_partner,fifo_open", WAIT_PIPE, ""},
    {"*poll*,*select*,*io_cqring_wait*,*io_uring_enter,eventfd_read,inotify_read", WAIT_POLL, ""},
    {"*nanosleep*,*sigtimedwait*,*sigsuspend*,*sys_pause", WAIT_SLEEP, ""},
    {"do_wait,kernel_wait4,kernel_clone,_do_fork", WAIT_CHILD, ""},
    {"*_accept", WAIT_SOCKET, OBJECT_LISTENING},
    {"unix_*,sk_*,sock_*,*skb_wait*,tcp_*,inet_*", WAIT_SOCKET, ""},
    {"*semtimedop*", WAIT_CONDITION, ""},
    {"locks_lock_*,*fcntl_setlk", WAIT_LOCK, ""},
    {"*rwsem*,*mutex_lock*,*mmap_*lock*,*vma_start*", WAIT_OTHER, "(a lock in the kernel)"},
};

/* NUMBER, six arguments unless that is -1, and then the two registers. */
enum call_state call_read(struct call *call, pid_t pid, pid_t tid)
{
    char line[256], *at;
    long length = task_read_file(pid, tid, "syscall", line, sizeof line);
    if (length <= 0) /* a kernel may have been built without the file */
        return length == -ESRCH ? CALL_GONE : CALL_DENIED;
    *call = (struct call){.number = strtol(line, &at, 10)};
    if (at == line)
        return CALL_AWAKE;
    for (size_t i = 0; call->number >= 0 && i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = strtoull(at, &at, 16);
    call->sp = strtoull(at, &at, 16);
    call->pc = strtoull(at, &at, 16);
    return call->pc ? CALL_ASLEEP : CALL_GONE;
}

static void set_cause(struct cause *cause, enum wait_kind kind, const char *object)
{
    cause->kind = kind;
    snprintf(cause->object, sizeof cause->object, "%s", object);
}

void cause_guess(struct cause *cause, pid_t pid, pid_t tid)
{
    char place[128] = "";
    task_read_file(pid, tid, "wchan", place, sizeof place);
    place[strcspn(place, ".")] = '\0'; /* the compiler's .constprop.0 */
    for (size_t i = 0; i < COUNT_OF(sleeping_places); i++)
        if (list_has_match(sleeping_places[i].functions, place))
            return set_cause(cause, sleeping_places[i].kind, sleeping_places[i].object);
    struct thread_stat stat = {.state = 'R'};
    thread_stat_from_proc(&stat, pid, tid);
    if (stat.state == 'T' || stat.state == 't')
        set_cause(cause, WAIT_OTHER, "(stopped)");
    else if (stat.state == 'D')
        set_cause(cause, WAIT_FILE, "");
    else
        set_cause(cause, stat.state == 'S' ? WAIT_OTHER : WAIT_CPU, "");
}

static void explain_socket(struct cause *cause, const char *link, enum use use)
{
    char protocol[32] = "";
    getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1);
    const char *note = "";
    if (use == ACCEPTS)
        note = OBJECT_LISTENING;
    else if (use == WRITES)
        note = "(sending)";
    cause->kind = WAIT_SOCKET;
    snprintf(cause->object, sizeof cause->object, "%s%s%s", protocol, *protocol && *note ? " " : "",
             note);
}

/* stat could hang on a network's file, so the kernel's function tells a FIFO or a tty from one. */
static enum wait_kind kind_of_path(const char *path, pid_t pid, pid_t tid)
{
    struct cause guess;
    cause_guess(&guess, pid, tid);
    if (guess.kind == WAIT_PIPE)
        return WAIT_PIPE;
    bool is_device =
        guess.kind == WAIT_OTHER && after_prefix(path, "/dev/") && !after_prefix(path, "/dev/shm/");
    return is_device || guess.kind == WAIT_POLL ? WAIT_OTHER : WAIT_FILE;
}

static void explain_descriptor(struct cause *cause, enum use use, pid_t pid, pid_t tid, int fd)
{
    char link[64], target[OBJECT_SIZE] = "";
    snprintf(link, sizeof link, "/proc/%d/task/%d/fd/%d", pid, tid, fd);
    if (readlink(link, target, sizeof target - 1) <= 0)
        return;
    const char *anonymous = after_prefix(target, "anon_inode:");
    if (after_prefix(target, "socket:"))
        explain_socket(cause, link, use);
    else if (after_prefix(target, "pipe:"))
        set_cause(cause, WAIT_PIPE, use == WRITES ? OBJECT_FULL : OBJECT_EMPTY);
    else if (anonymous)
        set_cause(cause, WAIT_POLL, anonymous);
    else if (use == NAMES_FILE)
        set_cause(cause, cause->kind, target);
    else
        set_cause(cause, kind_of_path(target, pid, tid), target);
}

bool call_is_futex(const struct call *call)
{
    return call->number == SYS_futex;
}

static bool futex_is_a_lock(const struct call *call)
{
    int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
    return operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI_2 ||
           (operation == FUTEX_WAIT && (uint32_t)call->arguments[2] == CONTENDED);
}

uint64_t call_joined_tid(const struct call *call)
{
    /* FUTEX_PRIVATE_FLAG stays in, since the futex of a join is a shared one. */
    int operation = (int)call->arguments[1] & ~FUTEX_CLOCK_REALTIME;
    bool may_be_join = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
    return may_be_join ? (uint32_t)call->arguments[2] : 0;
}

void call_explain(struct cause *cause, const struct call *call, pid_t pid, pid_t tid)
{
    const struct known_call *known = known_calls;
    while (known < known_calls + COUNT_OF(known_calls) && known->number != call->number)
        known++;
    if (known == known_calls + COUNT_OF(known_calls)) {
        cause_guess(cause, pid, tid);
        if (call->number < 0 && cause->kind == WAIT_FILE)
            set_cause(cause, WAIT_FILE, "(page fault)");
        return;
    }
    set_cause(cause, call_is_futex(call) && futex_is_a_lock(call) ? WAIT_LOCK : known->kind, "");
    if (known->use != NO_DESCRIPTOR)
        explain_descriptor(cause, known->use, pid, tid, (int)call->arguments[0]);
}
