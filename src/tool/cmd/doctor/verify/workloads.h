/* workloads.h: work of known size. The tool does it itself, in a second process under the shim. */
#pragma once

#include "sys/base.h"

/* The thread that does the work, and its regions. */
#define WORKLOAD_THREAD "workload"
#define SMALL_SET_REGION "small set"
#define LARGE_SET_REGION "large set"
#define LOOP_REGION "loop"
#define NO_CALLS_REGION "read with no system call" /* an empty one, entered only if that is so */

enum { SMALL_SET_LINES = 32, LOOP_REGION_INSTRUCTIONS = 200000 };

/* Does what a request of the form NAME:SIZE asks for, and returns an exit status:
 *
 *     loop      SIZE instructions, of which half are branches
 *     regions   the same, in calls of LOOP_REGION
 *     faults    SIZE page faults
 *     spin      a nap, and SIZE ns of CPU time
 *     walks     SIZE loads from SMALL_SET_LINES cache lines, then one from each of SIZE lines
 */
int workload_run(const char *request);

/* A round number of the loop's instructions that takes about this much CPU time here. */
uint64_t instructions_that_take(uint64_t ns);
