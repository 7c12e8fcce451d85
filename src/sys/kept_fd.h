/* kept_fd.h: descriptors that stay open inside someone else's process.
 *
 * They live in one high band, so that the host's own numbers do not change. Where the hard limit
 * has room, all but the first few are lifted from there to numbers above the soft limit, which the
 * host cannot use. The host can still close one in the band and reuse its number, so each is
 * checked by identity before use. Async-signal-safe; one thread at a time may adopt. */
#pragma once

#include <sys/stat.h>

#include "sys/base.h"

/* All zeros is "not open". */
struct kept_fd {
    int number;
    ZEROED_PADDING(4);
    uint64_t identity;
};

enum kept_kind {
    KEPT_PERF_EVENT,
    KEPT_FILE,
    KEPT_THREAD_FILE /* about one thread, and so of no use to a forked child */
};

/* Places the band. Without this call, as in the tool, descriptors keep their numbers. */
void kept_band_start(void);

/* Grows the kernel's descriptor table, which stalls for milliseconds once there are threads. */
void kept_band_grow(void);

/* Takes over fd, which is closed on failure. Returns 0, or -EMFILE if the band is full. If fd is
 * the -errno of a failed open, it returns that and leaves kept alone. */
int kept_fd_adopt(struct kept_fd *kept, int fd, enum kept_kind kind);

/* The same, for a file whose file_identity is known. */
int kept_fd_adopt_as(struct kept_fd *kept, int fd, uint64_t identity);

/* A lift takes a helper process, so a thread's counters go up together: after the first call,
 * kept_fd_adopt leaves the lifting to the second. The descriptors lie stride bytes apart.
 * is_churning says that threads come and go. Each would pay for a lift, so then descriptors may
 * stay in the band's lower half. */
void kept_band_put_off_lifts(bool is_churning);
void kept_band_lift(struct kept_fd *first, size_t count, size_t stride);

/* For good, since a seccomp filter may punish the helper's calls. */
void kept_band_forbid_lifts(void);

/* Whether the number still names what was adopted. One system call. */
bool kept_fd_intact(const struct kept_fd *kept);

/* The identity that a KEPT_FILE of this status has. Never 0. */
uint64_t file_identity(const struct stat *status);

/* Closes it if it is intact, and marks it as not open. */
void kept_fd_close(struct kept_fd *kept);

/* The host has put something of its own on this number, which kept_band_find gave. */
void kept_band_give_up(int fd);

/* The lowest intact kept descriptor from first to last, or -1. No system call outside the band. */
int kept_band_find(unsigned first, unsigned last);

/* For a forked child: closes every perf event and thread file, and disables none for the parent. */
void kept_band_drop_events(void);
