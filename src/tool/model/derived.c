/* derived.c: the derived columns, and where people see each column. */
#include "tool/model/columns.h"

#include <math.h>
#include <stdlib.h>

#include "tool/model/coverage.h"
#include "tool/model/efficiency.h"
#include "tool/model/speedup.h"
#include "tool/model/spread.h"
#include "tool/model/waits.h"

/* Each function gets its column, but few need it. */
#define DERIVE(function)                                                              \
    static struct datum function(const struct column *column __attribute__((unused)), \
                                 const struct line *line)

static const struct datum blank = {.kind = DATUM_BLANK}, missing = {.kind = DATUM_MISSING};

DERIVE(threads)
{
    return datum_whole(line->group->threads);
}

DERIVE(processes)
{
    return datum_whole(line->group->processes);
}

DERIVE(runs)
{
    return line->group->runs ? datum_whole(line->group->runs) : blank;
}

DERIVE(rank_count)
{
    return line->group->ranks && !line->is_sum ? datum_whole(line->group->ranks) : blank;
}

DERIVE(share)
{
    double all = group_weight(line->total);
    return all > 0 ? datum_real(group_weight(line->group) / all) : blank;
}

DERIVE(cores)
{
    const struct group *whole = line->keys & KEY_INTERVAL ? line->group : line->total;
    double span_ns = group_figure(whole, AMOUNT_WALL_NS);
    return span_ns > 0 ? datum_real(group_figure(line->group, AMOUNT_CPU_NS) / span_ns) : missing;
}

/* The kernel splits CPU time by sampling at its tick, so a short time's split is mere chance. */
DERIVE(system_share)
{
    const struct sum *system = group_sum(line->group, AMOUNT_SYSTEM_NS);
    return system->cpu_ns < 100 * NS_PER_MS
               ? blank
               : datum_real((double)system->value / (double)system->cpu_ns);
}

/* Of the threads' lives. The kernel books a wait when it ends, and 0.1.0 left the first one out of
 * a row's span, so a life is taken to be at least as long as its running and waiting. */
static struct datum share_of_life(const struct line *line, int amount, int waiting)
{
    const struct sum *part = group_sum(line->group, amount),
                     *life = group_sum(line->group, AMOUNT_WALL_NS);
    wide_count awake_ns = group_sum(line->group, AMOUNT_CPU_NS)->thread_sum +
                          group_sum(line->group, waiting)->thread_sum;
    if (!line->group->threads)
        return blank;
    if (!life->thread_sum || part->threads != life->threads)
        return missing;
    return datum_real((double)part->thread_sum / (double)MAX_OF(life->thread_sum, awake_ns));
}

DERIVE(first_input_in_life)
{
    return share_of_life(line, column->inputs[0], amounts_find(line->amounts, "runqueue-wait"));
}

DERIVE(asleep)
{
    struct datum running = share_of_life(line, AMOUNT_CPU_NS, column->inputs[1]);
    struct datum waiting = share_of_life(line, column->inputs[1], column->inputs[1]);
    if (running.kind != DATUM_REAL || waiting.kind != DATUM_REAL)
        return line->group->threads ? missing : blank;
    return datum_real(fmax(1 - running.number - waiting.number, 0));
}

/* A program that was counted from outside has one row for all its threads. */
DERIVE(busy)
{
    if (line->group->rows == 1 && row_is_from_outside(line->group->first))
        return datum_real(group_ratio(line->group, AMOUNT_CPU_NS, AMOUNT_WALL_NS));
    return share_of_life(line, AMOUNT_CPU_NS, NO_AMOUNT);
}

DERIVE(sum_of_inputs)
{
    const struct sum *one = group_sum(line->group, column->inputs[0]);
    const struct sum *other = group_sum(line->group, column->inputs[1]);
    struct datum sum = one->rows && other->rows ? datum_whole(one->value + other->value) : missing;
    sum.partial = group_falls_short(line->group, column->inputs[0]);
    return sum;
}

/* NULL unless the line has several threads that should be alike. */
static const struct sum *peers_of(const struct line *line)
{
    bool has_peers = !line->is_sum && group_imbalance(line->group) > 0;
    return has_peers ? group_sum(line->group, group_weight_amount(line->group)) : NULL;
}

DERIVE(lightest)
{
    return peers_of(line) ? datum_whole(peers_of(line)->min) : blank;
}

DERIVE(mean)
{
    return peers_of(line) ? datum_whole(peers_of(line)->thread_sum / peers_of(line)->threads)
                          : blank;
}

DERIVE(heaviest)
{
    return peers_of(line) ? datum_whole(peers_of(line)->max) : blank;
}

DERIVE(imbalance)
{
    return peers_of(line) ? datum_real(group_imbalance(line->group)) : blank;
}

/* Where each rank has one thread in the region, the imbalance between threads says it all. */
DERIVE(rank_imbalance)
{
    struct groups ranks = line->group->by_rank;
    if (ranks.count < 2 || ranks.count >= line->group->threads)
        return blank;
    struct spread spread = spread_of(ranks, AMOUNT_WALL_NS);
    spread_release(&spread);
    return spread.mean > 0 ? datum_real(spread.max / spread.mean) : blank;
}

static struct datum heaviest_if_uneven(const struct group *group)
{
    static struct figure name;
    if (!is_uneven(group_imbalance(group)))
        return blank;
    name = group_heaviest(group);
    return (struct datum){.kind = DATUM_TEXT, .text = name.text};
}

DERIVE(busiest)
{
    return line->is_sum ? blank : heaviest_if_uneven(line->group);
}

/* For a region of waiting, the thread that the others wait for, unless it also waits longest. */
DERIVE(slowest)
{
    const struct group *region = line->group, *work = region->work;
    if (line->is_sum || !region_is_waiting(region->first))
        return busiest(column, line);
    if (!work || (double)group_sum(region, AMOUNT_WALL_NS)->max < LEAST_DIFFERENCE_NS ||
        (work->heaviest.rank == region->heaviest.rank &&
         work->heaviest.tid == region->heaviest.tid))
        return blank;
    return heaviest_if_uneven(work);
}

DERIVE(in_mpi)
{
    return line->group->rank_time ? datum_real(line->group->rank_time->mpi_share) : blank;
}

DERIVE(parallel_efficiency)
{
    const struct efficiency *efficiency = line->group->efficiency;
    return efficiency && !line->is_sum ? datum_real(efficiency->factors[FACTOR_PARALLEL]) : blank;
}

DERIVE(speedup)
{
    return line->group->baseline && !line->is_sum ? datum_real(group_speedup(line->group)) : blank;
}

DERIVE(of_life)
{
    return datum_real(wait_share(line->group));
}

/* With no other key, the line's label says it. */
DERIVE(waited_for)
{
    static char *text;
    if (line->keys == KEY_WAIT || line->is_sum)
        return blank;
    free(text);
    text = row_wait_label(line->group->first);
    return (struct datum){.kind = DATUM_TEXT, .text = text};
}

DERIVE(share_of_kind)
{
    if (!line->group->waited_ns)
        return missing;
    double share = life_share(line->group, line->group->waited_ns[column->wait]);
    return share > 0 ? datum_real(share) : blank;
}

DERIVE(unsampled)
{
    double share = life_unsampled_share(line->group);
    return share > 0 ? datum_real(share) : blank;
}

static bool hosts_are_news(const struct line *total)
{
    return total->group->hosts_differ && !(total->keys & KEY_HOST);
}

static bool runs_have_jobs(const struct line *total)
{
    const struct group *runs = total->group;
    const char *job = runs->first ? runs->first->text[COLUMN_JOB] : "";
    return total->keys == KEY_RUN && (runs->jobs_differ || (*job && strcmp(job, NO_JOB) != 0));
}

static bool lacks_waits(const struct line *total)
{
    return amounts_find(total->amounts, "runqueue-wait") == NO_AMOUNT;
}

static bool lacks_switch_event(const struct line *total)
{
    int event = amounts_find(total->amounts, "context-switches");
    return !group_sum(total->group, event)->rows || group_falls_short(total->group, event);
}

enum {
    ON_CPU_TIME = ON_ALL & ~ON_REGIONS,
    ON_PEERS = ON_POOLS | ON_NAMES,
    ON_OWNERS = ON_PROCESSES | ON_RANKS | ON_PROGRAMS | ON_HOSTS
};

// clang-format off
const struct column column_entries[] = {
    {.name = "host", .on = ON_THREADS | ON_PROCESSES | ON_RANKS, .is_useful = hosts_are_news},
    {.name = "job", .on = ON_HOSTS, .spare_on = ON_HOSTS, .turn = 1, .is_useful = runs_have_jobs},
    {.name = "runs", .unit = UNIT_COUNT, .derive = runs, .on = ON_HOSTS | ON_PROGRAMS},
    {.name = "rank_count", .title = "ranks", .unit = UNIT_COUNT, .derive = rank_count,
     .scopes = IN_MAIN, .on = ON_HOSTS},
    {.name = "processes", .unit = UNIT_COUNT, .derive = processes,
     .on = ON_PROGRAMS | ON_HOSTS, .spare_on = ON_HOSTS, .turn = 4},
    {.name = "threads", .brief = "n", .unit = UNIT_COUNT, .derive = threads,
     .on = (ON_ALL & ~ON_THREADS) | ON_LIVES, .spare_on = ON_RANKS, .turn = 1},
    {.name = "calls", .on = ON_REGIONS},
    {.name = "wall_ns", .title = "wall time", .brief = "time",
     .on = ON_ALL & ~(ON_PEERS | ON_PROGRAMS), .spare_on = ON_THREADS | ON_PROCESSES, .turn = 1},
    {.name = "speed_up", .title = "speed-up", .unit = UNIT_FACTOR, .derive = speedup, .scopes = IN_MAIN,
     .on = ON_HOSTS, .help = "The wall time of the run with the fewest ranks and threads, over this one's"},
    {.name = "parallel_efficiency", .title = "efficiency", .unit = UNIT_SHARE, .derive = parallel_efficiency,
     .scopes = IN_MAIN, .on = ON_HOSTS, .help = "Useful time, over threads times wall time"},
    {.name = "in_mpi", .title = "in MPI", .unit = UNIT_SHARE, .derive = in_mpi, .scopes = IN_MAIN,
     .on = ON_RANKS, .help = "Its part of the time from MPI_Init to MPI_Finalize"},
    {.name = "cpu_ns", .title = "CPU time", .on = ON_CPU_TIME,
     .help = "Time on a CPU, in user and kernel mode"},
    {.name = "user_ns", .title = "user time"},
    {.name = "system_ns", .title = "system time"},
    {.name = "share", .unit = UNIT_SHARE, .derive = share, .input_names = {"cpu_ns"},
     .on = ON_CPU_TIME, .spare_on = ON_RANKS | ON_HOSTS, .turn = 2},
    {.name = "cores", .unit = UNIT_RATIO, .derive = cores, .input_names = {"cpu_ns"}},
    {.name = "busy", .unit = UNIT_SHARE, .derive = busy, .input_names = {"cpu_ns"},
     .on = ON_THREADS | ON_PEERS | ON_LIVES, .spare_on = ON_THREADS, .turn = 3,
     .is_useful = lacks_waits, .help = "The part of its life that it spent on a CPU"},
    {.name = "system", .unit = UNIT_SHARE, .derive = system_share, .input_names = {"system_ns"},
     .on = ON_CPU_TIME, .spare_on = ON_ALL, .turn = 3,
     .help = "The part of the CPU time that was spent in the kernel"},
    {.name = "per_call", .title = "per call", .unit = UNIT_NS, .input_names = {"wall_ns", "calls"},
     .on = ON_REGIONS, .spare_on = ON_ALL, .turn = 2},
    {.name = "min", .unit = UNIT_NS, .derive = lightest, .on = ON_NAMES | ON_REGIONS},
    {.name = "mean", .unit = UNIT_NS, .derive = mean,
     .on = ON_NAMES | ON_REGIONS, .spare_on = ON_REGIONS, .turn = 1},
    {.name = "max", .unit = UNIT_NS, .derive = heaviest, .on = ON_NAMES | ON_REGIONS},
    {.name = "imbalance", .title = "max/mean", .unit = UNIT_FACTOR, .derive = imbalance,
     .on = ON_PEERS | ON_REGIONS, .help = "The heaviest thread's time over the mean"},
    {.name = "busiest", .unit = UNIT_TEXT, .derive = busiest, .on = ON_NAMES},
    {.name = "rank_imbalance", .title = "of ranks", .unit = UNIT_FACTOR, .derive = rank_imbalance,
     .input_names = {"calls"}, .on = ON_REGIONS, .help = "The same, for each rank's sum"},
    {.name = "slowest", .unit = UNIT_TEXT, .derive = slowest, .on = ON_REGIONS},
    {.name = "running", .unit = UNIT_SHARE, .derive = first_input_in_life,
     .input_names = {"cpu_ns", "runqueue-wait"}, .is_ratio = true, .on = ON_CPU_TIME},
    {.name = "waiting", .unit = UNIT_SHARE, .derive = first_input_in_life,
     .input_names = {"runqueue-wait", "wall_ns"}, .is_ratio = true, .on = ON_ALL},
    {.name = "asleep", .unit = UNIT_SHARE, .derive = asleep,
     .input_names = {"cpu_ns", "runqueue-wait"}, .is_ratio = true, .on = ON_CPU_TIME},
    {.name = "peak_rss_bytes", .title = "peak memory", .on = ON_OWNERS,
     .spare_on = ON_RANKS | ON_HOSTS, .turn = 1, .help = "The most resident memory of any one process"},
    {.name = "rss_bytes", .title = "resident memory"},
    {.name = EVENTS_GO_HERE},
    {.name = "switches", .unit = UNIT_COUNT, .derive = sum_of_inputs,
     .input_names = {"voluntary_switches", "involuntary_switches"},
     .on = ON_CPU_TIME, .spare_on = ON_ALL, .turn = 2, .is_useful = lacks_switch_event,
     .help = "How often it slept, or was taken off its CPU"},
    {.name = "voluntary_switches", .title = "sleeps"},
    {.name = "involuntary_switches", .title = "preempted", .on = ON_CPU_TIME, .spare_on = ON_ALL,
     .turn = 4, .help = "How often it was taken off its CPU"},
    {.name = "last_cpu", .title = "last CPU", .on = ON_THREADS, .spare_on = ON_ALL, .turn = 4},
    {.name = "allowed_cpus", .title = "allowed CPUs", .on = ON_THREADS, .spare_on = ON_ALL, .turn = 4},

#define X(identifier, kind, heading, meaning)                                                   \
    {.name = "in_" kind, .title = (heading), .help = (meaning), .unit = UNIT_SHARE,               \
     .derive = share_of_kind, .wait = WAIT_##identifier, .scopes = IN_MAIN, .on = ON_LIVES},
    WAIT_KINDS(X)
#undef X
    {.name = "unsampled", .unit = UNIT_SHARE, .derive = unsampled, .scopes = IN_MAIN, .on = ON_LIVES,
     .help = "The rest of the lives of threads that were too brief to be seen"},
    {.name = "of_life", .title = "of its time", .unit = UNIT_SHARE, .derive = of_life,
     .input_names = {"wait_ns"}, .is_ratio = true, .scopes = IN_WAITS, .on = ON_WAITS,
     .help = "Its part of these threads' lives"},
    {.name = "wait_ns", .title = "time", .on = ON_WAITS, .spare_on = ON_WAITS, .turn = 2},
    {.name = "samples", .on = ON_WAITS},
    {.name = "for", .unit = UNIT_TEXT, .derive = waited_for, .scopes = IN_WAITS, .on = ON_WAITS},
    {.name = "site", .title = "in", .on = ON_WAITS, .help = "The program's own innermost function"},
    {.name = "holder", .title = "held by", .on = ON_WAITS, .spare_on = ON_WAITS, .turn = 1},
};
// clang-format on

const size_t column_entry_count = COUNT_OF(column_entries);
