/* counters.c: what the doctor finds out about the hardware counters. */
#include <errno.h>
#include <string.h>

#include "perf/counter_open.h"
#include "perf/counter_probe.h"
#include "perf/cures.h"
#include "perf/probes.h"
#include "sys/file.h"
#include "tool/cmd/doctor/doctor.h"
#include "tool/watch/trial.h"

#define WATCHDOG_CURE "sudo sysctl kernel.nmi_watchdog=0"

static bool watchdog_is_on(void)
{
    long on = 0;
    file_read_integer("/proc/sys/kernel/nmi_watchdog", &on);
    return on != 0;
}

static void report_capacity(const char *core, struct capacity capacity, unsigned width)
{
    char storage[TRIAL_REASON_SIZE];
    struct text text = TEXT_OVER(storage);
    text_format(&text, "%d count at once%s%s", capacity.counting, *core ? " on " : "", core);
    if (width)
        text_format(&text, ", read %u bits wide", width);
    diagnose("counters", capacity.counting ? WORKS : MISSING, "%s", text.data);

    int held = capacity.offered - capacity.running, stuck = capacity.running - capacity.counting;
    if (stuck > 0)
        diagnose("all counters", MISSING,
                 "%d more run and stay at 0. Have the hypervisor offer only those that it has",
                 stuck);
    if (HAS_RISCV_QUIRKS) { /* a group of any size opens, so nothing shows how many there are */
        if (watchdog_is_on())
            diagnose("all counters", FACT, "?    the NMI watchdog is on, and may hold one. %s %s",
                     cure_run_on_host(), WATCHDOG_CURE);
    } else if (held > 0 && watchdog_is_on()) {
        diagnose("all counters", MISSING, "the NMI watchdog holds %s %d that %s not free. %s %s",
                 held == 1 ? "the" : "one of the", held, held == 1 ? "is" : "are",
                 cure_run_on_host(), WATCHDOG_CURE);
    } else if (held > 0) {
        diagnose("all counters", MISSING,
                 "another program's pinned events hold %d of %d. %s "
                 "sudo find /proc/[0-9]*/fd -lname '*perf_event*'",
                 held, capacity.offered, cure_run_on_host());
    } else if (watchdog_is_on()) {
        diagnose("all counters", WORKS, "the NMI watchdog is on, but holds none");
    }
}

static void report_user_reads(const struct pmu *core, bool possible)
{
    char setting[8];
    long allowed;
    const char *topic = "user-space reads";
    if (possible)
        diagnose(topic, WORKS, "regions read the counters without a system call");
    else if (core && pmu_read(core, setting, sizeof setting, "rdpmc") > 0 && *setting == '0')
        diagnose(topic, MISSING,
                 "rdpmc is off. %s echo 1 | sudo tee %s/bus/event_source/devices/%s/rdpmc",
                 cure_run_on_host(), core->sysfs, core->name);
    else if (file_read_integer("/proc/sys/kernel/perf_user_access", &allowed) == 0 && allowed != 1)
        diagnose(topic, MISSING,
                 "kernel.perf_user_access is %ld. %s sudo sysctl kernel.perf_user_access=1",
                 allowed, cure_run_on_host());
    else
        diagnose(topic, MISSING,
                 "the kernel does not offer them. They need Linux 5.17 on arm64, 6.6 on riscv64, "
                 "and on x86-64 a root-only file, rdpmc in the PMU's folder, that is not 0");
}

static void examine_core(const struct pmu *core, bool is_hybrid, bool is_first)
{
    const struct pmu *hybrid_core = is_hybrid ? core : NULL;
    if (is_hybrid && !run_on_core(core)) {
        diagnose("counters", MISSING, "this process may not run on the CPUs of %s", core->name);
        return;
    }
    struct user_reads reads = measure_user_reads(core, hybrid_core);
    report_capacity(is_hybrid ? core->name : "", measure_capacity(hybrid_core), reads.width);
    if (is_first)
        report_user_reads(core, reads.possible);
}

static void examine_sampling(const struct patient *patient)
{
    if (!patient->may_count) {
        diagnose("sampling", MISSING, NEEDS_ACCESS);
        return;
    }
    const struct pmu *hybrid_core = patient->cores.count > 1 ? patient->cores.pmus : NULL;
    if (hybrid_core)
        run_on_core(hybrid_core);
    int by_timer = measure_sampling(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, NULL);
    if (by_timer == EPERM)
        diagnose("sampling", MISSING,
                 "no memory may be locked for its buffer. %s sudo sysctl "
                 "kernel.perf_event_mlock_kb=2048",
                 cure_run_on_host());
    else if (by_timer)
        diagnose("sampling", MISSING, "the timer gives no samples: %s", strerror(by_timer));
    else if (!patient->counts_hardware)
        diagnose("sampling", WORKS, "by a timer only, since there are no hardware events");
    else if (measure_sampling(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, hybrid_core))
        diagnose("sampling", WORKS, "by a timer only: the counters raise no overflow interrupt");
    else
        diagnose("sampling", WORKS, "by a timer, and by hardware events");
}

void examine_counters(struct patient *patient)
{
    struct trial trial;
    trial_run(&trial, "instructions", patient->sysfs);
    if (!trial.counts)
        trial_run(&trial, "cycles", patient->sysfs);
    patient->counts_hardware = trial.counts;
    if (!patient->may_count) { /* the trial's own reason has been given above */
        struct text reason = TEXT_OVER(trial.reason);
        if (patient->cores.count == 0)
            explain_no_pmu(patient->sysfs, &reason);
        else
            text_put(&reason, NEEDS_ACCESS);
    }

    if (trial.counts) {
        diagnose("hardware events", WORKS, "'pcshim list' shows which");
        if (probe_pmu_is_partial())
            diagnose("all events", MISSING,
                     "the hypervisor holds some at 0, such as cache misses, and those cells stay "
                     "empty. Use a larger or a metal instance");
        if (probe_ignores_modes())
            diagnose("mode filter", MISSING,
                     "the PMU ignores :u and :k, so such counts hold both modes and are marked "
                     "'unfiltered'. It takes newer firmware, or a newer emulator");
        for (int core = 0; core < MAX_OF(patient->cores.count, 1); core++)
            examine_core(patient->cores.count ? &patient->cores.pmus[core] : NULL,
                         patient->cores.count > 1, core == 0);
    } else {
        diagnose("hardware events", MISSING, "%s", trial.reason);
        diagnose("counters", MISSING, "0 count at once, without hardware events");
        diagnose("user-space reads", MISSING, "they need hardware events, above");
    }
    examine_sampling(patient);
}
