/* counter_explain.c: why an event has no count, and what would cure that. */
#include "events/core_kind.h"
#include "perf/access.h"
#include "perf/counter_open.h"
#include "perf/cures.h"

static bool has_core_pmu(const char *sysfs)
{
    struct core_pmus cores;
    core_pmus_find(&cores, sysfs);
    return cores.count > 0;
}

static bool has_sysfs(const char *sysfs)
{
    struct pmu software;
    return pmu_find(&software, sysfs, span_of("software")) == 0;
}

static const char *cause_text(enum event_cause cause)
{
    switch (cause) {
    case CAUSE_NOT_LISTED:
        return "this CPU's PMU does not implement it. 'pcshim list' shows what it has";
    case CAUSE_NO_EQUIVALENT:
        return "pcshim knows no such event on this CPU. 'pcshim list' shows what it has";
    case CAUSE_UNKNOWN_CPU:
        return "neither pcshim nor the installed libpfm4 knows this CPU's codes. Use a newer "
               "release of either, or a raw code";
    case CAUSE_WHOLE_MACHINE:
        return "its PMU counts a whole socket, not a thread. Use 'pcrun --energy' or 'perf stat "
               "-a'";
    case CAUSE_OTHER_CPU:
        return "it belongs to another CPU model. Leave out the prefix, or see 'pcshim list'";
    case CAUSE_COUNTS_NOTHING:
        return "its PMU records traces or samples, and counts nothing. See 'pcrun --trace'";
    case CAUSE_DEAD_PMU:
        return "the hypervisor offers a PMU whose counters stay at 0. Have it pass on the real one";
    default:
        return NULL;
    }
}

static void explain_no_libpfm(struct text *out)
{
    text_put(out, "pcshim has no code for it on this CPU, and libpfm4, which may have one, is not "
                  "installed. ");
    cure_install(LIBRARY_PFM, out);
}

static void explain_no_tracefs(const char *sysfs, struct text *out)
{
    text_put(out, "tracefs is not mounted. ");
    if (in_container())
        text_format(out,
                    "Mount the host's /sys/kernel/tracing in the container, at %s/kernel/tracing",
                    sysfs);
    else
        text_format(out, "Run: sudo mount -t tracefs tracefs %s/kernel/tracing", sysfs);
}

static bool needs_newer_kernel(const struct event *event, const char *sysfs)
{
    bool is_cache_event = event->part_count && event->parts->type == PERF_TYPE_HW_CACHE;
    return (is_cache_event || event->cause == CAUSE_NO_EQUIVALENT) &&
           kernel_is_older_than_cpu(sysfs);
}

static void explain_unsupported(const struct event *event, const char *sysfs, struct text *out)
{
    struct access access;
    access_read(&access);
    const char *cause = cause_text(event->cause);
    if (!access.has_perf_event || event->error == ENOSYS)
        text_put(out, "this kernel, or the sandbox that stands in for it, has no perf_event. "
                      "Use one with CONFIG_PERF_EVENTS");
    else if (event->cause == CAUSE_NO_TRACEFS)
        explain_no_tracefs(sysfs, out);
    else if (event->hardware && has_sysfs(sysfs) && !has_core_pmu(sysfs))
        explain_no_pmu(sysfs, out);
    else if (needs_newer_kernel(event, sysfs))
        text_put(out, OLD_KERNEL_CAUSE);
    else if (event->cause == CAUSE_NO_LIBPFM)
        explain_no_libpfm(out);
    else if (cause)
        text_put(out, cause);
    else if (event->source == SOURCE_BREAKPOINT && event->error != ENOENT)
        text_put(out, "this CPU cannot watch that access, length or alignment. Try :w or :rw, "
                      "and a length of 1, 2, 4 or 8 that divides the address");
    else if (event->error == ENOENT || event->source == SOURCE_GENERIC)
        text_format(out, "this %s does not have it. 'pcshim list' shows what it has",
                    event->hardware ? "CPU's PMU" : "kernel");
    else
        text_put(out, "the kernel refuses this encoding or its modifiers. "
                      "'pcshim list --attr EVENT' shows it");
}

static void explain_access(const struct event *event, int level, const char *sysfs,
                           struct text *out)
{
    struct access access;
    access_read(&access);
    if (event->cause == CAUSE_SECCOMP)
        explain_seccomp(out);
    else if (event->cause == CAUSE_NO_TRACEFS)
        text_format(out,
                    "tracefs is closed to this user. "
                    "%s sudo mount -o remount,mode=750,gid=%ld %s/kernel/tracing",
                    cure_run_on_host(), sys_call(SYS_getegid), sysfs);
    else
        explain_denial(&access, level, out);
}

void counters_explain(const struct event *event, enum event_fault fault, const char *sysfs,
                      struct text *out)
{
    sysfs = sysfs ? sysfs : "/sys";
    bool excludes_kernel = event->part_count && event->parts->exclude_kernel;
    bool needs_kernel =
        event->cause == CAUSE_NO_MODE_FILTER || (event->has_mode && !excludes_kernel);
    switch (fault) {
    case FAULT_NONE:
        break;
    case FAULT_UNKNOWN_NAME:
        text_put(out, "no event has this name. 'pcshim list' shows them all");
        break;
    case FAULT_UNSUPPORTED:
        explain_unsupported(event, sysfs, out);
        break;
    case FAULT_DENIED:
        if (event->cause == CAUSE_NO_MODE_FILTER)
            text_put(out, "its PMU cannot leave out the kernel, and ");
        explain_access(event, needs_kernel ? 1 : 2, sysfs, out);
        break;
    case FAULT_KERNEL_ONLY:
        if (excludes_kernel) {
            text_put(out, "it happens only in the kernel, which its modifier leaves out. "
                          "Drop the modifier");
        } else {
            text_put(out, "it happens only in the kernel, and ");
            explain_access(event, 1, sysfs, out);
        }
        break;
    case FAULT_NO_DESCRIPTORS:
        text_put(out, "no descriptor was left for it. Raise the limit: ulimit -n $(ulimit -Hn)");
        break;
    case FAULT_DESCRIPTOR_LOST:
        text_put(out, "the program closed its descriptor");
        break;
    case FAULT_STOPPED:
        text_put(out, "its counter was stopped while the thread ran");
        break;
    case FAULT_NO_COUNTER:
        text_put(out, "it is pinned, and no counter was free. Pin fewer events, or drop :D");
        break;
    case FAULT_OPEN_FAILED:
        if (event->error == ENOSPC && event->source == SOURCE_BREAKPOINT)
            text_put(out, "every debug register is in use. Ask for fewer breakpoints");
        else
            text_format(out, "the kernel could not open it: %s. 'pcshim doctor' may tell why",
                        error_text(event->error));
        break;
    }
}
