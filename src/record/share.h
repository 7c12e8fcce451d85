/* share.h: a thread's tally, in memory that its shim and pcrun's watcher both map.
 *
 * The watcher takes the spans at ticks, and the shim the last one and the row, so they add up
 * exactly. Neither ever waits for the other, which may be stopped or dead: the watcher works on a
 * copy, and that counts only if the shim has not held the share meanwhile. Async-signal-safe. */
#pragma once

#include "record/tally.h"

struct share;

/* What each side keeps for itself, and the share brings up to date. */
struct account {
    const struct event_set *events;
    struct tally *tally;
    struct counters *counters;
};

size_t share_size(const struct event_set *events);

/* The shim's side. A share of all zeros is held, and has nothing to take yet. */
void share_hold(struct share *share, struct account account);
void share_release(struct share *share, struct account account);
void share_end(struct share *share);

/* The watcher's side. share_copy returns a version for share_commit, or 0 if the shim holds it or
 * has ended it. */
uint64_t share_copy(const struct share *share, struct account account);
bool share_commit(struct share *share, uint64_t version, struct account account);
bool share_has_ended(const struct share *share);
