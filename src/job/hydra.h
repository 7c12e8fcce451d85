/* hydra.h: MPICH's launcher exports no job id, but its proxy's command line has one. */
#pragma once

#include "sys/text.h"

/* Finds the proxy among this process's ancestors, and appends the HOST-PORT on which its mpiexec
 * listens, which is the same on every host. Returns when the proxy started, in ticks since boot,
 * through started. False if there is no proxy in sight. */
bool hydra_find_launch(struct text *address, uint64_t *started);
