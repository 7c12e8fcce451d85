/* remainder.h: a row for all that the kernel charged to a command and no other row holds.
 *
 * A static child, one that cleared its environment, or one that was killed leaves no row, and would
 * look like a saving. Under compare, pcrun adds this row to the report, so that stored runs get the
 * same verdict as fresh ones. It also holds each process's loading and teardown. */
#pragma once

/* Asks pcrun for the row. The program does not see this variable. */
#define REMAINDER_VARIABLE "PCSHIM_REMAINDER"

/* The entry cell of the row, and of an empty one that says that processes were left running. */
#define REMAINDER_ENTRY "(remainder)"
#define LEFT_RUNNING_ENTRY "(left running)"
