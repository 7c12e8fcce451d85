/* link.h: the shim's side of pcrun's watcher. Without one, or once it is gone, these do nothing. */
#pragma once

#include "record/notice.h"

/* After exec, once the process's place is known. Sets shim.duties, and connects if they need it. */
void link_start(const char *const values[SETTING_COUNT]);

/* Whether the watcher has counted this process, while it had no shim. It stops at this call. */
bool link_take_over(void);

/* Whether a seccomp filter could kill the process for the calls below. */
struct sock_fprog;
bool link_is_endangered_by(const struct sock_fprog *filter);

bool link_is_open(void);
void link_close(void);

/* In a forked child, which goes on with its parent's socket. */
void link_forked(void);

struct enclosure {
    const void *bytes;
    size_t size;
    const struct counters *counters; /* if set, first_fd and their descriptors are sent too */
    int first_fd;
};

/* Fills in the process and the times. Under the lock. False if the watcher will not get it. */
bool link_send(enum notice_kind kind, const struct thread_identity *thread,
               const struct timespan *span, struct enclosure enclosure);

/* Until the watcher has acted on the first NOTICE_PROCESS, or for a quarter of a second. */
void link_wait_until_heard(void);
