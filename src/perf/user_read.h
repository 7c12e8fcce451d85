/* user_read.h: a thread reads its own counters, with no system call where the kernel allows it.
 *
 * A reading is an array of raw totals: the wall clock, then for each group its enabled_ns, its
 * running_ns and its values. Hardware groups come first. Readings are subtracted and added slot by
 * slot, and only then turned into events' counts. Async-signal-safe. */
#pragma once

#include "perf/counters.h"
#include "perf/user_read_page.h"

enum { SLOT_WALL, SLOT_FIRST_GROUP };

enum page_trust { PAGES_NONE, PAGES_UNTRIED, PAGES_TRUSTED };

struct user_group {
    const struct counter *leader;
    const struct event_page **pages; /* one for each member, then NULL */
    uint64_t events;                 /* a bit for each index */
    int slot;
    enum page_trust trust;
    bool lost; /* the host has closed a descriptor, and the group's slots mean nothing since */
    uint64_t idle_ns; /* the wall clock less its enabled time, when it was last suspected */

    /* For pages without a clock: the times from the first read(2) since the page last changed. */
    struct {
        bool valid;
        uint32_t sequence;
        uint64_t wall_ns, enabled_ns, running_ns;
    } anchor;
};

struct user_reader {
    const struct event_page *clock; /* NULL: the wall clock is CLOCK_MONOTONIC */
    bool hybrid;
    int group_count, hardware_groups;
    int width, hardware_width; /* slots up to the end of all groups, and of the hardware ones */
    uint64_t still; /* the events whose enabled time stood still between two of its own readings */
    struct user_group groups[];
};

/* How to take a reading. */
enum {
    READ_OWN = 1,       /* the caller is the counted thread, and nobody is stopping its counters */
    READ_BACKWARDS = 2, /* hardware last, so that a span that starts here holds no other read */
};

#define ALL_EVENTS UINT64_MAX

size_t user_reader_size(const struct counters *counters);

/* Sets up a zeroed reader, for counters that outlive it. Nobody may pause or resume meanwhile. */
void user_reader_open(struct user_reader *reader, const struct counters *counters,
                      const struct event_set *set, bool paused);
void user_reader_close(struct user_reader *reader);

/* In a forked child, where the pages are gone: puts blank ones in their place, for the sake of a
 * reading that the fork interrupted. */
void user_reader_blank(const struct user_reader *reader);

/* Fills the wall clock and the groups that have any of the events. False if one of them is lost. */
bool user_reader_take(struct user_reader *reader, uint64_t events, unsigned how, uint64_t *reading);

/* If there is one core type and one hardware group, and pages_read_group can read it and the clock,
 * its pages. */
const struct event_page *const *user_reader_quick_pages(const struct user_reader *reader);

/* Whether any of the events has been off for long, up to this reading of them. Its thread then
 * either slept or had its counter stopped. Each such stretch is told once. */
bool user_reader_was_idle(struct user_reader *reader, uint64_t events, const uint64_t *reading);

/* The events of the groups that are lost. */
uint64_t user_reader_lost(const struct user_reader *reader);

/* An event's count in a reading, or in a sum of differences. Zeros if it has no counter. */
struct count user_reader_count(const struct user_reader *reader, const uint64_t *reading,
                               int event);

/* steady_ns from the vDSO. Not through libc, where the host may have replaced it. */
uint64_t user_clock_ns(void);

/* The kernel's clock and a page's differ by nanoseconds, so a tiny difference can be negative. */
static inline uint64_t slot_value(uint64_t slot)
{
    return (int64_t)slot < 0 ? 0 : slot;
}
