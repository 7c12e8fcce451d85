/* rings.h: samples of a whole tree of processes, from outside. Each CPU has one ring, and one event
 * that all threads inherit. */
#pragma once

#include "tool/watch/sample_files.h"

struct rings;

/* They wake the poller as they fill. Unless pcrun attaches, the events pass to the next program
 * that it starts. NULL, with the cause in why, if they cannot be had. */
struct rings *rings_open(const struct watch *watch, const struct roster *roster, int poller,
                         struct text *why);

/* Also samples a thread that is running already, and all that it starts. Returns 0 or -errno. */
int rings_add_thread(struct rings *rings, pid_t tid);

/* Stops sampling the threads that were added since the last rings_keep_threads. */
void rings_drop_threads(struct rings *rings);
void rings_keep_threads(struct rings *rings);

/* It takes effect at its own time among the records. */
void rings_take_notice(struct rings *rings, pid_t pid, const struct notice *notice);

/* Whether they should be drained before long. It makes no system call. */
bool rings_are_filling(struct rings *rings);

/* Moves the records from before this time, on the kernel's clock, to their files. */
void rings_drain(struct rings *rings, uint64_t until_ns);

/* Writes out what has gathered, and what was lost. */
void rings_write(struct rings *rings);

/* The same, with what the events tell of themselves. For that the kernel walks through every
 * thread, so it is for the end. cpu_ns is the threads' time, or 0. */
void rings_write_account(struct rings *rings, uint64_t cpu_ns);

/* In a forked child, which has the events and not their mappings. */
void rings_map_again(struct rings *rings);
void rings_close(struct rings *rings);
