/* links.h: the socket through which shims reach the watcher, and the threads that they share with
 * it. What comes may be from a process with less privilege than pcrun, and is checked. */
#pragma once

#include "record/notice.h"
#include "tool/watch/counting.h"

/* Set the first three, and leave the rest zero. */
struct links {
    struct watch *watch;
    int poller; /* an epoll descriptor, in which the sockets have their numbers as data */
    void (*on_process)(pid_t pid, const struct notice *notice);

    int listener;
    size_t connections;
    struct linked *threads, *by_tid;
    size_t count, count_after_sweep;
};

/* False if there can be no socket. */
bool links_open(struct links *links);

/* Takes what has come. It removes no thread, and so may be called from within any loop. */
void links_receive(struct links *links);

/* Lets go of the threads whose shims have ended them, if there may be many. */
void links_sweep(struct links *links);

/* Looks at each thread, and writes the rows of those that died without one. killed is 0, or a
 * process that a signal has ended; then only its threads are looked at. */
void links_scan(struct links *links, pid_t killed);
void links_tick(struct links *links, uint64_t now_ns);
