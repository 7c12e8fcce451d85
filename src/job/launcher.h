/* launcher.h: this process's place in a parallel job, from the launcher's variables. */
#pragma once

#include "sys/text.h"

/* Short, since the shim's state has to fit one page. It also leaves the struct no padding. */
enum { JOB_ID_SIZE = 22 };
#define NO_JOB "none"

struct placement {
    bool launched;
    bool in_job;           /* launched, or in a batch script: launcher_run_id may have an answer */
    char job[JOB_ID_SIZE]; /* as the batch system lists it, or NO_JOB; empty if unknown */
    uint64_t rank;
    uint64_t ranks; /* where the launcher does not tell, a lower bound */
};

/* Rank 0 of 1 outside a launcher. Takes one pass over the environment. */
struct placement launcher_placement(void);

/* Appends an id that all ranks of this launch share, and that a rerun or another task of a job
 * array does not. False if the launcher gives nothing to make one from. */
bool launcher_run_id(struct text *id);
