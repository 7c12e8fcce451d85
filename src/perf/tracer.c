#include "perf/tracer.h"

#include <sys/ioctl.h>

#include "events/pmu.h"
#include "perf/access.h"
#include "perf/counter_open.h"
#include "perf/sideband.h"

enum {
    SIDEBAND_PAGES = 4,
    USUAL_PERIOD = 3 /* perf's choice: a timing packet every 8 crystal ticks, a sync every 16 KiB */
};

static uint64_t read_number(const struct pmu *pmu, const char *path, unsigned base)
{
    char digits[32];
    const char *at = digits;
    uint64_t value = 0;
    if (pmu_read(pmu, digits, sizeof digits, "%s", path) > 0)
        scan_unsigned(&at, base, &value);
    return value;
}

static uint64_t bits_of(const struct pmu *pmu, const char *term)
{
    struct perf_event_attr attr = {0};
    uint64_t bits = 0;
    for (uint64_t value = 1; value && pmu_set_term(pmu, &attr, span_of(term), value) == 0;
         value <<= 1)
        bits |= attr.config;
    return bits;
}

/* The capability has a bit for each value that the CPU takes. */
static void set_period(const struct pmu *pmu, struct perf_event_attr *attr, const char *term,
                       const char *capability)
{
    uint64_t valid = read_number(pmu, capability, 16), up_to_usual = valid % (2U << USUAL_PERIOD);
    if (!valid)
        return;
    /* The highest up to the usual one, or else the lowest. */
    int period = up_to_usual ? 63 - __builtin_clzll(up_to_usual) : __builtin_ctzll(valid);
    pmu_set_term(pmu, attr, span_of(term), (uint64_t)period);
}

static void set_usual_options(const struct pmu *pmu, struct perf_event_attr *attr)
{
    pmu_set_terms(pmu, attr, "tsc");
    if (pmu_has(pmu, "format/pt"))
        pmu_set_terms(pmu, attr, "pt,branch");
    if (read_number(pmu, "caps/mtc", 16)) {
        pmu_set_terms(pmu, attr, "mtc");
        set_period(pmu, attr, "mtc_period", "caps/mtc_periods");
    }
    if (read_number(pmu, "caps/psb_cyc", 16))
        set_period(pmu, attr, "psb_period", "caps/psb_periods");
}

static void read_decoder_facts(const struct pmu *pmu, struct tracer *tracer)
{
    tracer->tsc_bit = bits_of(pmu, "tsc");
    tracer->noretcomp_bit = bits_of(pmu, "noretcomp");
    tracer->mtc_bit = bits_of(pmu, "mtc");
    tracer->mtc_period_bits = bits_of(pmu, "mtc_period");
    tracer->cyc_bit = bits_of(pmu, "cyc");
    tracer->max_nonturbo_ratio = read_number(pmu, "max_nonturbo_ratio", 10);
    char ratio[32];
    const char *at = ratio;
    if (pmu_read(pmu, ratio, sizeof ratio, "tsc_art_ratio") > 0 &&
        scan_unsigned(&at, 10, &tracer->tsc_per_crystal[0]) && scan_char(&at, ':'))
        scan_unsigned(&at, 10, &tracer->tsc_per_crystal[1]);
}

enum tracer_verdict tracer_prepare(struct tracer *tracer, const struct trace_spec *spec,
                                   const char *sysfs, struct text *why)
{
    struct pmu pmu;
    if (pmu_find(&pmu, sysfs, span_of(TRACE_PMU)) < 0) {
        text_put(why, "cannot trace: this machine has no " TRACE_PMU " PMU. It needs an Intel CPU "
                      "from Broadwell on, and few virtual machines pass it on. Try sampling");
        return TRACER_UNAVAILABLE;
    }
    *tracer = (struct tracer){.buffer_size = spec->buffer_size,
                              .attr = {.type = pmu.type,
                                       .sample_period = 1,
                                       .disabled = 1,
                                       .exclude_kernel = 1,
                                       .exclude_hv = 1}};
    sideband_request(&tracer->attr);
    set_usual_options(&pmu, &tracer->attr);
    read_decoder_facts(&pmu, tracer);
    if (spec->terms[0] && pmu_set_terms(&pmu, &tracer->attr, spec->terms) < 0) {
        text_format(why,
                    TRACE_PMU " does not take '%s'. Its options are in "
                              "%s/bus/event_source/devices/" TRACE_PMU "/format",
                    spec->terms, sysfs);
        return TRACER_BAD_REQUEST;
    }
    return TRACER_READY;
}

static int map_buffers(struct trace_source *source, size_t size)
{
    int result = ring_map(&source->ring, source->fd.number, SIDEBAND_PAGES * ring_page_size());
    if (result == 0) {
        do {
            result = aux_map(&source->aux, &source->ring, source->fd.number, size);
            size /= 2;
        } while (result == -EPERM && aux_size_is_valid(size));
    }
    return result == -EPERM ? -ENOBUFS : result;
}

int trace_source_open(struct trace_source *source, const struct tracer *tracer, pid_t tid)
{
    *source = (struct trace_source){0};
    int result = kept_fd_adopt(&source->fd, sys_perf_open(&tracer->attr, tid, -1), KEPT_PERF_EVENT);
    if (result == 0)
        result = map_buffers(source, tracer->buffer_size);
    if (result < 0)
        trace_source_close(source);
    return result;
}

void tracer_explain(int error, struct text *why)
{
    struct access access;
    access_read(&access);
    if (is_denial(-error) && perf_open_is_filtered())
        explain_seccomp(why);
    else if (is_denial(-error))
        explain_denial(&access, 2, why);
    else if (error == -ENOBUFS)
        text_put(why,
                 "no more memory may be locked. Raise 'ulimit -l', or ask for smaller buffers");
    else if (error == -EBUSY)
        text_put(why, "another tracer is using the PMU");
    else if (error == -EINVAL)
        text_put(why, "the CPU does not take these options. See the PMU's caps folder in sysfs");
    else if (error == -EOPNOTSUPP)
        text_put(why, "the PMU offers no trace buffer");
    else
        text_put(why, error_text(-error));
}

bool trace_source_set_paused(const struct trace_source *source, bool paused)
{
    return kept_fd_intact(&source->fd) &&
           sys_call(SYS_ioctl, source->fd.number,
                    paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0) == 0;
}

void trace_source_close(struct trace_source *source)
{
    aux_unmap(&source->aux);
    ring_unmap(&source->ring);
    kept_fd_close(&source->fd);
}

bool tracer_try(const struct tracer *tracer, struct text *why)
{
    struct trace_source source;
    int result = trace_source_open(&source, tracer, 0);
    trace_source_close(&source);
    if (result < 0)
        tracer_explain(result, why);
    return result == 0;
}
