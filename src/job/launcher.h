/* launcher.h: this process's place in a parallel job, from the launcher's variables. */
#pragma once

#include "sys/text.h"

struct placement {
    bool launched;
    bool in_job; /* launched, or in a batch script: launcher_run_id may have an answer */
    ZEROED_PADDING(6);
    uint64_t rank;
    uint64_t ranks; /* where the launcher does not tell, a lower bound */
};

/* Rank 0 of 1 outside a launcher. Takes one pass over the environment. */
struct placement launcher_placement(void);

/* Appends an id that all ranks of this launch share, and that a rerun or another task of a job
 * array does not. False if the launcher gives nothing to make one from. */
bool launcher_run_id(struct text *id);
