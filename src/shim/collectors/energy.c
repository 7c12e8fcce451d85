/* energy.c: the machine's energy, from one process of the run at a time.
 *
 * The reader has a ticker. So have its forked children, one of which may be a daemon, and processes
 * that record intervals: these take over when the reader ends. The rest get no thread.
 * All that they need is open beforehand: a file opened on the ticker would take the host's lowest
 * free descriptor, just when a daemon relies on getting it. */
#include "record/energy_series.h"
#include "shim/core/collector.h"
#include "shim/core/log.h"
#include "shim/core/output.h"

/* A process that ends sooner than this is not worth a warning that it outlived the reader. */
#define NOTEWORTHY_LIFE_NS NS_PER_S

LARGE_STATIC struct energy_series series;

static void explain_failure(void)
{
    char storage[400];
    struct text message = TEXT_OVER(storage);
    energy_series_explain(&series, &message);
    log_warn("%s", message.data);
}

static bool is_wanted(void)
{
    return shim.settings.energy && !(shim.duties & DUTY_ENERGY);
}

static bool start(void)
{
    if (!is_wanted())
        return false;
    series.settings = &shim.settings;
    series.now_ns = shim_now_ns;
    series.add_row = output_add;
    series.perf_forbidden = shim.perf_forbidden;
    energy_claim_init(&series.claim, shim.process.run, shim.settings.output);
    bool told_before_exec = shim.reported.cpu_ns && !output_is_first();
    if (!energy_series_advance(&series) && !told_before_exec)
        explain_failure();
    if (series.role == ENERGY_FAILED)
        return false;
    if (series.role == ENERGY_WAITING &&
        !(shim.settings.interval_ns && energy_series_stand_by(&series))) {
        energy_claim_drop(&series.claim);
        return false;
    }
    output_open(SCOPE_ENERGY);
    return true;
}

/* The claim's file is opened here, while the child has no other thread. */
static void forked(void)
{
    if (series.role == ENERGY_FAILED)
        return;
    energy_series_forked(&series);
    if (!energy_series_advance(&series))
        explain_failure();
}

static uint64_t tick(uint64_t now_ns)
{
    if (now_ns >= series.due_ns && !energy_series_advance(&series))
        explain_failure();
    return series.due_ns;
}

static void flush(enum row_end end)
{
    (void)end;
    energy_series_flush(&series);
}

COLLECTOR(energy) = {.start = start, .forked = forked, .tick = tick, .flush = flush};

/* The ranks of a job end within moments of each other, in any order. */
static bool start_bystander(void)
{
    return is_wanted() && !shim.settings.interval_ns && !shim.process.placement.launched;
}

static void warn_if_reader_left(enum row_end end)
{
    bool is_bystander = series.role == ENERGY_WAITING && !series.claim.fd.identity;
    if (!is_bystander || (end != END_EXIT && end != END_SIGNAL) ||
        shim_now_ns() - shim.started_ns < NOTEWORTHY_LIFE_NS)
        return;
    if (energy_claim_try(&series.claim) == 0)
        log_warn("%s outlived the process that read the energy, so the rest is not measured. "
                 "With PCSHIM_INTERVAL set, it takes over",
                 shim.process.program);
    energy_claim_drop(&series.claim);
}

COLLECTOR(energy_bystander) = {.start = start_bystander, .flush = warn_if_reader_left};
