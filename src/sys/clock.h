/* clock.h: a monotonic clock that does not jump when the process joins a time namespace.
 * Async-signal-safe. */
#pragma once

#include "sys/base.h"

/* What such jumps have added to CLOCK_MONOTONIC, modulo 2^64. */
extern uint64_t clock_jumps_ns __attribute__((visibility("hidden")));

uint64_t steady_ns(void);

/* Call these around anything that may change the namespace. Only a lone thread can change it. */
uint64_t clock_before_jump(void);
void clock_after_jump(uint64_t before);

/* How far steady_ns is ahead of the times that the kernel puts in samples. It opens a file. */
uint64_t steady_lead_on_kernel_ns(void);
