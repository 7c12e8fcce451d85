/* roster.h: the processes that the watcher follows, and how it finds new ones. */
#pragma once

#include "tool/watch/proc.h"
#include "tool/watch/unreported.h"

/* Set the first two, and leave the rest zero. */
struct roster {
    struct watch *watch;
    bool may_have_shim; /* in pcrun's own children */

    struct member *members;
    struct unreported *unreported;
    pid_t newest_ids[2]; /* at the last scan, and at the one before */
    uint64_t gone_cpu_ns;
};

struct member *roster_find(const struct roster *roster, pid_t pid);

/* The member with this pid, which is added if need be. NULL if there is no such process. */
struct member *roster_add(struct roster *roster, pid_t pid);

/* Processes with later ids than this may join, as children of pcrun's or of a member's. 0: all. */
void roster_look_after(struct roster *roster, pid_t id);

/* Adds those that have come since the last call. Returns whether there were any. */
bool roster_discover(struct roster *roster);

/* Scans each member, and finishes those that are gone. */
void roster_scan(struct roster *roster);
void roster_tick(struct roster *roster, uint64_t now_ns);

/* Finishes all, as those that go on unwatched. */
void roster_detach(struct roster *roster);

/* The pids of those that still run, to be freed. */
struct ids roster_list_living(const struct roster *roster);

/* How many children of this process are no members. */
size_t roster_count_left_out(const struct roster *roster, pid_t parent);

/* Whether it has a member among its ancestors. */
bool roster_has_ancestor_of(const struct roster *roster, pid_t pid);

/* What all members have used during the watch, as far as the scans saw. */
uint64_t roster_cpu_ns(const struct roster *roster);
