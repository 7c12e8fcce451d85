/* tracer.h: Intel PT as sysfs describes it, and opening it for a thread. */
#pragma once

#include <sys/types.h>

#include "perf/aux.h"
#include "sys/kept_fd.h"
#include "sys/text.h"

#define TRACE_PMU "intel_pt"

/* What was asked for. */
struct trace_spec {
    char terms[160]; /* "cyc=1,noretcomp" */
    size_t buffer_size;
};

struct tracer {
    struct perf_event_attr attr;
    size_t buffer_size;
    /* What a decoder must know: the options' bits in attr.config, and the CPU's clock ratios. */
    uint64_t tsc_bit, noretcomp_bit, mtc_bit, mtc_period_bits, cyc_bit;
    uint64_t tsc_per_crystal[2], max_nonturbo_ratio;
};

enum tracer_verdict { TRACER_READY, TRACER_BAD_REQUEST, TRACER_UNAVAILABLE };

/* Reads sysfs, and opens nothing. why gets the cause of a failure. */
enum tracer_verdict tracer_prepare(struct tracer *tracer, const struct trace_spec *spec,
                                   const char *sysfs, struct text *why);

/* One thread's event. The ring has its mappings and names. */
struct trace_source {
    struct kept_fd fd;
    struct ring ring;
    struct aux aux;
};

/* It starts paused, and with a smaller buffer if no more may be locked. Returns 0 or -errno, which
 * tracer_explain puts into words. Async-signal-safe, as all below. */
int trace_source_open(struct trace_source *source, const struct tracer *tracer, pid_t tid);
void tracer_explain(int error, struct text *why);

/* Whether it opens for the calling thread. If not, appends why. */
bool tracer_try(const struct tracer *tracer, struct text *why);

/* False if the host has closed the descriptor. */
bool trace_source_set_paused(const struct trace_source *source, bool paused);
void trace_source_close(struct trace_source *source);
