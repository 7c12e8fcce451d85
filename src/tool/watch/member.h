/* member.h: one process of the watched tree, from one scan to the next, and through its execs. */
#pragma once

#include <time.h>

#include "tool/watch/counting.h"
#include "tool/watch/custody.h"

struct member {
    UT_hash_handle hh; /* keyed by pid */
    pid_t pid;
    struct watch *watch;
    uint64_t start_ticks, born_ns, scanned_ns;
    clockid_t clock;
    uint64_t cpu_before_ns, cpu_ns; /* by that clock: before the watch began, and by now */
    bool may_have_had_shim;         /* if so, that shim's rows hold its start */
    bool is_old;                    /* it was there when pcrun attached */
    bool is_seen, is_over, was_killed;
    bool has_unread; /* the next scan has work even if it does not run */
    char *mark;
    struct usage counted; /* of its main thread, by the watcher in earlier programs */
    bool has_lost_track;  /* counted may be another thread's, after an exec */

    /* These are of its present program. */
    uint64_t image;
    char name[THREAD_NAME_SIZE];
    struct process_identity identity;
    enum custody custody;
    struct watched *threads;
    uint64_t last_serial, listed_ns;
    uint64_t read_at_ns;   /* when its peak and its title were read */
    struct stacks *stacks; /* these three are for --waits */
    uint64_t cpu_at_waits_ns;
    bool is_foreign;    /* 32-bit: its system calls have other numbers */
    bool is_as_started; /* it is still the program that pcrun started */
};

struct member *member_create(struct watch *watch, pid_t pid, const struct thread_stat *stat);

/* For a process that pcrun knows already, and is to count. counters are its main thread's since its
 * exec, or NULL if it is older than the watch. */
void member_begin_as(struct member *member, const struct process_identity *identity,
                     struct counters *counters);

/* Returns false once the process is gone. */
bool member_scan(struct member *member);
void member_tick(struct member *member, uint64_t now_ns);

/* peak_bytes is from the rusage of an ended process. That also covers its children and its earlier
 * programs, so it is taken only where it cannot come from those. */
void member_take_final_peak(struct member *member, uint64_t peak_bytes);

/* Whether a process of this name is another pcrun, which watches its descendants itself. */
bool name_is_of_pcrun(const char *name);

/* Writes the rows that are the watcher's, and frees it. Unless it is detached, the threads that its
 * shim may have left without a row go to the list. */
struct unreported;
void member_finish(struct member *member, struct unreported **list, bool is_detached);
