/* launcher.h: this process's place in an MPI or Slurm job, from the launcher's variables. */
#pragma once

#include "sys/text.h"

struct placement {
    bool launched;
    uint64_t rank;
    uint64_t ranks; /* where the launcher does not tell, rank + 1 */
};

/* Rank 0 of 1 outside a launcher. */
struct placement launcher_placement(void);

/* Appends an id that all ranks of this job step share. False if the launcher gives none. */
bool launcher_run_id(struct text *id);
