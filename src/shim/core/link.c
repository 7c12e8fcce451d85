#include "shim/core/link.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "format/path.h"
#include "shim/core/shim.h"
#include "sys/clock.h"
#include "sys/seccomp.h"
#include "sys/syscall.h"

enum {
    /* Some 30 notices. Queued descriptors count against a limit for all of the user's processes. */
    QUEUE_BYTES = 32 * 1024,
    PATIENCE_US = 250 * 1000,
};

static const uint16_t own_calls[] = {SYS_socket,  SYS_connect,      SYS_setsockopt,
                                     SYS_sendmsg, SYS_memfd_create, SYS_fallocate};

static struct {
    const char *path_start;
    struct kept_fd socket;
    uint64_t clock_lead_ns;
    bool has_run_out_of_patience;
    struct draft { /* not on the stack, which may be a small one */
        struct notice notice;
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(NOTICE_DESCRIPTORS_MAX * sizeof(int))];
    } * draft;
} watcher;

/* Through a descriptor, since a socket's address holds only a short path. */
static int connect_to(int place)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    TEXT_PRINT(address.sun_path, "/proc/self/fd/%d", place);
    int fd = (int)sys_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return fd;
    int result = (int)sys_call(SYS_connect, fd, &address, sizeof address);
    if (result < 0) {
        sys_close(fd);
        return result;
    }
    sys_call(SYS_setsockopt, fd, SOL_SOCKET, SO_SNDBUF, &(int){QUEUE_BYTES}, sizeof(int));
    struct timeval patience = {.tv_usec = PATIENCE_US};
    sys_call(SYS_setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    sys_call(SYS_setsockopt, fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    sys_call(SYS_fcntl, fd, F_SETFL, 0);
    return kept_fd_adopt(&watcher.socket, fd, KEPT_FILE);
}

static int open_socket(void)
{
    char path[PATH_SIZE];
    int place = sys_open(TEXT_PRINT(path, "%s" WATCHER_SOCKET, watcher.path_start), O_PATH, 0);
    if (place < 0)
        return place;
    watcher.draft = arena_alloc(&shim.arena, sizeof *watcher.draft);
    bool may_connect = watcher.draft && !seccomp_kills_for_any(own_calls, COUNT_OF(own_calls));
    int result = may_connect ? connect_to(place) : -EPERM;
    sys_close(place);
    watcher.clock_lead_ns = steady_lead_on_kernel_ns();
    return result;
}

void link_start(const char *const values[SETTING_COUNT])
{
    shim.duties = duties_read(values, &watcher.path_start);
    /* A launcher or a batch system has taken the variable to where no watcher is. */
    if (shim.duties & ~(unsigned)DUTY_ROWS && open_socket() == -ENOENT &&
        shim.process.placement.in_job)
        shim.duties = 0;
}

/* The watcher leaves a file for each process that it counts, and notices when that is touched.
 * Mostly there is none. One fixed name is tried first, since the kernel remembers that it is
 * missing, while each new pid's name would cost a search. */
bool link_take_over(void)
{
    if (!(shim.duties & DUTY_ROWS))
        return false;
    char path[PATH_SIZE];
    TEXT_PRINT(path, "%s" WATCHER_HAS_MARKS, watcher.path_start);
    if (sys_call(SYS_faccessat, AT_FDCWD, path, F_OK) == -ENOENT)
        return false;
    TEXT_PRINT(path, "%s%d", watcher.path_start, sys_getpid());
    return sys_call(SYS_utimensat, AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW) == 0;
}

bool link_is_endangered_by(const struct sock_fprog *filter)
{
    return seccomp_filter_may_kill_for_any(filter, own_calls, COUNT_OF(own_calls));
}

bool link_is_open(void)
{
    return watcher.socket.identity != 0;
}

void link_close(void)
{
    kept_fd_close(&watcher.socket);
}

void link_forked(void)
{
    if (link_is_open())
        watcher.clock_lead_ns = steady_lead_on_kernel_ns();
}

/* The watcher answers by closing its own direction, which leaves nothing unread behind. */
void link_wait_until_heard(void)
{
    char nothing;
    if (link_is_open())
        sys_read(watcher.socket.number, &nothing, 1);
}

static bool enclose_descriptors(struct msghdr *message, struct enclosure enclosure)
{
    size_t count = 1 + (size_t)enclosure.counters->open_count;
    if (count > NOTICE_DESCRIPTORS_MAX)
        return false;
    struct cmsghdr *header = (void *)watcher.draft->control;
    message->msg_control = header;
    message->msg_controllen = CMSG_SPACE(count * sizeof(int));
    *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof(int)),
                               .cmsg_level = SOL_SOCKET,
                               .cmsg_type = SCM_RIGHTS};
    for (size_t i = 0; i < count; i++)
        memcpy(CMSG_DATA(header) + i * sizeof(int),
               i ? &enclosure.counters->open[i - 1].fd.number : &enclosure.first_fd, sizeof(int));
    return true;
}

/* A watcher that is stopped costs one wait. The socket's flag tells forked children so too. */
static bool send_patiently(const struct msghdr *message)
{
    long result;
    do
        result = sys_call(SYS_sendmsg, watcher.socket.number, message, MSG_NOSIGNAL);
    while (result == -EINTR);
    bool is_full = result == -EAGAIN;
    if (is_full != watcher.has_run_out_of_patience)
        sys_call(SYS_fcntl, watcher.socket.number, F_SETFL, is_full ? O_NONBLOCK : 0);
    watcher.has_run_out_of_patience = is_full;
    if (result == -EPIPE || result == -ECONNRESET)
        link_close();
    return result > 0;
}

bool link_send(enum notice_kind kind, const struct thread_identity *thread,
               const struct timespan *span, struct enclosure enclosure)
{
    if (!kept_fd_intact(&watcher.socket))
        return false;
    struct notice *notice = &watcher.draft->notice;
    notice->kind = kind;
    notice->is_paused = shim.paused;
    notice->unix_ns = shim_now_ns();
    notice->kernel_ns = notice->unix_ns - shim.monotonic_to_unix_ns - watcher.clock_lead_ns;
    notice->process = shim.process;
    if (thread) {
        notice->thread = *thread;
        notice->span = *span;
    }
    struct iovec parts[] = {{notice, sizeof *notice}, {(void *)enclosure.bytes, enclosure.size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    return (!enclosure.counters || enclose_descriptors(&message, enclosure)) &&
           send_patiently(&message);
}
