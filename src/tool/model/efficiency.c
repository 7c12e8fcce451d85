#include "tool/model/efficiency.h"

#include <math.h>

#include "tool/base/figure.h"
#include "tool/model/coverage.h"

#define UNKNOWN (-1.0)

const struct factor_info factor_table[FACTOR_COUNT] = {
    [FACTOR_PARALLEL] = {"parallel", "parallel efficiency"},
    [FACTOR_LOAD_BALANCE] = {"load_balance", "load balance"},
    [FACTOR_COMMUNICATION] = {"communication", "communication"},
    [FACTOR_SERIAL] = {"serial", "serial"},
};

/* Each time is summed over all threads, and is what the run would take with one more loss gone. */
struct sums {
    double wall;
    double critical; /* if communication were free */
    double balanced; /* and all parallel work were even */
    double useful;   /* and no thread stood by during serial work */
    double serial, lives, outsiders_cpu;
    double longest_wall, longest_critical; /* of one process */
    bool has_unseen_workers, lacks_waits, lacks_lives, has_many_leaders, is_mismatched;
};

static void add_team(struct efficiency *efficiency, struct sums *sums, const struct team *team)
{
    struct team_time time = team_time_of(team);
    double threads = (double)time.threads;
    double balanced = fmin(time.serial + (time.useful - time.serial) / threads, time.wall);
    double critical = fmax(time.critical, balanced);
    sums->wall += threads * time.wall;
    sums->critical += threads * critical;
    sums->balanced += threads * balanced;
    sums->useful += fmin(time.useful, threads * balanced);
    sums->serial += threads * time.serial;
    sums->lives += threads * fmax(time.life, time.wall);
    sums->outsiders_cpu += team->outsiders_cpu_ns;
    sums->longest_wall = fmax(sums->longest_wall, time.wall);
    sums->longest_critical = fmax(sums->longest_critical, critical);
    sums->has_unseen_workers |= team->has_unseen_workers;
    sums->lacks_waits |= team->regions && !team->has_waits && time.threads > 1;
    sums->lacks_lives |= team->regions && time.lacks_lives;
    sums->has_many_leaders |= time.has_many_leaders;
    sums->is_mismatched |= time.is_mismatched;
    efficiency->threads += time.threads;
    efficiency->processes++;
    if (team->has_mpi)
        APPEND_TO(efficiency->ranks, efficiency->rank_count) =
            (struct rank_time){.rank = team->rank, .work_ns = time.outside_mpi};
}

static int by_rank(const void *left, const void *right)
{
    const struct rank_time *a = left, *b = right;
    return ORDER_OF(a->rank, b->rank);
}

/* Ranks wait for each other, if only in MPI_Finalize. So each takes as long as the slowest. */
static void couple_ranks(struct efficiency *efficiency, struct sums *sums)
{
    sums->wall = (double)efficiency->threads * sums->longest_wall;
    sums->critical = (double)efficiency->threads * sums->longest_critical;
    qsort(efficiency->ranks, efficiency->rank_count, sizeof *efficiency->ranks, by_rank);
    for (size_t index = 0; index < efficiency->rank_count; index++)
        efficiency->ranks[index].mpi_share =
            1 - efficiency->ranks[index].work_ns / fmax(sums->longest_wall, 1);
}

static bool repeats_a_rank(const struct efficiency *efficiency)
{
    for (size_t index = 1; index < efficiency->rank_count; index++)
        if (efficiency->ranks[index].rank == efficiency->ranks[index - 1].rank)
            return true;
    return false;
}

/* Why no figure can be given, or NULL. */
static char *find_obstacle(struct efficiency *efficiency, const struct sums *sums,
                           uint64_t expected_ranks)
{
    if (repeats_a_rank(efficiency)) {
        efficiency->rank_count = 0;
        return must_format("the run holds several MPI launches. Give each a pcrun of its own");
    }
    if (expected_ranks > 1 && !efficiency->rank_count)
        return must_format("the ranks have no MPI regions, so their waiting would pass for work. "
                           "Use --regions mpi,omp");
    if (efficiency->rank_count && efficiency->rank_count < expected_ranks)
        return must_format("these reports have MPI regions for only %s of the %s ranks",
                           figure_commas(efficiency->rank_count).text,
                           figure_commas(expected_ranks).text);
    if (sums->lacks_lives)
        return must_format("some threads with OpenMP regions have no row in the main report");
    if (sums->has_many_leaders)
        return must_format("more than one thread of a process starts parallel regions or MPI");
    if (sums->is_mismatched)
        return must_format("some parallel regions lie outside MPI's regions, or in a pause");
    if (sums->lacks_waits)
        return must_format(
            "the time at OpenMP's barriers was not recorded. Unset OMP_CANCELLATION");
    return sums->useful > 0 ? NULL : must_format("the regions hold no time");
}

/* Why the threads with regions are not all that worked, or NULL. */
static char *find_outsiders(const struct sums *sums)
{
    if (sums->has_unseen_workers)
        return must_format("the ranks' OpenMP threads have no regions. Use --regions mpi,omp");
    if (is_much_cpu_time(sums->outsiders_cpu, sums->lives))
        return must_format(
            "threads that are neither OpenMP's nor a rank's main one used %s of CPU time",
            figure_time(sums->outsiders_cpu).text);
    return NULL;
}

static void settle(struct efficiency *efficiency, const struct sums *sums, uint64_t expected_ranks)
{
    double *factors = efficiency->factors, threads = (double)efficiency->threads;
    char *reason = find_obstacle(efficiency, sums, expected_ranks);
    if (reason) {
        efficiency->note = must_format("Efficiency is not known: %s.", reason);
        free(reason);
        return;
    }
    efficiency->wall_ns = sums->wall / threads;
    factors[FACTOR_COMMUNICATION] = sums->critical / sums->wall;
    factors[FACTOR_LOAD_BALANCE] = sums->balanced / sums->critical;
    reason = find_outsiders(sums);
    if (reason) {
        efficiency->note = must_format("Parallel and serial efficiency are not known: %s.", reason);
        free(reason);
        return;
    }
    factors[FACTOR_SERIAL] = sums->useful / sums->balanced;
    factors[FACTOR_PARALLEL] = sums->useful / sums->wall;
    efficiency->useful_ns = sums->useful;
    if (efficiency_has_teams(efficiency))
        efficiency->serial_ns = sums->serial / threads;
}

struct efficiency *efficiency_create(const struct team *teams, uint64_t expected_ranks)
{
    bool has_mpi = false;
    for (const struct team *team = teams; team; team = team->hh.next)
        has_mpi |= team->has_mpi;
    struct efficiency efficiency = {.factors = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN},
                                    .wall_ns = UNKNOWN,
                                    .useful_ns = UNKNOWN,
                                    .serial_ns = UNKNOWN};
    struct sums sums = {0};
    for (const struct team *team = teams; team; team = team->hh.next)
        if (has_mpi ? team->has_mpi : team->regions != NULL)
            add_team(&efficiency, &sums, team);
    if (!efficiency.processes)
        return NULL;
    if (efficiency.rank_count)
        couple_ranks(&efficiency, &sums);
    settle(&efficiency, &sums, expected_ranks);
    return memcpy(must_alloc(1, sizeof efficiency), &efficiency, sizeof efficiency);
}

void efficiency_destroy(struct efficiency *efficiency)
{
    if (!efficiency)
        return;
    free(efficiency->ranks);
    free(efficiency->note);
    free(efficiency);
}

const struct rank_time *efficiency_of_rank(const struct efficiency *efficiency, uint64_t rank)
{
    if (!efficiency->rank_count)
        return NULL;
    return bsearch(&(struct rank_time){.rank = rank}, efficiency->ranks, efficiency->rank_count,
                   sizeof *efficiency->ranks, by_rank);
}

struct rank_spread efficiency_over_ranks(const struct efficiency *efficiency)
{
    struct rank_spread spread = {.busiest = efficiency->ranks, .idlest = efficiency->ranks};
    double count = (double)efficiency->rank_count;
    for (const struct rank_time *rank = efficiency->ranks;
         rank < efficiency->ranks + efficiency->rank_count; rank++) {
        if (rank->work_ns > spread.busiest->work_ns)
            spread.busiest = rank;
        if (rank->work_ns < spread.idlest->work_ns)
            spread.idlest = rank;
        spread.mean_work_ns += rank->work_ns / count;
        spread.mean_mpi_share += rank->mpi_share / count;
    }
    return spread;
}
