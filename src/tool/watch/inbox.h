/* inbox.h: what comes to the watcher by itself, from the kernel's rings and from the shims. A run
 * that only counts has neither, and then these do nothing. */
#pragma once

#include "tool/watch/links.h"
#include "tool/watch/roster.h"

/* False, with the cause in why. */
bool inbox_open_rings(struct roster *roster, struct text *why);
bool inbox_has_rings(void);

/* Valid, and empty, even without inbox_open_links. */
struct links *inbox_links(void);
bool inbox_open_links(struct roster *roster);

/* Readable when inbox_tend has work; or 0. */
int inbox_fd(void);

/* Returns when it is next due. */
uint64_t inbox_tend(void);

/* For long loops. It is cheap, and removes no member or thread that a loop may be at. */
void inbox_keep_up(void);

/* Takes the notices that have come. */
void inbox_receive(void);

/* Takes all, and writes the samples and their account. cpu_ns is what they were taken from, or 0.
 */
void inbox_empty(uint64_t cpu_ns);

/* For a thread that is running already, with all that it starts. */
void inbox_sample_thread(pid_t tid);
void inbox_drop_threads(void);

/* In the process that goes on after pcrun. */
void inbox_take_over(void);
void inbox_close(void);
