/* features.c: what the doctor finds out about everything but the core's counters. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events/libpfm.h"
#include "perf/counter_open.h"
#include "sys/file.h"
#include "sys/usage.h"
#include "tool/command.h"
#include "tool/doctor/doctor.h"
#include "tool/list/names.h"
#include "tool/list/trial.h"

static void report_trial(const struct patient *patient, const char *topic, const char *event)
{
    struct trial trial = {.reason = NEEDS_ACCESS};
    if (patient->may_count)
        trial_run(&trial, event, patient->sysfs);
    finding(topic, trial.counts ? WORKS : MISSING, "%s%s", trial.counts ? "such as " : "",
            trial.counts ? event : trial.reason);
}

static void examine_vendor_names(void)
{
    const struct libpfm *libpfm = libpfm_load();
    char storage[256];
    struct text models = TEXT_OVER(storage);
    struct libpfm_pmu pmu;
    for (int id = 0; libpfm && libpfm_next_core(libpfm, &id, &pmu);)
        if (pmu.is_present)
            text_format(&models, "%s%s (%s)", models.length ? ", " : "", pmu.name, pmu.description);
    if (!libpfm)
        finding("vendor names", MISSING, "libpfm4 is not installed. Run: sudo apt install libpfm4");
    else if (models.length == 0)
        finding("vendor names", MISSING,
                "this libpfm4 does not know the CPU. Use sysfs names or raw codes, or a newer one");
    else
        finding("vendor names", WORKS, "libpfm4 knows %s", models.data);
}

static void examine_scheduler(void)
{
    struct usage usage = {0};
    usage_of_self(&usage, USAGE_RUNQUEUE);
    if (usage.known & USAGE_RUNQUEUE)
        finding("runqueue-wait", WORKS, "from the scheduler's statistics");
    else
        finding("runqueue-wait", MISSING,
                "/proc/self/schedstat cannot be read. Mount /proc, on a kernel with "
                "CONFIG_SCHED_INFO");
}

/* Reports an opening that the kernel refused. */
static void report_refusal(const struct patient *patient, const char *topic, int error, int level)
{
    char storage[TRIAL_REASON_SIZE];
    struct text reason = TEXT_OVER(storage);
    if (!patient->may_count)
        text_put(&reason, NEEDS_ACCESS);
    else if (is_denial(error))
        explain_denial(&patient->access, level, &reason);
    else
        text_format(&reason, "sysfs lists its PMU, but the kernel says: %s. Look in: sudo dmesg",
                    strerror(error));
    finding(topic, MISSING, "%s", reason.data);
}

static bool is_virtual(const struct patient *patient)
{
    char storage[64];
    struct text name = TEXT_OVER(storage);
    return hypervisor_name(patient->sysfs, &name);
}

static void examine_trace(const struct patient *patient)
{
    struct pmu pmu;
    if (pmu_find(&pmu, patient->sysfs, span_of("intel_pt")) < 0) {
        finding("trace", MISSING,
                "there is no intel_pt PMU. It takes an Intel CPU since Broadwell%s",
                is_virtual(patient) ? ", and most hypervisors hide it: use a metal instance" : "");
        return;
    }
    struct perf_event_attr attr = {
        .size = sizeof attr, .type = pmu.type, .disabled = 1, .exclude_kernel = 1};
    int error = patient->may_count ? perf_open_error(&attr) : EACCES;
    if (error)
        report_refusal(patient, "trace", error, 2);
    else
        finding("trace", WORKS, "Intel Processor Trace");
}

/* Returns 0, an errno, or ENODEV if there is no such PMU or it has no event. */
static int try_power_pmu(const struct patient *patient)
{
    struct pmu pmu;
    struct pmu_event event;
    struct names events = {0};
    char cpus[32];
    if (pmu_find(&pmu, patient->sysfs, span_of("power")) < 0)
        return ENODEV;
    pmu_visit(&pmu, "events", names_add, &events);
    struct perf_event_attr attr = {.size = sizeof attr, .type = pmu.type};
    bool has_event = events.count && pmu_event_read(&pmu, span_of(events.items[0]), &event) == 0 &&
                     pmu_set_terms(&pmu, &attr, event.terms) == 0;
    names_free(&events);
    if (!has_event || !patient->may_count)
        return has_event ? EACCES : ENODEV;
    pmu_read(&pmu, cpus, sizeof cpus, "cpumask");
    long fd = sys_call(SYS_perf_event_open, &attr, -1, strtol(cpus, NULL, 10), -1, 0);
    return fd < 0 ? (int)-fd : close((int)fd);
}

/* The same for powercap's files. */
static int try_powercap(const char *sysfs)
{
    char *pattern = must_format("%s/class/powercap/*/energy_uj", sysfs);
    glob_t files;
    int error = ENODEV;
    if (glob(pattern, 0, NULL, &files) == 0) {
        long energy;
        error = -file_read_integer(files.gl_pathv[0], &energy);
        globfree(&files);
    }
    free(pattern);
    return error;
}

static void examine_energy(const struct patient *patient)
{
    int by_pmu = try_power_pmu(patient), by_files = try_powercap(patient->sysfs);
    if (by_pmu == 0 || by_files == 0)
        finding("energy", WORKS, "through %s", by_pmu == 0 ? "the power PMU" : "powercap");
    else if (by_pmu != ENODEV)
        report_refusal(patient, "energy", by_pmu, 0);
    else if (by_files != ENODEV)
        finding("energy", MISSING,
                "powercap cannot be read: %s. Run as root, or have root let your group read "
                "%s/class/powercap/*/energy_uj",
                strerror(by_files), patient->sysfs);
    else
        finding("energy", MISSING, "there are no RAPL counters. %s",
                is_virtual(patient)
                    ? "Hypervisors hide them: use a metal instance"
                    : "On Intel and AMD, run: sudo modprobe -a rapl intel_rapl_msr");
}

void examine_features(const struct patient *patient)
{
    static long watched;
    char *breakpoint = must_format("mem:%p:w", (void *)&watched);
    report_trial(patient, "tracepoints", "sched:sched_switch");
    report_trial(patient, "breakpoints", breakpoint);
    free(breakpoint);
    examine_vendor_names();
    examine_scheduler();
    examine_trace(patient);
    examine_energy(patient);
}
