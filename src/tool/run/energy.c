#include "tool/run/energy.h"

#include <string.h>

#include "format/energy_series.h"
#include "sys/seccomp.h"
#include "tool/run/appender.h"
#include "tool/run/clock.h"
#include "tool/run/environment.h"

static struct energy_series series;
static struct appender rows = {.scope = SCOPE_ENERGY};
static struct {
    uint64_t tick;
    double watts;
    bool is_whole;
} recent;

double energy_recent_watts(void)
{
    return recent.is_whole ? recent.watts : -1;
}

static void add_row(const struct row *row)
{
    appender_add(&rows, row);
    if (strcmp(row->domain, energy_domain_name(ENERGY_PACKAGE)) != 0)
        return;
    if (row->tick != recent.tick) {
        recent.tick = row->tick;
        recent.watts = 0;
        recent.is_whole = true;
    }
    recent.is_whole &= !row->energy_missing;
    recent.watts += (double)row->energy_uj * 1e3 / (double)MAX_OF(row->span->wall_ns, 1);
}

static void explain_failure(const struct run *run)
{
    char storage[600];
    struct text message = TEXT_OVER(storage);
    energy_series_explain(&series, &message);
    if (run->strict || run->settings.log >= LOG_WARN)
        complain("%s", message.data);
}

/* Without -o, only rank 0's report is ever seen. */
static bool is_wanted(const struct run *run)
{
    return run->settings.energy &&
           (run->process.placement.rank == 0 || !run->report_is_temporary || run->copy_to);
}

/* --strict has to refuse before the old report is gone. */
static bool prepare(struct run *run)
{
    if (!is_wanted(run))
        return true;
    rows.run = run;
    series.settings = &run->settings;
    series.now_ns = clock_now_ns;
    series.add_row = add_row;
    series.perf_forbidden = seccomp_kills_perf_open();
    energy_claim_init(&series.claim, run->process.run, run->output_setting);
    if (!run->strict || energy_series_stand_by(&series))
        return true;
    explain_failure(run);
    return false;
}

static uint64_t poll(struct run *run)
{
    if (!is_wanted(run))
        return 0;
    if (!energy_series_advance(&series))
        explain_failure(run);
    appender_write(&rows);
    return clock_delay_until(series.due_ns);
}

/* The shim still gets the setting where it can add to a kept report: in a daemon that outlives
 * pcrun, and on a launcher's other hosts. */
static void starting(struct run *run)
{
    poll(run);
    if (run->settings.energy && (run->report_is_temporary || series.role == ENERGY_FAILED))
        environment_set(run, setting_variable(SETTING_ENERGY), NULL);
}

static void ended(struct run *run)
{
    if (series.role != ENERGY_READING)
        return;
    energy_series_flush(&series);
    appender_close(&rows);
    /* Readers find the file beside a main report, which the program may not have by this name. */
    struct appender main_report = {.run = run, .scope = SCOPE_THREAD};
    appender_open(&main_report);
    appender_close(&main_report);
}

RUN_FEATURE(energy) = {.prepare = prepare, .starting = starting, .poll = poll, .ended = ended};
