/* features.c: what the doctor finds out about everything but the core's counters. */
#include <stdlib.h>

#include "events/core_kind.h"
#include "events/libpfm.h"
#include "format/trace_setting.h"
#include "perf/cures.h"
#include "perf/energy.h"
#include "sys/usage.h"
#include "tool/base/message.h"
#include "tool/cmd/doctor/doctor.h"
#include "tool/watch/trial.h"

static void report_trial(const struct patient *patient, const char *topic, const char *event)
{
    struct trial trial = {.reason = NEEDS_ACCESS};
    if (patient->may_count)
        trial_run(&trial, event, patient->sysfs);
    if (trial.counts)
        diagnose(topic, WORKS, "such as %s", event);
    else
        diagnose(topic, MISSING, "%s", trial.reason);
}

static void examine_portable_names(const struct patient *patient)
{
    const char *topic = "portable names";
    const char *core = patient->cores.count ? patient->cores.pmus->name : "cpu";
    if (kernel_is_older_than_cpu(patient->sysfs))
        diagnose(topic, MISSING, "only a few: " OLD_KERNEL_CAUSE);
    else if (core_kind_here(patient->sysfs, core) != CORE_UNKNOWN)
        diagnose(topic, WORKS, "pcshim knows this CPU's codes");
    else if (libpfm_knows_cpu())
        diagnose(topic, WORKS, "through libpfm4");
    else
        diagnose(topic, MISSING,
                 "only those that the kernel has. The rest need a pcshim or a libpfm4 that knows "
                 "this CPU");
}

static void examine_vendor_names(void)
{
    const struct libpfm *libpfm = libpfm_load();
    char storage[256];
    struct text details = TEXT_OVER(storage);
    if (!libpfm) {
        cure_install(LIBRARY_PFM, &details);
        diagnose("vendor names", MISSING, "libpfm4 is not installed. %s", details.data);
        return;
    }
    struct libpfm_pmu pmu;
    for (int id = 0; libpfm_next_core(libpfm, &id, &pmu);)
        if (pmu.is_present && !libpfm_is_architectural(&pmu))
            text_format(&details, "%s%s (%s)", details.length ? ", " : "", pmu.name,
                        pmu.description);
    if (details.length == 0)
        diagnose(
            "vendor names", MISSING,
            "this libpfm4 does not know the CPU. Use a newer one, a raw code, or " PERFS_ENCODING);
    else
        diagnose("vendor names", WORKS, "libpfm4 knows %s", details.data);
}

static void examine_scheduler(void)
{
    struct usage usage = {0};
    usage_of_self(&usage, USAGE_RUNQUEUE);
    if (usage.known & USAGE_RUNQUEUE)
        diagnose("runqueue-wait", WORKS, "from the scheduler's statistics");
    else
        diagnose("runqueue-wait", MISSING,
                 "/proc/self/schedstat cannot be read. Mount /proc, on a kernel with "
                 "CONFIG_SCHED_INFO");
}

static void examine_trace(const struct patient *patient)
{
    char storage[TRIAL_REASON_SIZE];
    struct text why = TEXT_OVER(storage);
    struct tracer tracer;
    struct trace_spec spec = {.buffer_size = DEFAULT_TRACE_BUFFER};
    if (tracer_prepare(&tracer, &spec, patient->sysfs, &why) != TRACER_READY)
        diagnose("trace", MISSING, "%s", why.data);
    else if (!patient->may_count)
        diagnose("trace", MISSING, NEEDS_ACCESS);
    else if (!tracer_try(&tracer, &why))
        diagnose("trace", MISSING, "%s", why.data);
    else
        diagnose("trace", WORKS, "Intel Processor Trace");
}

static void examine_energy(const struct patient *patient)
{
    static struct energy_meter meter;
    char storage[TRIAL_REASON_SIZE];
    struct text why = TEXT_OVER(storage);
    if (energy_open(&meter, patient->sysfs, !perf_open_is_deadly())) {
        diagnose("energy", WORKS, "through %s",
                 meter.source == ENERGY_FROM_PMU ? "the power PMU" : "powercap");
        energy_close(&meter);
    } else {
        energy_explain(&meter, &why);
        diagnose("energy", MISSING, "%s", why.data);
    }
}

void examine_features(const struct patient *patient)
{
    static long watched;
    char *breakpoint = must_format("mem:%p:w", (void *)&watched);
    report_trial(patient, "tracepoints", "sched:sched_switch");
    report_trial(patient, "breakpoints", breakpoint);
    free(breakpoint);
    examine_portable_names(patient);
    examine_vendor_names();
    examine_scheduler();
    examine_trace(patient);
    examine_energy(patient);
}
