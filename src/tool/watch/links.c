#include "tool/watch/links.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <utlist.h>

#include "format/duties.h"
#include "sys/syscall.h"
#include "tool/base/clock.h"
#include "tool/watch/proc.h"

/* Two readings of the time of day differ a little. More is a step, as after a suspend. */
#define LEAST_SKEW_NS ((int64_t)(100 * NS_PER_MS))

#define COUNTERS_SHARE 0.9 /* of the descriptors */

enum { BACKLOG = 128, MOST_AT_ONCE = 64 };

struct linked {
    UT_hash_handle hh; /* in by_tid, unless it is replaced */
    struct linked *prev, *next;
    struct watched *thread;
    struct process_identity process;
    bool is_replaced; /* by the same thread in its next program */
};

struct letter {
    pid_t sender;
    struct notice notice;
    _Alignas(uint64_t) char enclosure[sizeof(struct counters) +
                                      NOTICE_DESCRIPTORS_MAX * sizeof(struct counter)];
    size_t enclosure_size;
    int fds[NOTICE_DESCRIPTORS_MAX]; /* -1 once one is taken */
    size_t fd_count;
};

static void poll_for(const struct links *links, int fd)
{
    epoll_ctl(links->poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
}

/* /proc/net/unix shows anyone the name that a socket was bound to. So it is bound under a harmless
 * name, and then renamed to its secret one. */
bool links_open(struct links *links)
{
    const char *start = links->watch->path_start;
    char *folder_path = must_format("%.*s", folder_length(start), start);
    char *path = must_format("%s" WATCHER_SOCKET, start);
    int folder = sys_open(folder_path, O_PATH, 0);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" WATCHER_SOCKET, folder);
    bool is_open = setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
                   bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                   rename(address.sun_path, path) == 0 && chmod(path, 0666) == 0 &&
                   listen(fd, BACKLOG) == 0;
    if (is_open) {
        links->listener = fd;
        poll_for(links, fd);
    } else {
        sys_close(fd);
    }
    sys_close(folder);
    free(path);
    free(folder_path);
    return is_open;
}

static struct share *map_share(const struct event_set *events, int fd)
{
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);
    bool is_safe = seals > 0 && seals & F_SEAL_SHRINK && fstat(fd, &status) == 0 &&
                   (size_t)status.st_size == share_size(events);
    return is_safe ? sys_map_shared(fd, share_size(events)) : NULL;
}

static bool counters_are_sound(const struct letter *letter, const struct event_set *events)
{
    const struct counters *counters = (const void *)letter->enclosure;
    size_t count = letter->fd_count - 1, next_leader = 0;
    if (!letter->fd_count || (size_t)counters->open_count != count ||
        letter->enclosure_size != sizeof *counters + count * sizeof *counters->open)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint8_t size = counters->open[i].group_size;
        if (counters->open[i].event >= events->count || size > EVENTS_MAX ||
            (i == next_leader) != (size > 0))
            return false;
        next_leader += size;
    }
    return next_leader == count;
}

static struct counters *take_counters(struct letter *letter)
{
    struct counters *counters = must_alloc(letter->enclosure_size, 1);
    memcpy(counters, letter->enclosure, letter->enclosure_size);
    for (int i = 0; i < counters->open_count; i++) {
        kept_fd_adopt(&counters->open[i].fd, letter->fds[1 + i], KEPT_PERF_EVENT);
        letter->fds[1 + i] = -1;
    }
    return counters;
}

static pid_t outer_tid(const struct letter *letter)
{
    pid_t pid = letter->sender, own_tid = letter->notice.thread.tid, tid = 0;
    if (pid == letter->notice.process.pid)
        return own_tid;
    struct ids tids = proc_list_threads(pid);
    for (size_t i = tids.count; i > 0 && !tid; i--) /* the newest first */
        if (task_own_id(pid, tids.list[i - 1]) == own_tid)
            tid = tids.list[i - 1];
    free(tids.list);
    return tid;
}

static int64_t clock_skew_ns(const struct notice *notice)
{
    uint64_t own_lead_ns = clock_now_ns() - clock_kernel_ns();
    return (int64_t)(notice->unix_ns - notice->kernel_ns - own_lead_ns) / LEAST_SKEW_NS *
           LEAST_SKEW_NS;
}

static void add_thread(struct links *links, struct letter *letter)
{
    const struct watch *watch = links->watch;
    if (!counters_are_sound(letter, watch->events) ||
        descriptors_are_used_beyond(letter->fds[letter->fd_count - 1], COUNTERS_SHARE))
        return;
    struct share *share = map_share(watch->events, letter->fds[0]);
    if (!share)
        return;
    struct watched *thread =
        share_has_ended(share) ? NULL : watched_find(watch, letter->sender, outer_tid(letter));
    if (!thread) {
        munmap(share, share_size(watch->events));
        return;
    }
    struct linked *linked = must_alloc(1, sizeof *linked), *former;
    *linked = (struct linked){.thread = thread, .process = letter->notice.process};
    struct thread_identity identity = letter->notice.thread;
    memcpy(identity.name, thread->identity.name, sizeof identity.name);
    identity.seat = thread->identity.seat;
    thread->identity = identity;
    thread->process = &linked->process;
    thread->notes = letter->notice.span.notes;
    thread->clock_skew_ns = clock_skew_ns(&letter->notice);
    counting_join(thread, watch, take_counters(letter), share);

    HASH_FIND_INT(links->by_tid, &thread->tid, former);
    if (former) {
        former->is_replaced = true;
        HASH_DEL(links->by_tid, former);
    }
    HASH_ADD_KEYPTR(hh, links->by_tid, &thread->tid, sizeof thread->tid, linked);
    DL_APPEND(links->threads, linked);
    links->count++;
}

#define END_STRING(array) ((array)[sizeof(array) - 1] = '\0')

static void act_on(struct links *links, struct letter *letter)
{
    struct notice *notice = &letter->notice;
    const struct watch *watch = links->watch;
    memcpy(notice->process.run, watch->writer->process->run, sizeof notice->process.run);
    END_STRING(notice->process.host);
    END_STRING(notice->process.program);
    END_STRING(notice->process.command);
    END_STRING(notice->process.title);
    END_STRING(notice->thread.name);
    END_STRING(notice->thread.routine);
    END_STRING(notice->thread.entry);
    notice->span.notes &= (1U << NOTE_COUNT) - 1;
    notice->span.cells = (void *)letter->enclosure;
    if (notice->kind == NOTICE_PROCESS)
        links->on_process(letter->sender, notice);
    else if (notice->kind == NOTICE_THREAD && watch->settings->interval_ns)
        add_thread(links, letter);
    else if (notice->kind == NOTICE_SPAN &&
             letter->enclosure_size == (size_t)watch->events->count * sizeof(struct cell))
        writer_add_interval(watch->writer, &notice->process, &notice->thread, &notice->span);
}

/* Returns the length, or -errno. */
static long receive(int fd, struct letter *letter)
{
    _Alignas(struct cmsghdr) char
        control[CMSG_SPACE(sizeof letter->fds) + CMSG_SPACE(sizeof(struct ucred))];
    struct iovec parts[] = {{&letter->notice, sizeof letter->notice},
                            {letter->enclosure, sizeof letter->enclosure}};
    struct msghdr message = {.msg_iov = parts,
                             .msg_iovlen = COUNT_OF(parts),
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    long length = sys_call(SYS_recvmsg, fd, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    letter->sender = 0;
    letter->fd_count = 0;
    letter->enclosure_size = growth(sizeof letter->notice, (size_t)MAX_OF(length, 0));
    for (struct cmsghdr *header = length >= 0 ? CMSG_FIRSTHDR(&message) : NULL; header;
         header = CMSG_NXTHDR(&message, header)) {
        size_t size = MIN_OF(header->cmsg_len - CMSG_LEN(0), sizeof letter->fds);
        if (header->cmsg_type == SCM_CREDENTIALS) {
            memcpy(&letter->sender, CMSG_DATA(header), sizeof letter->sender);
        } else if (header->cmsg_type == SCM_RIGHTS) {
            memcpy(letter->fds, CMSG_DATA(header), size);
            letter->fd_count = size / sizeof *letter->fds;
        }
    }
    return length;
}

static void read_connection(struct links *links, int fd)
{
    static struct letter letter;
    long length = 1;
    for (int count = 0; length > 0 && count < MOST_AT_ONCE; count++) {
        length = receive(fd, &letter);
        if (length >= (long)sizeof letter.notice && letter.sender)
            act_on(links, &letter);
        if (length > 0 && letter.notice.kind == NOTICE_PROCESS)
            shutdown(fd, SHUT_WR); /* a rank's shim waits for this */
        for (size_t i = letter.fd_count; i > 0; i--)
            if (letter.fds[i - 1] >= 0)
                close(letter.fds[i - 1]);
    }
    if (length <= 0 && length != -EAGAIN) {
        epoll_ctl(links->poller, EPOLL_CTL_DEL, fd, NULL); /* a forked child may hold a copy */
        close(fd);
        links->connections--;
    }
}

/* When descriptors run short, callers are turned away: they lose their ticks, but the report can
 * still be written. */
static void accept_connections(struct links *links)
{
    for (int count = 0; count < BACKLOG; count++) {
        int fd = accept4(links->listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0)
            return;
        if (descriptors_are_used_beyond(fd, COUNTERS_SHARE)) {
            close(fd);
            continue;
        }
        links->connections++;
        poll_for(links, fd);
        read_connection(links, fd);
    }
}

void links_receive(struct links *links)
{
    struct epoll_event ready[4 * BACKLOG];
    int count = links->listener ? epoll_wait(links->poller, ready, COUNT_OF(ready), 0) : 0;
    bool has_callers = false;
    for (int i = 0; i < count; i++) {
        has_callers |= ready[i].data.fd == links->listener;
        if (ready[i].data.fd > 0 && ready[i].data.fd != links->listener)
            read_connection(links, ready[i].data.fd);
    }
    if (has_callers) /* last, since a program's first notice follows the last of the one before */
        accept_connections(links);
}

static void drop(struct links *links, struct linked *linked)
{
    if (!linked->is_replaced)
        HASH_DEL(links->by_tid, linked); // NOLINT(clang-analyzer-core.NullDereference): it is there
    DL_DELETE(links->threads, linked);
    links->count--;
    watched_free(linked->thread);
    free(linked);
}

static void drop_ended(struct links *links)
{
    struct linked *linked, *next;
    DL_FOREACH_SAFE(links->threads, linked, next)
        if (linked->is_replaced || share_has_ended(linked->thread->share))
            drop(links, linked);
    links->count_after_sweep = links->count;
}

void links_sweep(struct links *links)
{
    if (links->count > 2 * links->count_after_sweep + MOST_AT_ONCE)
        drop_ended(links);
}

void links_scan(struct links *links, pid_t killed)
{
    drop_ended(links);
    struct linked *linked, *next;
    DL_FOREACH_SAFE(links->threads, linked, next) {
        struct watched *thread = linked->thread;
        links->watch->keep_up();
        if (thread->tid == thread->pid && !linked->is_replaced)
            watched_read_peak(thread);
        if ((killed && thread->pid != killed) || linked->is_replaced)
            continue;
        bool is_main_over = thread->tid == thread->pid && task_is_over(thread->pid, thread->pid);
        if (watched_look(thread, is_main_over))
            continue;
        if (!task_is_over(thread->pid, thread->tid)) /* its shim may yet write the row */
            continue;
        counting_finish(thread, links->watch, killed ? END_SIGNAL : END_UNKNOWN);
        drop(links, linked);
    }
}

void links_tick(struct links *links, uint64_t now_ns)
{
    drop_ended(links);
    for (struct linked *linked = links->threads; linked; linked = linked->next) {
        links->watch->keep_up();
        if (!linked->is_replaced) // NOLINT(clang-analyzer-unix.Malloc): utlist moves the head
            counting_tick(linked->thread, links->watch, now_ns);
    }
}
