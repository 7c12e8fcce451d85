/* seat.h: the CPU that a thread last ran on, and those that it may run on. Async-signal-safe. */
#pragma once

#include <sys/types.h>

#include "sys/text.h"

enum { MOST_CPUS = 1024 };

/* All zeros is "not known". */
struct seat {
    uint64_t allowed[MOST_CPUS / 64];
    uint32_t last_cpu;
    uint32_t knows_last_cpu;
};

/* The system calls that these two make. */
extern const uint16_t seat_calls[2];

void seat_read_own(struct seat *seat);

/* last_cpu is from the thread's file in /proc. */
void seat_read(struct seat *seat, pid_t tid, uint64_t last_cpu);

/* "0-3,8", as the kernel spells it; or nothing. */
void seat_put_allowed(struct text *out, const struct seat *seat);

/* How many CPUs such a list has. 0 if it is not a valid list. */
uint64_t cpu_list_count(const char *list);
