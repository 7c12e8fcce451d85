#include "tool/model/findings.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "format/command.h"
#include "tool/base/message.h"
#include "tool/model/causes.h"
#include "tool/model/coverage.h"
#include "tool/model/losses.h"
#include "tool/model/spread.h"
#include "tool/read/pool.h"

/* A pool or region with less of the time than this is not worth a sentence. */
#define NOTABLE_SHARE 0.1

enum { OUTLIERS_NAMED = 5, MOST_OF_A_KIND = 2, COMMAND_WIDTH = 70 };

void findings_add(struct findings *findings, const char *kind, bool is_gap, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    APPEND_TO(findings->list, findings->count) =
        (struct finding){kind, must_vformat(format, arguments), is_gap};
    va_end(arguments);
}

static void find_missing_ranks(struct findings *findings, const struct run_summary *run)
{
    if (run->missing_ranks)
        findings_add(findings, "missing-ranks", true, "%s.", run->missing_ranks);
}

static void find_missing_rows(struct findings *findings, const struct run_summary *run)
{
    if (run->unsaved_ns)
        findings_add(findings, "missing-rows", true,
                     "pcrun saw %s of CPU time, and these files lack the rows for %s of it.",
                     figure_time((double)run->cpu_ns).text,
                     figure_time((double)run->unsaved_ns).text);
}

static void find_left_running(struct findings *findings, const struct run_summary *run)
{
    if (run->left_running)
        findings_add(
            findings, "left-running", true,
            "Processes were still running when pcrun ended, so the totals may lack their work. To "
            "wait for them, add --linger TIME.");
}

static void find_killed_threads(struct findings *findings, const struct run_summary *run)
{
    if (run->killed_threads)
        findings_add(
            findings, "killed-threads", true,
            "%s no final row (killed, or still running): counted from intervals, up to the last "
            "tick.",
            figure_counted(run->killed_threads, "thread has", "threads have").text);
}

/* The shim writes its rows before these four signals take effect. */
static bool died_unreported(int status)
{
    int signal = status != STILL_RUNNING && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return signal && signal != SIGINT && signal != SIGTERM && signal != SIGHUP && signal != SIGPIPE;
}

static void find_last_seen_threads(struct findings *findings, const struct run_summary *run)
{
    if (!run->last_seen_threads)
        return;
    const struct outcome *outcome = run->outcome;
    char *age = NULL;
    if (outcome && run->last_seen_ns && died_unreported(outcome->wait_status))
        age = must_format(", up to %s before the end",
                          figure_time((double)growth(run->last_seen_ns, run->total.end_ns)).text);
    findings_add(findings, "last-seen", false,
                 "%s no row, as in a crash or a kill. The figures are from pcrun's last look%s.",
                 figure_counted(run->last_seen_threads, "thread left", "threads left").text,
                 age ? age : "");
    free(age);
}

static void find_unseen_work(struct findings *findings, const struct run_summary *run)
{
    const struct group *total = &run->total;
    if (run->may_hold_other_runs) {
        findings_add(
            findings, "nested-runs", true,
            "%s of CPU time has no row but the remainder's. It may be that of the runs that "
            "began inside this one, so the job's line leaves it out.",
            figure_time((double)total->remainder.cpu_ns).text);
        return;
    }
    int status = run->outcome ? run->outcome->wait_status : 0;
    bool was_killed = died_unreported(status) && !run->outside_ns;
    if (!is_much_cpu_time(group_unseen_ns(total), (double)run->cpu_ns) &&
        !(was_killed && total->remainder.cpu_ns && !total->threads))
        return;
    const char *cause =
        "it went into processes without the shim that were too brief to be noticed, "
        "or that were killed, or that report elsewhere";
    if (was_killed)
        cause = "the program was killed before it could report that";
    else if (status == STILL_RUNNING)
        cause = "it went into child processes, or threads too brief to be noticed";
    findings_add(findings, "unseen-work", false,
                 "%s of CPU time has no row but the remainder's: %s.",
                 figure_time((double)total->remainder.cpu_ns).text, cause);
}

/* Adds "Outlier in WHAT", unless the farthest outlier is the known one, which an earlier finding
 * has named. Returns the farthest, or NULL. */
static const struct group *name_outliers(struct findings *findings, struct groups peers, int amount,
                                         const char *what, bool name_hosts,
                                         const struct group *known)
{
    struct spread spread = spread_of(peers, amount);
    const struct group *farthest = spread.outlier_count ? spread.outliers->group : NULL;
    if (farthest && farthest != known) {
        enum unit unit = farthest->first->amounts->list[amount].unit;
        char *list = NULL;
        for (size_t index = 0; index < MIN_OF(spread.outlier_count, OUTLIERS_NAMED); index++) {
            const struct group *group = spread.outliers[index].group;
            double value = spread.outliers[index].value;
            bool is_part = group->first->scope == SCOPE_REGION;
            must_append(&list, "; ", "%s",
                        is_part ? figure_format("rank %lu", group->first->number[COLUMN_RANK]).text
                                : group->label);
            if (name_hosts && !group->hosts_differ)
                must_append(&list, " on ", "%s", group->first->text[COLUMN_HOST]);
            must_append(&list, ", ", "%s", figure_in(unit, value).text);
            if (spread.median > 0)
                must_append(&list, " ", "(%.2fx)", value / spread.median);
        }
        if (spread.outlier_count > OUTLIERS_NAMED)
            must_append(&list, "; ", "%zu more", spread.outlier_count - OUTLIERS_NAMED);
        findings_add(findings, "outlier", false, "Outlier%s in %s (median %s): %s.",
                     spread.outlier_count > 1 ? "s" : "", what, figure_in(unit, spread.median).text,
                     list);
        free(list);
    }
    spread_release(&spread);
    return farthest;
}

/* Two or three peers are too few for one to be an outlier. */
static void name_the_busiest(struct findings *findings, struct groups peers)
{
    struct spread spread = spread_of(peers, AMOUNT_CPU_NS);
    if (spread.max - spread.mean > LEAST_DIFFERENCE_NS && is_uneven(spread.max / spread.mean))
        findings_add(findings, "busiest", false, "Most CPU time: %s, %s (%.2fx the mean).",
                     spread.most->label, figure_time(spread.max).text, spread.max / spread.mean);
    spread_release(&spread);
}

static void compare_peers(struct findings *findings, struct groups peers, unsigned keys,
                          const struct group *total, bool by_cpu_time)
{
    if (peers.count < 2)
        return;
    const struct amounts *amounts = total->first->amounts;
    bool name_hosts = total->hosts_differ && !(keys & KEY_HOST);
    bool are_places = keys & (KEY_RANK | KEY_HOST);
    const struct group *known = NULL;
    if (by_cpu_time) {
        known = name_outliers(findings, peers, AMOUNT_CPU_NS, "CPU time", name_hosts, NULL);
        if (!known && are_places)
            name_the_busiest(findings, peers);
    }
    if (are_places)
        name_outliers(findings, peers, AMOUNT_WALL_NS, "wall time", name_hosts, known);
    for (int amount = 0; amount < amounts->count; amount++)
        if (amounts->list[amount].is_event)
            name_outliers(findings, peers, amount, amounts->list[amount].name, name_hosts, known);
}

static void find_outliers(struct findings *findings, const struct run_summary *run)
{
    if (run->keys != KEY_RANK && keys_make_peers(run->keys))
        compare_peers(findings, run->groups, run->keys, &run->total, true);
    compare_peers(findings, run->ranks, KEY_RANK, &run->total, !run_knows_work_of_ranks(run));
}

static bool is_notable(const struct run_summary *run, const struct group *group)
{
    bool is_region = group->first->scope == SCOPE_REGION;
    const struct group *whole =
        is_region && run->regions.count ? run->regions.list[0] : &run->total;
    return group_weight(group) >= NOTABLE_SHARE * group_weight(whole);
}

/* Threads with no name and no known start, as Go's are, may be doing anything. */
static bool is_a_medley(const struct group *group)
{
    const char *const *text = group->first->text;
    return group->first->scope == SCOPE_THREAD && *text[COLUMN_ENTRY] == '(' &&
           !*text[COLUMN_ROUTINE] && thread_is_unnamed(text[COLUMN_NAME], text[COLUMN_PROGRAM]);
}

static bool has_a_long_thread(const struct run_summary *run, const struct group *group)
{
    double factor = group_imbalance(group),
           most_ns = (double)group_sum(group, group_weight_amount(group))->max;
    return is_uneven(factor) && is_notable(run, group) && !is_a_medley(group) &&
           most_ns - most_ns / factor > LEAST_DIFFERENCE_NS &&
           most_ns >= LEAST_SHARE_OF_THE_RUN * (double)run->wall_ns;
}

/* Each thread is a process of its own. Calls of one program, as under make, may well differ. */
static bool is_of_processes(const struct group *group)
{
    return group->first->scope != SCOPE_REGION && group->processes == group->threads;
}

/* Threads that replace each other in an OpenMP team each have only a part of its time. */
static bool has_successors(const struct run_summary *run, const struct group *region)
{
    return run->efficiency && region_role_of(region->first) == ROLE_OMP_WORK &&
           region->threads > run->efficiency->threads;
}

/* A rank or a program has helpers beside its workers, unless it is all one pool. */
static bool has_one_task(const struct run_summary *run, const struct group *group, unsigned keys)
{
    const char *const *text = group->first->text;
    if ((keys & (KEY_POOL | KEY_REGION)) ||
        ((keys & KEY_NAME) && !thread_is_unnamed(text[COLUMN_NAME], text[COLUMN_PROGRAM])))
        return true;
    const struct group *pool =
        run->pools.count ? grouping_find(run->pools.grouping, group->first) : NULL;
    return pool && pool->threads == group->threads &&
           group_sum(pool, AMOUNT_CPU_NS)->thread_sum ==
               group_sum(group, AMOUNT_CPU_NS)->thread_sum;
}

bool run_suffers_from(const struct run_summary *run, const struct group *group, unsigned keys)
{
    if (!has_a_long_thread(run, group) || !has_one_task(run, group, keys) ||
        region_is_waiting(group->first) || has_successors(run, group))
        return false;
    return !is_of_processes(group) || (group->ranks_differ && !run_knows_work_of_ranks(run));
}

static const char *without_folder(const char *command)
{
    const char *slash = memrchr(command, '/', strcspn(command, " "));
    return slash && strlen(command) > COMMAND_WIDTH ? slash + 1 : command;
}

static void find_uneven_pools(struct findings *findings, const struct run_summary *run)
{
    size_t limit = findings->count + MOST_OF_A_KIND;
    for (size_t index = 0; index < run->pools.count && findings->count < limit; index++) {
        const struct group *pool = run->pools.list[index];
        if (!has_a_long_thread(run, pool))
            continue;
        struct figure most = figure_time((double)group_sum(pool, AMOUNT_CPU_NS)->max);
        char storage[COMMAND_WIDTH + 1];
        struct text command = TEXT_OVER(storage);
        command_put_shortened(&command,
                              without_folder(pool->heaviest_command ? pool->heaviest_command : ""));
        if (!is_of_processes(pool))
            findings_add(findings, "uneven-pool", false,
                         "Work is uneven in %s: %s used %s, %.2fx the mean.", pool->label,
                         group_heaviest(pool).text, most.text, group_imbalance(pool));
        else if (!pool->ranks_differ) /* else the ranks have been compared */
            findings_add(findings, "longest-process", false,
                         "The longest %s used %s, %.2fx the mean: %s", pool->label, most.text,
                         group_imbalance(pool), command.data);
    }
}

static void find_uneven_regions(struct findings *findings, const struct run_summary *run)
{
    size_t limit = findings->count + MOST_OF_A_KIND;
    for (size_t index = 0; index < run->regions.count && findings->count < limit; index++) {
        const struct group *region = run->regions.list[index];
        bool is_told_of = region == run->mpi_work && run_knows_work_of_ranks(run);
        if (!is_notable(run, region) || region_is_waiting(region->first) || is_told_of)
            continue;
        char *what = must_format("the time in %s", region->label);
        if (!name_outliers(findings, region->by_rank, AMOUNT_WALL_NS, what, run->total.hosts_differ,
                           NULL) &&
            run_suffers_from(run, region, KEY_REGION))
            findings_add(findings, "uneven-region", false,
                         "Time is uneven in %s: %s took %s, %.2fx the mean.", region->label,
                         group_heaviest(region).text,
                         figure_time((double)group_sum(region, AMOUNT_WALL_NS)->max).text,
                         group_imbalance(region));
        free(what);
    }
}

struct findings findings_of(const struct run_summary *run)
{
    struct findings findings = {0};
    find_missing_ranks(&findings, run);
    find_missing_rows(&findings, run);
    find_left_running(&findings, run);
    find_killed_threads(&findings, run);
    find_last_seen_threads(&findings, run);
    find_unseen_work(&findings, run);
    find_causes(&findings, run);
    find_losses(&findings, run);
    find_outliers(&findings, run);
    find_uneven_pools(&findings, run);
    find_uneven_regions(&findings, run);
    return findings;
}

struct findings findings_among(struct groups peers, unsigned keys, const struct group *total)
{
    struct findings findings = {0};
    compare_peers(&findings, peers, keys, total, true);
    return findings;
}

void findings_release(struct findings *findings)
{
    while (findings->count)
        free(findings->list[--findings->count].text);
    free(findings->list);
}

char *run_headline(const struct run_summary *run)
{
    if (!run->cpu_ns || !run->pools.count)
        return must_format("No CPU time was reported.");
    const struct group *pool = run->pools.list[0];
    struct figure members = is_of_processes(pool)
                                ? figure_counted(pool->threads, "process", "processes")
                                : figure_counted(pool->threads, "thread", "threads");
    return must_format("%s%s used %s of the CPU time.", pool->label,
                       pool->threads > 1 ? figure_format(" (%s)", members.text).text : "",
                       figure_percent(group_weight(pool) / (double)run->cpu_ns).text);
}
