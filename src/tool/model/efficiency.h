/* efficiency.h: how much of an OpenMP or MPI run's time was useful, and where the rest went. The
 * factors are those of the POP metrics, and multiply to the whole: see docs/efficiency.md. */
#pragma once

#include "tool/model/teams.h"

enum factor {
    FACTOR_PARALLEL,
    FACTOR_LOAD_BALANCE,
    FACTOR_COMMUNICATION,
    FACTOR_SERIAL,
    FACTOR_COUNT
};

struct factor_info {
    const char *name, *title;
};

extern const struct factor_info factor_table[FACTOR_COUNT];

struct rank_time {
    uint64_t rank;
    double work_ns; /* outside MPI */
    double mpi_share;
};

/* A figure that is not known is negative, and the note says why. */
struct efficiency {
    double factors[FACTOR_COUNT];
    double wall_ns, useful_ns;
    double serial_ns; /* negative also without teams */
    uint64_t threads, processes;
    struct rank_time *ranks; /* in order; none without MPI regions */
    size_t rank_count;
    char *note; /* or NULL */
};

/* NULL if there is no team. expected_ranks is the launcher's figure. */
struct efficiency *efficiency_create(const struct team *teams, uint64_t expected_ranks);
void efficiency_destroy(struct efficiency *efficiency);

static inline bool efficiency_has_factors(const struct efficiency *efficiency)
{
    return efficiency->factors[FACTOR_LOAD_BALANCE] >= 0;
}

/* Whether any process has several threads. */
static inline bool efficiency_has_teams(const struct efficiency *efficiency)
{
    return efficiency->threads > efficiency->processes;
}

/* NULL if the rank has no MPI regions. */
const struct rank_time *efficiency_of_rank(const struct efficiency *efficiency, uint64_t rank);

/* Over the ranks, of which there must be some. */
struct rank_spread {
    const struct rank_time *busiest, *idlest;
    double mean_work_ns, mean_mpi_share;
};
struct rank_spread efficiency_over_ranks(const struct efficiency *efficiency);
