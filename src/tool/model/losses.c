#include "tool/model/losses.h"

#include <inttypes.h>

#include "tool/model/spread.h"

/* Where the POP metrics draw the line. */
#define ACCEPTABLE_EFFICIENCY 0.8

/* The one that costs the threads most, or NULL if none costs much. */
static const struct group *longest_wait(const struct run_summary *run)
{
    const struct efficiency *efficiency = run->efficiency;
    double threads = (double)efficiency->threads;
    double most_ns = LEAST_SHARE_OF_THE_RUN * threads * efficiency->wall_ns;
    const struct group *longest = NULL;
    for (size_t index = 0; index < run->regions.count; index++) {
        const struct group *region = run->regions.list[index];
        enum region_role role = region_role_of(region->first);
        double ns = group_weight(region);
        if (role == ROLE_MPI_CALL) /* the rank's other threads stand by meanwhile */
            ns *= threads / (double)efficiency->processes;
        if ((role == ROLE_MPI_CALL || role == ROLE_OMP_WAIT) && ns > most_ns) {
            longest = region;
            most_ns = ns;
        }
    }
    return longest;
}

static char *describe_size(const struct efficiency *efficiency)
{
    char *text = NULL;
    if (efficiency->processes > 1)
        must_append(&text, "", "%s %s", figure_commas(efficiency->processes).text,
                    efficiency->rank_count ? "ranks" : "processes");
    if (!text || efficiency_has_teams(efficiency))
        must_append(&text, " with ", "%s",
                    figure_counted(efficiency->threads, "thread", "threads").text);
    must_append(&text, ", ", "over %s", figure_time(efficiency->wall_ns).text);
    if (efficiency->rank_count)
        must_append(&text, " ", "after MPI_Init");
    else if (efficiency->processes > 1)
        must_append(&text, " ", "on average");
    return text;
}

static char *describe_balance(const struct efficiency *efficiency)
{
    if (efficiency->rank_count < 2)
        return must_format("the mean thread's work against the longest, region by region");
    struct rank_spread ranks = efficiency_over_ranks(efficiency);
    return must_format("ranks work for %s to %s (rank %" PRIu64 ")%s",
                       figure_time(ranks.idlest->work_ns).text,
                       figure_time(ranks.busiest->work_ns).text, ranks.busiest->rank,
                       efficiency_has_teams(efficiency) ? "; also threads" : "");
}

static char *describe_communication(const struct efficiency *efficiency)
{
    if (!efficiency->rank_count)
        return must_format("barriers at which even a region's longest thread waits");
    struct rank_spread ranks = efficiency_over_ranks(efficiency);
    return must_format(
        "ranks spend %s to %s in MPI (mean %s)%s", figure_percent(ranks.busiest->mpi_share).text,
        figure_percent(ranks.idlest->mpi_share).text, figure_percent(ranks.mean_mpi_share).text,
        efficiency_has_teams(efficiency) ? "; also barriers" : "");
}

char *factor_detail(const struct run_summary *run, enum factor factor)
{
    const struct efficiency *efficiency = run->efficiency;
    switch (factor) {
    case FACTOR_PARALLEL:
        return describe_size(efficiency);
    case FACTOR_LOAD_BALANCE:
        return describe_balance(efficiency);
    case FACTOR_COMMUNICATION:
        return describe_communication(efficiency);
    default:
        if (efficiency->serial_ns >= 0)
            return must_format("%s outside parallel regions",
                               figure_time(efficiency->serial_ns).text);
        if (efficiency->note)
            return must_format("%s", "");
        return must_format("each %s has one thread", efficiency->rank_count ? "rank" : "process");
    }
}

bool run_knows_work_of_ranks(const struct run_summary *run)
{
    return run->efficiency && run->efficiency->rank_count > 1 &&
           efficiency_has_factors(run->efficiency);
}

static enum factor lowest_factor(const struct efficiency *efficiency)
{
    enum factor lowest = FACTOR_LOAD_BALANCE;
    for (enum factor factor = lowest; factor < FACTOR_COUNT; factor++)
        if (efficiency->factors[factor] < efficiency->factors[lowest])
            lowest = factor;
    return lowest;
}

static void find_inefficiency(struct findings *findings, const struct run_summary *run)
{
    static const char *const causes[FACTOR_COUNT] = {[FACTOR_LOAD_BALANCE] = "uneven work",
                                                     [FACTOR_COMMUNICATION] = "communication",
                                                     [FACTOR_SERIAL] = "serial code"};
    const struct efficiency *efficiency = run->efficiency;
    double parallel = efficiency->factors[FACTOR_PARALLEL];
    if (parallel < 0 || parallel >= ACCEPTABLE_EFFICIENCY ||
        (1 - parallel) * efficiency->wall_ns < LEAST_DIFFERENCE_NS)
        return;
    enum factor lowest = lowest_factor(efficiency);
    const struct group *wait = longest_wait(run);
    char *text = must_format("The run is %.0f%% efficient, and loses most to %s", 100 * parallel,
                             causes[lowest]);
    if (lowest == FACTOR_SERIAL)
        must_append(&text, ": ", "%s of its %s lie outside parallel regions",
                    figure_time(efficiency->serial_ns).text, figure_time(efficiency->wall_ns).text);
    else if (wait)
        must_append(&text, ". ", "The longest wait is in %s", wait->label);
    findings_add(findings, "inefficient", false, "%s.", text);
    free(text);
}

static const char *host_of(const struct run_summary *run, const struct rank_time *rank)
{
    for (size_t index = 0; index < run->ranks.count; index++)
        if (run->ranks.list[index]->rank_time == rank)
            return run->ranks.list[index]->first->text[COLUMN_HOST];
    return NULL;
}

static void find_awaited_rank(struct findings *findings, const struct run_summary *run)
{
    const struct efficiency *efficiency = run->efficiency;
    struct rank_spread ranks = efficiency_over_ranks(efficiency);
    const struct rank_time *busiest = ranks.busiest;
    double excess_ns = busiest->work_ns - ranks.mean_work_ns;
    /* Where the ranks hardly work at all, their differences hold nobody up. */
    if (!is_uneven(busiest->work_ns / ranks.mean_work_ns) || excess_ns < LEAST_DIFFERENCE_NS ||
        excess_ns < LEAST_SHARE_OF_THE_RUN * efficiency->wall_ns)
        return;
    size_t alike = 0;
    for (size_t index = 0; index < efficiency->rank_count; index++)
        if (&efficiency->ranks[index] != busiest &&
            is_uneven(efficiency->ranks[index].work_ns / ranks.mean_work_ns))
            alike++;
    struct figure others =
        figure_format(" %s well above it too.", figure_counted(alike, "more is", "more are").text);
    char *who = must_format("rank %" PRIu64, busiest->rank);
    const char *host = host_of(run, busiest);
    if (host && run->total.hosts_differ)
        must_append(&who, " on ", "%s", host);
    findings_add(findings, "awaited-rank", false,
                 "The other ranks wait for %s: it works for %s outside MPI, %.2fx the mean.%s", who,
                 figure_time(busiest->work_ns).text, busiest->work_ns / ranks.mean_work_ns,
                 alike ? others.text : "");
    free(who);
}

void find_losses(struct findings *findings, const struct run_summary *run)
{
    if (run->efficiency)
        find_inefficiency(findings, run);
    if (run_knows_work_of_ranks(run))
        find_awaited_rank(findings, run);
}
