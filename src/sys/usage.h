/* usage.h: the kernel's own accounting of a thread, without perf_event. Async-signal-safe. */
#pragma once

#include <sys/types.h>

#include "sys/kept_fd.h"

enum { THREAD_NAME_SIZE = 16 };

enum usage_part {
    USAGE_CPU = 1,   /* cpu_ns */
    USAGE_SPLIT = 2, /* user_ns */
    USAGE_SWITCHES = 4,
    USAGE_FAULTS = 8,
    USAGE_RUNQUEUE = 16,
    USAGE_IO = 32,
    USAGE_USUAL = USAGE_IO - 1, /* all that is worth reading unasked */
};

/* Totals since the thread began, which only grow. System time is cpu_ns - user_ns. */
// clang-format off
#define USAGE_TOTALS(X)                               \
    X(cpu_ns) X(user_ns)                              \
    X(voluntary_switches) X(involuntary_switches)     \
    X(minor_faults) X(major_faults) X(runqueue_ns)    \
    X(read_bytes) X(write_bytes)                      \
    X(disk_read_bytes) X(disk_write_bytes)
// clang-format on

struct usage {
    unsigned known; /* the usage_parts that were read */
    ZEROED_PADDING(4);
#define X(total) uint64_t total;
    USAGE_TOTALS(X)
#undef X
};

/* wanted is a set of usage_parts; more may be read where they come for free. */
void usage_of_self(struct usage *usage, unsigned wanted);

/* Another thread of this process. The times are cheap; the other parts need /proc. */
void usage_of_sibling(struct usage *usage, pid_t tid, unsigned wanted);

/* 0 for a thread that is gone, or of another process. */
uint64_t sibling_cpu_ns(pid_t tid);

/* A thread's files in /proc, kept open: each open costs more than the reading, and beside the host
 * would take its lowest free descriptor for a moment. All zeros is "none". */
enum usage_file {
    USAGE_FILE_STATUS,
    USAGE_FILE_STAT,
    USAGE_FILE_SCHEDSTAT,
    USAGE_FILE_IO,
    USAGE_FILE_COUNT
};

struct usage_files {
    struct kept_fd fds[USAGE_FILE_COUNT];
};

/* pid 0 means this process. */
void usage_files_open(struct usage_files *files, pid_t pid, pid_t tid, unsigned wanted);
void usage_files_close(struct usage_files *files);

/* As usage_of_sibling. It opens only the files that are not kept; files may be NULL. */
void usage_through_files(struct usage *usage, pid_t tid, const struct usage_files *files,
                         unsigned wanted);

/* Adds what usage does not know yet of any thread, wholly from /proc. pid 0 means this process. */
void usage_add_from_proc(struct usage *usage, pid_t pid, pid_t tid, const struct usage_files *files,
                         unsigned wanted);

/* All zeros for a thread that has yet to run, and from a kernel that keeps no statistics. */
struct schedstat {
    uint64_t cpu_ns, runqueue_ns, turns;
};
bool schedstat_from_proc(struct schedstat *figures, pid_t pid, pid_t tid,
                         const struct usage_files *files);

/* All threads of this process, ended ones too. */
void usage_of_process(struct usage *usage);

struct rusage;
void usage_from_rusage(struct usage *usage, const struct rusage *rusage);

/* later - earlier, in the parts that later knows. User time never passes CPU time. */
struct usage usage_since(const struct usage *earlier, const struct usage *later);
void usage_add(struct usage *sum, const struct usage *more);

/* pid 0 means this process. Leaves name alone and returns false if /proc does not tell. */
bool thread_name_from_proc(char name[THREAD_NAME_SIZE], pid_t pid, pid_t tid);

/* A process's resident memory in bytes, as any of its living threads shows it. With a pid and a tid
 * of 0, this process's main thread. */
struct memory {
    uint64_t now, peak; /* the peak is since its exec, which that of getrusage is not */
};
struct memory memory_from_proc(pid_t pid, pid_t tid,
                               const struct usage_files *files); /* or zeros */

/* This process's peak by getrusage. It may belong to the program that ran here before an exec. */
uint64_t memory_peak_with_forebears(void);

struct thread_stat {
    char name[THREAD_NAME_SIZE];
    char state; /* its letter in ps */
    bool is_exiting;
    bool is_copy;    /* its process was forked, and has not called exec */
    bool is_hidden;  /* this user may not inspect it */
    bool has_reaped; /* its process has collected a child */
    pid_t parent;
    uint64_t last_cpu;
    uint64_t threads;
    uint64_t start_ticks; /* since boot */
    uint64_t image;       /* differs after an exec; 0 in the middle of one, or if it is hidden */
};
bool thread_stat_from_proc(struct thread_stat *stat, pid_t pid, pid_t tid);

/* Whether it has ended, and only waits to be collected. */
static inline bool thread_stat_is_over(const struct thread_stat *stat)
{
    return stat->state == 'Z' || stat->state == 'X';
}

/* A sibling's own pending signals, and its mask. Signal 1 is the lowest bit. */
bool thread_signals_from_proc(pid_t tid, uint64_t *pending, uint64_t *blocked);
