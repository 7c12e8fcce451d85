/* watched.h: one thread of another process, as /proc and perhaps its counters show it.
 *
 * /proc forgets a thread when it ends, so each look notes what it says. */
#pragma once

#include "record/share.h"
#include "tool/base/lookup.h"
#include "tool/watch/watch.h"

struct watched {
    UT_hash_handle hh; /* keyed by tid */
    pid_t pid, tid;    /* in pcrun's namespace */
    const struct process_identity *process;
    struct thread_identity identity;
    unsigned parts; /* of its usage that a look reads */
    struct usage_files files;
    uint64_t began_ns, found_at_ns;
    uint64_t looked_at_ns, cpu_at_look_ns;
    uint64_t read_at_ns; /* the last look that read all, and what it found */
    struct usage usage;
    uint64_t peak_bytes;   /* of its process, if its row is to hold that */
    struct waiter *waiter; /* under --waits */
    bool was_ending;       /* at the first look */
    bool has_ended, was_seen_ended;

    /* The rest is for a thread that the watcher counts. */
    struct account account;
    uint32_t notes;
    uint64_t head_ns;      /* its CPU time before its counters opened */
    uint64_t *head_values; /* each event's count in that time, where the kernel has one */
    struct count *counts;  /* as last read */
    uint64_t cpu_ns;       /* just then */
    const char *mark;      /* the file that a shim touches when it takes the thread over, or NULL */
    struct share *share;   /* if its shim takes the row */
    int64_t clock_skew_ns;
};

/* Takes a first look. NULL if it is gone. */
struct watched *watched_find(const struct watch *watch, pid_t pid, pid_t tid);
void watched_free(struct watched *thread);
void counters_free(struct counters *counters); /* may be NULL */

/* Sets has_ended, and returns false, if it has ended or a shim has taken it over. A main thread
 * stays listed after its end, so for that one the caller tells. */
bool watched_look(struct watched *thread, bool is_over);

/* For a main thread, whose process may have grown while it slept. */
void watched_read_peak(struct watched *thread);

/* Whether the last look has left something for the next, even if the thread does not run again. */
static inline bool watched_has_unread(const struct watched *thread)
{
    return thread->cpu_at_look_ns != thread->usage.cpu_ns;
}

/* Its usage, brought up to a later CPU time. */
struct usage watched_last_usage(const struct watched *thread, uint64_t cpu_ns);

/* What a span needs, with the counts in thread->counts. False if there is nothing to read. */
bool watched_glance(struct watched *thread, struct usage *usage);

/* Just after the first look. */
void watched_read_start(struct watched *thread);

/* Reads the counters, which outlive their thread, and brings cpu_ns up to its end. */
void watched_read_end(struct watched *thread);

bool mark_was_touched(const char *path);
