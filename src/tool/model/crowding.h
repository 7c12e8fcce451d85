/* crowding.h: busy threads that have too few CPUs between them. */
#pragma once

#include "tool/base/lookup.h"
#include "tool/model/group.h"

/* The busy threads of one host that may run on the same CPUs. */
struct crowd {
    UT_hash_handle hh;
    struct group threads;
    struct loaded_row *second; /* beside the group's first */
};

void crowds_add(struct crowd **crowds, const struct loaded_row *row);
void crowds_free(struct crowd *crowds);

uint64_t crowd_cpus(const struct crowd *crowd);

/* How many were alive at a time, on average, if that was more than their CPUs could serve; or 0. */
double crowd_excess_size(const struct crowd *crowd);
