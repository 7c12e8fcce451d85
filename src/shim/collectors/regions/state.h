/* state.h: one thread's regions.
 *
 * Only the thread itself changes them, and it takes the lock only to add one. So a flush, on any
 * thread or in a signal handler, can walk the table, but may meet a call that is half done. */
#pragma once

#include <elf.h>

#include "shim/collectors/regions/regions.h"
#include "shim/collectors/regions/stopwatch.h"
#include "shim/core/threads.h"

enum {
    REGION_NAME_MAX = 255, /* bytes */
    REGION_DEPTH_MAX = 64,
    REGIONS_MAX = 16384, /* in a thread; a name counts once for each parent */
    REGION_CACHE_SIZE = 64,
};

/* Readings are padded to a whole number of these. */
typedef uint64_t slot_pair __attribute__((vector_size(16), may_alias));

/* One name under one path of open regions.
 *
 * A begin writes opened = closed - now, and an end closed = opened + now. Then each adds one to
 * turns. So one store makes a call count, and turns tells a reader which array holds. */
struct region {
    uint64_t turns; /* odd while it is open */
    uint64_t calls;
    const char *literal; /* an address that holds its name for ever, or NULL */
    uint64_t *closed, *opened;
    uint64_t *reported, calls_reported; /* under the lock */
    uint64_t judged_ns;                 /* when its frequency was last looked at */
    bool only_timed;                    /* for good. All slots but the wall's then mean nothing */
    bool is_mpi_call;
    uint32_t notes;
    uint16_t depth;     /* of its children */
    uint16_t path_size; /* of its children's parent cell, with a NUL */
    size_t name_size;   /* with its NUL */
    UT_hash_handle hh;  /* keyed by parent and name, which lie together */
    struct region *parent;
    char name[];
};

struct open_region {
    struct region *region;
    /* The parent of what begins next: region itself, unless an outer one has ended before it.
     * NULL if a limit was hit then. */
    struct region *path;
    uint64_t recursions;
};

enum activity {
    ACTIVITY_NONE,
    ACTIVITY_READING, /* it may be about to read a counter's register */
    ACTIVITY_OTHER,
};

struct cost {
    uint64_t readings;            /* taken the general way, for a begin, an end or a phase */
    uint64_t samples, sampled_ns; /* those of them that were timed */
    uint64_t reported_ns;         /* under the lock */
};

struct thread_regions {
    enum activity activity;
    uint32_t pauses_seen; /* differs from regions_pauses during a pause, and just after */
    const struct event_page *const *quick_pages; /* see user_reader_quick_pages */
    const volatile bool *same_process;           /* the shim's, closer at hand */
    struct open_region *top;
    size_t pairs; /* the slot_pairs in a region's arrays */
    uint64_t *now;
    struct stopwatch stopwatch;
    struct region *cache[REGION_CACHE_SIZE]; /* by the name's address; only a guess, never NULL */

    struct thread *thread;
    struct user_reader *reader;
    struct region *table, *root, *phase_root;
    struct region *phases[PCSHIM_TRACKS];
    uint64_t events; /* a bit for each that regions read */
    uint64_t twins;  /* and for each that comes from the kernel's accounting */
    size_t slots;    /* in a whole reading: the reader's, then the CPU time and each twin */
    uint64_t *zero;  /* pcshim_read's */
    uint64_t *sum;
    uint64_t *flush_now, *flush_sum;
    struct cost cost;
    bool has_events; /* that can be read. If not, every region is only timed */
    bool paused_since_zero;
    bool twins_unread;
    bool only_inherited; /* a forked child that has made no call of its own */
    size_t size;
    struct open_region open[REGION_DEPTH_MAX + 1]; /* the first stands for the root */
};

extern THREAD_LOCAL struct thread_regions *own_regions;

/* Goes up before the counters stop. */
extern uint32_t regions_pauses __attribute__((visibility("hidden")));

static inline void set_activity(struct thread_regions *regions, enum activity activity)
{
    COMPILER_BARRIER();
    __atomic_store_n(&regions->activity, activity, __ATOMIC_RELAXED);
    COMPILER_BARRIER();
}

/* Returns whether no pause has begun. If so, none stops the counters until the activity changes. */
static inline bool start_reading(struct thread_regions *regions)
{
    set_activity(regions, ACTIVITY_READING);
    if (STOPPED_COUNTERS_TRAP)
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return regions->pauses_seen == __atomic_load_n(&regions_pauses, __ATOMIC_RELAXED);
}

/* The notes of the time that a region covers, for regions_cell. */
static inline uint32_t region_history(const struct region *region)
{
    return region->notes | (region->only_timed ? NOTE_ONLY_TIMED : 0);
}

/* A buffer may hold another name by now, so the text decides. Each aligned word that this loads
 * holds a byte of name, and so cannot fault. */
static inline bool region_is_named(const struct region *region, const char *name)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    if (name == region->literal)
        return true;
    size_t skew = (uintptr_t)name % sizeof(word), left = skew + region->name_size;
    const word *theirs = (const word *)(name - skew), *ours = (const word *)(region->name - skew);
    uint64_t difference = (*theirs ^ *ours) & UINT64_MAX << 8 * skew;
    for (; left > sizeof(word); left -= sizeof(word)) {
        if (difference)
            return false;
        difference = *++theirs ^ *++ours;
    }
    return difference << (-left * 8 & 63) == 0;
}

/* collector.c */

/* Starts a call: returns the caller's regions, made if need be, and busy until regions_leave.
 * Else NULL, with what the call is to return in result. */
struct thread_regions *regions_enter(int *result);

static inline int regions_leave(struct thread_regions *regions, int result)
{
    set_activity(regions, ACTIVITY_NONE);
    return result;
}

void regions_note_open(struct thread_regions *regions, uint32_t notes);

/* readings.c */

/* Reads these events of the calling thread into regions->now. */
void regions_take(struct thread_regions *regions, uint64_t events, unsigned how);

/* Reads any thread into regions->flush_now. Under the lock. */
void regions_take_for_flush(struct thread_regions *regions);

/* An event's cell for a sum of differences, given the notes of the time that it covers. */
struct cell regions_cell(const struct thread_regions *regions, uint64_t events_read,
                         const uint64_t *sum, int event, uint32_t history, uint32_t *notes);

/* cost.c */

/* Moves the wall clock in regions->now past the reading that has just been taken. */
void cost_leave_out_reading(struct thread_regions *regions);

/* Before a region opens at regions->now: it is only timed from here on, if it is too frequent. */
void cost_judge_entry(const struct thread_regions *regions, struct region *region);

/* NOTE_REGION_COST if it applies to the thread by now, or else 0. Under the lock. */
uint32_t cost_note(struct thread_regions *regions);

/* In a forked child. */
void cost_forget(void);

/* tree.c */

/* These two are under the lock. */
bool tree_plant(struct thread_regions *regions);
void tree_free(struct thread_regions *regions);

/* 0, or why no region can have this name. */
int tree_check_name(const char *name);

/* Finds a region, or adds it: then it takes the lock, unless the caller has. NULL past a limit. */
struct region *tree_child(struct thread_regions *regions, struct region *parent, const char *name,
                          bool has_lock);

/* Appends the names from the root down to region, joined with slashes. */
void tree_put_path(struct text *out, const struct region *region);

/* calls.c */

/* In a forked child: begins anew what the parent had open. Under the lock. */
void regions_inherit(struct thread_regions *regions, const struct thread_regions *parents);

/* rows.c */

/* What the thread's regions have gained since their last rows. Under the lock. */
void regions_write_rows(struct thread_regions *regions);

/* adapters.c */

struct segments {
    uintptr_t base;
    const Elf64_Phdr *list;
    size_t count;
};

/* Set by adapters_check, if it finds that library. */
extern struct segments mpi_adapter_segments;

/* Says what to preload, if PCSHIM_REGIONS asks for an adapter that is not loaded, and when
 * PAPI_EVENTS is passed over. */
void adapters_check(void);
