#include "tool/watch/energy.h"

#include <string.h>

#include "record/energy_series.h"
#include "tool/base/clock.h"
#include "tool/base/message.h"
#include "tool/watch/trial.h"

static struct energy_series series;
static struct writer *writer;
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
    writer_add(writer, row);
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

static void explain_failure(void)
{
    char storage[600];
    struct text message = TEXT_OVER(storage);
    energy_series_explain(&series, &message);
    complain("%s", message.data);
}

bool energy_watch(struct writer *rows, const struct settings *settings, const char *output,
                  bool must_work)
{
    writer = rows;
    series.settings = settings;
    series.now_ns = clock_now_ns;
    series.add_row = add_row;
    series.perf_forbidden = perf_open_is_deadly();
    energy_claim_init(&series.claim, writer->process->run, output);
    if (!must_work || energy_series_stand_by(&series))
        return true;
    explain_failure();
    return false;
}

uint64_t energy_tend(void)
{
    if (!writer)
        return NEVER;
    if (!energy_series_advance(&series) && !command_is_quiet)
        explain_failure();
    writer_flush(writer);
    return series.due_ns;
}

bool energy_has_failed(void)
{
    return series.role == ENERGY_FAILED;
}

void energy_finish(void)
{
    if (series.role == ENERGY_READING)
        energy_series_flush(&series);
}
