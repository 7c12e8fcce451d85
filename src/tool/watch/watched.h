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
    struct usage_files files;
    struct usage usage; /* at the last look */
    uint64_t began_ns, looked_at_ns;
    bool has_ended, was_seen_ended;

    /* The rest is for a thread that the watcher counts. */
    struct account account;
    uint32_t notes;
    struct usage head;    /* what it used before its counters opened */
    struct count *counts; /* as last read */
    uint64_t cpu_ns;      /* just then */
    const char *mark;     /* the file that a shim touches when it takes the thread over, or NULL */
    struct share *share;  /* if its shim takes the row */
    int64_t clock_skew_ns;
};

/* Takes a first look. NULL if it is gone. */
struct watched *watched_find(const struct process_identity *process, pid_t pid, pid_t tid);
void watched_free(struct watched *thread);

/* Sets has_ended, and returns false, if it has ended or a shim has taken it over. */
bool watched_look(struct watched *thread);

/* What a span needs, with the counts in thread->counts. False if there is nothing to read. */
bool watched_glance(struct watched *thread, struct usage *usage);

/* Reads the counters, which outlive their thread, and brings cpu_ns up to its end. */
void watched_read_end(struct watched *thread);

bool mark_was_touched(const char *path);
