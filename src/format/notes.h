/* notes.h: the space-separated codes in a row's note column. */
#pragma once

#include "events/event.h"

/* X(identifier, code, whether it explains an empty cell, meaning) */
#define NOTES(X)                                                                                   \
    X(UNKNOWN_EVENT, "unknown-event", true, "no event has this name")                              \
    X(UNSUPPORTED, "unsupported", true, "this CPU, hypervisor or kernel does not offer the event") \
    X(DENIED, "denied", true, "the kernel denied access to the event")                             \
    X(KERNEL_ONLY, "kernel-only", true,                                                            \
      "the event happens only in the kernel, which was excluded")                                  \
    X(NO_FDS, "no-fds", true, "no descriptor was left for the counter")                            \
    X(FD_CLOSED, "fd-closed", true, "the program closed the counter's descriptor")                 \
    X(OPEN_FAILED, "open-failed", true, "the kernel could not open the counter")                   \
    X(NEVER_RAN, "never-ran", true, "the event never got a hardware counter")                      \
    X(STUCK_ZERO, "stuck-zero", true, "the counter stayed at 0 while the thread ran")              \
    X(STOPPED, "stopped", true, "the counter was stopped while its thread ran")                    \
    X(PAUSED, "paused", true, "events were paused for some or all of the time")                    \
    X(NO_PROC, "no-proc", true, "the kernel's accounting could not be read from /proc")            \
    X(NO_THREAD, "no-thread", true, "no counter was open on the threads that used this time")      \
    X(LATE_START, "late-start", true, "the thread or process was noticed only after its start")    \
    X(NOT_READ, "not-read", true, "regions read this event only when it is asked for by name")     \
    X(WRAPPED, "wrapped", true,                                                                    \
      "the energy counter went unread for so long that it may have wrapped twice")                 \
    X(MULTIPLEXED, "multiplexed", false, "counts are estimates, scaled up from part of the time")  \
    X(FROM_RUSAGE, "from-rusage", false, "a count comes from the kernel's accounting")             \
    X(UNFILTERED, "unfiltered", false,                                                             \
      "the PMU cannot tell user from kernel mode, and counts both")                                \
    X(OUTSIDE, "outside", false, "counted from outside the process")                               \
    X(REGION_OPEN, "region-open", false, "a region was still open, and is counted up to here")     \
    X(REGION_UNMATCHED, "region-unmatched", false, "a region was ended that had not begun")        \
    X(REGION_LIMIT, "region-limit", false, "regions past a limit were not counted")                \
    X(REGION_FORKED, "region-forked", false, "a region began before fork, and counts from there")  \
    X(LEFT_RUNNING, "left-running", false, "processes still ran when pcrun ended")                 \
    X(LAST_SEEN, "last-seen", true,                                                                \
      "the thread ended unseen, and pcrun's last look at it stands in")                            \
    X(NO_STACK, "no-stack", false, "pcrun could not read the thread's call or its stack")          \
    X(ONLY_TIMED, "only-timed", true, "too frequent for a system call; -e counts it all the same") \
    X(REGION_COST, "region-cost", false, "marking regions took over 2% of the thread's time")

enum note_index {
#define X(identifier, ...) NOTE_INDEX_##identifier,
    NOTES(X)
#undef X
        NOTE_COUNT
};

/* A set of notes is a uint32_t of these. */
enum note {
#define X(identifier, ...) NOTE_##identifier = 1 << NOTE_INDEX_##identifier,
    NOTES(X)
#undef X
};

/* Arrays, not pointers, in this and the other tables: each pointer costs the host a relocation. */
struct note_info {
    char code[20];
    bool explains_empty;
    char meaning[75];
};

extern const struct note_info note_table[NOTE_COUNT];

uint32_t note_of_fault(enum event_fault fault);
void notes_write(struct text *out, uint32_t notes);

/* Codes that this version does not know are left out. */
uint32_t notes_parse(const char *cell, size_t length);
