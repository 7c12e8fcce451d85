/* teams.h: where the time of each OpenMP or MPI process went, from the adapters' region rows.
 *
 *     teams_add_region(&teams, row);   (for each region row)
 *     teams_add_thread(teams, row);    (then for each thread's row)
 *     struct team_time time = team_time_of(team);
 */
#pragma once

#include "tool/base/lookup.h"
#include "tool/read/region_names.h"
#include "tool/read/row.h"

#define MPI_WORK_REGION "mpi:work"

enum region_role {
    ROLE_OTHER,
    ROLE_OMP_WORK,
    ROLE_OMP_WAIT,
    ROLE_MPI_WORK,
    ROLE_MPI_CALL,
    ROLE_MPI_SETUP, /* MPI_Init and MPI_Finalize */
};

enum region_role region_role_of(const struct loaded_row *row);

/* Whoever has the most time in such a region is held up, and not slow. */
static inline bool region_is_waiting(const struct loaded_row *row)
{
    enum region_role role = region_role_of(row);
    return role == ROLE_OMP_WAIT || role == ROLE_MPI_CALL || role == ROLE_MPI_SETUP;
}

/* One process. */
struct team {
    UT_hash_handle hh;
    struct team_member *members;
    struct team_region *regions; /* the parallel ones */
    uint64_t rank;
    bool has_mpi, has_waits, was_paused;
    /* Of its threads that have no such region. */
    bool has_unseen_workers; /* an OpenMP runtime started them */
    double outsiders_cpu_ns;
};

void teams_add_region(struct team **teams, const struct loaded_row *row);
void teams_add_thread(struct team *teams, const struct loaded_row *row);
void teams_free(struct team *teams);

/* The leader is the thread that called MPI_Init, or else the one that starts the parallel regions.
 * Times are in ns. */
struct team_time {
    uint64_t threads;   /* the most that lived at once */
    double life;        /* the leader's */
    double wall;        /* the same, or with MPI the part between MPI_Init and MPI_Finalize */
    double outside_mpi; /* of that */
    double serial;      /* of that, what lay outside parallel regions too */
    double useful;      /* the serial time, and all the threads' work in parallel regions */
    double critical;    /* the serial time, and each parallel region's longest thread */
    bool lacks_lives;   /* a member has no thread row */
    bool has_many_leaders;
    bool is_mismatched; /* the parallel regions cover other times than MPI's do */
};

struct team_time team_time_of(const struct team *team);
