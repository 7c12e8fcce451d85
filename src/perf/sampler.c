#include "perf/sampler.h"

#include <sys/ioctl.h>

#include "events/cores.h"
#include "perf/counter_group.h"
#include "perf/counter_open.h"
#include "perf/counter_probe.h"
#include "perf/sideband.h"
#include "sys/file.h"

enum {
    FORMAT_LOST = 1 << 4 /* PERF_FORMAT_LOST */
};

static struct perf_event_attr make_attr(const struct event *event, const struct sample_spec *spec)
{
    struct perf_event_attr attr = *event->parts;
    sideband_request(&attr);
    if (spec->has_rate || !attr.sample_period) {
        attr.freq = spec->is_frequency;
        attr.sample_period = spec->rate;
    }
    /* Asked for a period that is fixed anyway, the kernel samples every single software event. */
    attr.sample_type |= PERF_SAMPLE_CALLCHAIN | (attr.freq ? PERF_SAMPLE_PERIOD : 0);
    if (spec->stack_size) {
        attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr.sample_regs_user = SAMPLED_REGISTERS;
        attr.sample_stack_user = spec->stack_size;
        attr.exclude_callchain_user = 1;
        attr.mmap_data = 1; /* perf's unwinder looks for a library's tables among the mappings */
    }
    attr.exclude_callchain_kernel = attr.exclude_kernel; /* or newer kernels ask for privilege */
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    /* Nobody polls, and each wake-up would cost an interrupt. */
    attr.watermark = 1;
    attr.wakeup_watermark = UINT32_MAX;
    attr.read_format = SAMPLER_READ_FORMAT | FORMAT_LOST;
    attr.disabled = 1;
    sideband_set_build_ids(&attr, true);
    return attr;
}

static bool may_leave_out_kernel(const struct event *event, const struct perf_event_attr *attr)
{
    return !attr->exclude_kernel && !event->has_mode && !event->kernel_only;
}

static void leave_out_kernel(struct perf_event_attr *attr)
{
    attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel = 1;
}

static int open_error(const struct event *event, struct perf_event_attr *attr)
{
    int error = perf_open_error(attr);
    if (!is_denial(error) || !may_leave_out_kernel(event, attr))
        return error;
    leave_out_kernel(attr);
    return perf_open_error(attr);
}

/* Gives up what this kernel is too old for. Returns an errno. */
static int settle_attr(const struct event *event, struct perf_event_attr *attr)
{
    int error = open_error(event, attr);
    if (error == EINVAL) {
        attr->read_format = SAMPLER_READ_FORMAT;
        error = open_error(event, attr);
    }
    if (error == EINVAL) {
        sideband_set_build_ids(attr, false);
        error = open_error(event, attr);
    }
    return error;
}

static bool only_counts(const struct sampler *sampler)
{
    struct perf_event_attr attr;
    counter_attr(&attr, sampler->event, 0, sampler->attr.exclude_kernel);
    return event_needs_slots(sampler->event) || perf_open_error(&attr) == 0;
}

static enum sampler_verdict explain_refusal(struct sampler *sampler, int error, struct text *why)
{
    long highest;
    if (error == EINVAL && sampler->attr.freq &&
        file_read_integer("/proc/sys/kernel/perf_event_max_sample_rate", &highest) == 0 &&
        sampler->attr.sample_freq > (uint64_t)highest) {
        text_format(why, "kernel.perf_event_max_sample_rate is %ld. Ask for %ldhz or less", highest,
                    highest);
        return SAMPLER_BAD_REQUEST;
    }
    if ((error == EINVAL || error == EOPNOTSUPP) && only_counts(sampler)) {
        text_put(why, "its PMU can count it, but not sample it so. Try cpu-clock");
        return SAMPLER_UNAVAILABLE;
    }
    struct event *event = sampler->event;
    event_fail(event, error);
    if (is_denial(error) && perf_open_is_filtered())
        event->cause = CAUSE_SECCOMP;
    else if (is_denial(error) && event->kernel_only)
        event->fault = FAULT_KERNEL_ONLY;
    counters_explain(event, event->fault, sampler->set.sysfs, why);
    return SAMPLER_UNAVAILABLE;
}

static void aim_at_part(struct perf_event_attr *attr, const struct perf_event_attr *part)
{
    attr->type = part->type;
    attr->config = part->config;
    attr->config1 = part->config1;
    attr->config2 = part->config2;
}

/* A core type that lacks the event is left out, and the time on it shows as missed. */
static void drop_absent_parts(struct event *event, const struct sample_spec *spec)
{
    for (int part = event_counting_parts(event) - 1; part >= 0 && event_counting_parts(event) > 1;
         part--) {
        struct perf_event_attr attr = make_attr(event, spec);
        aim_at_part(&attr, &event->parts[part]);
        if (fault_of_error(settle_attr(event, &attr)) == FAULT_UNSUPPORTED)
            event_drop_part(event, part);
    }
}

static bool is_held_at_zero(const struct perf_event_attr *attr)
{
    return probe_pmu_is_dead() ||
           (attr->type == PERF_TYPE_HARDWARE && canary_is_stuck(attr->config));
}

static enum sampler_verdict try_event(struct sampler *sampler, struct event *event,
                                      const struct sample_spec *spec, struct text *why)
{
    sampler->event = event;
    text_format(why, "cannot sample %s: ", event->name);
    if (!event->fault && event->part_count && event->kernel_only && event->parts->exclude_kernel)
        event->fault = FAULT_KERNEL_ONLY;
    if (event->fault) {
        counters_explain(event, event->fault, sampler->set.sysfs, why);
        return SAMPLER_UNAVAILABLE;
    }
    if (event->from_twin || event->part_count == 0) {
        text_put(why, "it comes from the kernel's accounting, which takes no samples");
        return SAMPLER_BAD_REQUEST;
    }
    drop_absent_parts(event, spec);
    sampler->attr = make_attr(event, spec);
    int error = settle_attr(event, &sampler->attr);
    if (error)
        return explain_refusal(sampler, error, why);
    if (event->hardware && is_held_at_zero(&sampler->attr)) {
        event_lack(event, CAUSE_DEAD_PMU);
        counters_explain(event, event->fault, sampler->set.sysfs, why);
        return SAMPLER_UNAVAILABLE;
    }
    text_cut(why, 0);
    return SAMPLER_READY;
}

enum sampler_verdict sampler_prepare(struct sampler *sampler, const struct sample_spec *spec,
                                     const char *sysfs, struct text *why)
{
    struct event_set *set = &sampler->set;
    bool is_named = spec->event[0];
    if (events_parse(set, is_named ? spec->event : "cycles,cpu-clock", sysfs, NULL, why) < 0)
        return SAMPLER_BAD_REQUEST;
    if (is_named && set->count != 1) {
        text_format(why, "'%s' is not one event, and only one can be sampled", spec->event);
        return SAMPLER_BAD_REQUEST;
    }
    int held = -1;
    if (set->events->hardware) {
        events_fit_cores(set);
        held = pmu_hold();
    }
    enum sampler_verdict verdict = try_event(sampler, set->events, spec, why);
    if (held >= 0)
        sys_close(held);
    if (verdict != SAMPLER_UNAVAILABLE || is_named)
        return verdict;
    text_cut(why, 0);
    sampler->replaces_cycles = true;
    return try_event(sampler, set->events + 1, spec, why);
}

uint64_t sampler_frequency(const struct sampler *sampler)
{
    const struct perf_event_attr *attr = &sampler->attr;
    if (attr->freq)
        return attr->sample_freq;
    return attr_is_clock(attr) ? NS_PER_S / attr->sample_period + 1 : 0;
}

static bool has_core_types(const struct sampler *sampler)
{
    return sampler->event->hardware && sampler->set.core_types > 1;
}

static int open_part(struct kept_fd *kept, const struct sampler *sampler, int part,
                     struct sample_target target)
{
    struct perf_event_attr attr = sampler->attr;
    aim_at_part(&attr, &sampler->event->parts[part]);
    attr.sample_stack_user = target.stack_size;
    if (has_core_types(sampler))
        attr.mmap = attr.mmap2 = attr.mmap_data = attr.comm = 0;
    int fd = sys_perf_open(&attr, target.tid, -1);
    if (is_denial(-fd) && may_leave_out_kernel(sampler->event, &attr)) { /* after setuid */
        leave_out_kernel(&attr);
        fd = sys_perf_open(&attr, target.tid, -1);
    }
    return kept_fd_adopt(kept, fd, KEPT_PERF_EVENT);
}

/* Up to Linux 6.1 a core type's event hears only of what happens on its own cores. As a member of
 * its group, this one is in the same context, which older kernels demand for sharing a ring. */
static int open_sideband(struct sample_source *source, const struct sampler *sampler, pid_t tid)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .read_format = sampler->attr.read_format,
                                   .exclude_kernel = 1,
                                   .mmap_data = sampler->attr.mmap_data,
                                   .use_clockid = 1,
                                   .clockid = sampler->attr.clockid};
    sideband_request(&attr);
    sideband_set_build_ids(&attr, true);
    int fd = sys_perf_open(&attr, tid, source->fds->number);
    if (fd == -EINVAL) {
        sideband_set_build_ids(&attr, false);
        fd = sys_perf_open(&attr, tid, source->fds->number);
    }
    return kept_fd_adopt(&source->sideband, fd, KEPT_PERF_EVENT);
}

static int share_ring(const struct sample_source *source, const struct kept_fd *fd)
{
    return (int)sys_call(SYS_ioctl, fd->number, PERF_EVENT_IOC_SET_OUTPUT,
                         sample_source_fd(source));
}

/* Maps the first part's ring, and opens all else that writes to it. */
static int fill_source(struct sample_source *source, const struct sampler *sampler,
                       struct sample_target target)
{
    int result = ring_map(&source->ring, source->fds->number, target.ring_size);
    if (result == -EPERM)
        return -ENOBUFS;
    for (int part = 1; part < event_counting_parts(sampler->event) && result == 0; part++) {
        result = open_part(&source->fds[part], sampler, part, target);
        if (result == 0)
            result = share_ring(source, &source->fds[part]);
    }
    if (result < 0 || !has_core_types(sampler))
        return result;
    result = open_sideband(source, sampler, target.tid);
    return result < 0 ? result : share_ring(source, &source->sideband);
}

int sample_source_open(struct sample_source *source, const struct sampler *sampler,
                       struct sample_target target)
{
    *source = (struct sample_source){0};
    int result = open_part(source->fds, sampler, 0, target);
    if (result == 0)
        result = fill_source(source, sampler, target);
    if (result < 0)
        sample_source_close(source);
    else if (!target.paused)
        sample_source_set_paused(source, false);
    return result;
}

/* A CPU whose core type lacks the event still has to tell of forks and mappings. */
int sample_source_open_family(struct sample_source *source, const struct sampler *sampler,
                              struct family_target target)
{
    static const struct perf_event_attr dummy = {.type = PERF_TYPE_SOFTWARE,
                                                 .config = PERF_COUNT_SW_DUMMY};
    struct perf_event_attr attr = sampler->attr;
    attr.inherit = 1;
    attr.disabled = attr.enable_on_exec = target.tid == 0;
    attr.sample_stack_user = target.stack_size;
    attr.wakeup_watermark = target.wakeup_size;
    long fd = -ENOENT;
    int parts = event_counting_parts(sampler->event);
    for (int part = 0; fd == -ENOENT && part <= parts; part++) {
        aim_at_part(&attr, part < parts ? &sampler->event->parts[part] : &dummy);
        attr.precise_ip = part < parts ? attr.precise_ip : 0;
        fd = sys_call(SYS_perf_event_open, &attr, target.tid, target.cpu, -1, PERF_FLAG_FD_CLOEXEC);
    }
    *source = (struct sample_source){0};
    bool is_dummy = attr.type == dummy.type && attr.config == dummy.config;
    struct kept_fd *kept = is_dummy && has_core_types(sampler) ? &source->sideband : source->fds;
    int result = kept_fd_adopt(kept, (int)fd, KEPT_PERF_EVENT);
    if (result < 0 || !target.ring_owner)
        return result;
    result = share_ring(target.ring_owner, kept);
    if (result < 0)
        sample_source_close(source);
    return result;
}

void sample_source_set_paused(const struct sample_source *source, bool paused)
{
    for (const struct kept_fd *fd = source->fds; fd < source->fds + EVENT_PARTS_MAX; fd++)
        if (kept_fd_intact(fd))
            sys_call(SYS_ioctl, fd->number, paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE,
                     0);
}

const char *sampling_refusal_text(int error)
{
    switch (error) {
    case ENOBUFS:
        return "no more memory may be locked. Raise 'ulimit -l'";
    case EBUSY:
        return "no counter is free for the pinned event. Drop its modifier D";
    case EMFILE:
        return "no descriptor is left. Raise 'ulimit -n'";
    default:
        return error_text(error);
    }
}

/* Each core type's part is enabled all the time, and runs only on its own cores. */
struct sample_account sample_source_account(const struct sample_source *source)
{
    struct sample_account account = {0};
    for (const struct kept_fd *fd = source->fds; fd < source->fds + EVENT_PARTS_MAX; fd++) {
        struct {
            struct count count;
            uint64_t lost;
        } reading = {0};
        if (!kept_fd_intact(fd))
            continue;
        account.evicted |= sys_read(fd->number, &reading, sizeof reading) == 0;
        account.lost += reading.lost;
        account.count.value += reading.count.value;
        account.count.running_ns += reading.count.running_ns;
        account.count.enabled_ns = MAX_OF(account.count.enabled_ns, reading.count.enabled_ns);
    }
    return account;
}

void sample_source_close(struct sample_source *source)
{
    ring_unmap(&source->ring);
    kept_fd_close(&source->sideband);
    for (int part = 0; part < EVENT_PARTS_MAX; part++)
        kept_fd_close(&source->fds[part]);
}
