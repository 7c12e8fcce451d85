/* sampler.h: the event that is sampled, and opening it for a thread. */
#pragma once

#include <sys/types.h>

#include "perf/counters.h"
#include "perf/ring.h"

/* The registers that a sample holds, as perf numbers them: all that an unwinder can ask for. */
#if defined(__x86_64__)
#define SAMPLED_REGISTERS UINT64_C(0xff01ff)
#define SAMPLED_ARCHITECTURE "x86_64"
#elif defined(__aarch64__)
#define SAMPLED_REGISTERS UINT64_C(0x1ffffffff)
#define SAMPLED_ARCHITECTURE "aarch64"
#else
#define SAMPLED_REGISTERS UINT64_C(0xffffffff)
#define SAMPLED_ARCHITECTURE "riscv64"
#endif

#define SAMPLER_READ_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* What was asked for. */
struct sample_spec {
    char event[EVENT_NAME_SIZE]; /* empty: cycles, or else the CPU clock */
    uint64_t rate;
    bool is_frequency, has_rate;
    uint32_t stack_size; /* 0: the kernel follows frame pointers, and copies no stack */
};

/* Large, and touched only as far as it is used. */
struct sampler {
    struct event *event;
    struct perf_event_attr attr; /* for the first core type */
    bool replaces_cycles;        /* no event was named, and cycles cannot be sampled */
    struct event_set set;
};

enum sampler_verdict { SAMPLER_READY, SAMPLER_BAD_REQUEST, SAMPLER_UNAVAILABLE };

/* Fills a zeroed sampler, after a trial on the calling thread. why gets the cause of a failure. */
enum sampler_verdict sampler_prepare(struct sampler *sampler, const struct sample_spec *spec,
                                     const char *sysfs, struct text *why);

/* Samples a second from a busy thread, or 0 if that depends on the program. */
uint64_t sampler_frequency(const struct sampler *sampler);

/* A hardware event takes turns with others when the PMU is full. An event that was asked for on
 * one core type alone misses nothing by being off on the others. */
static inline bool sampler_may_miss_time(const struct sampler *sampler)
{
    return sampler->event->hardware && !sampler->event->timer_parts;
}

/* One thread's event: a descriptor for each core type, and their one ring. */
struct sample_source {
    struct kept_fd fds[EVENT_PARTS_MAX];
    struct kept_fd sideband; /* on a hybrid CPU: tells of mappings and names on every core type */
    struct ring ring;
};

/* The one that has the ring. */
static inline int sample_source_fd(const struct sample_source *source)
{
    return source->fds->identity ? source->fds->number : source->sideband.number;
}

struct sample_target {
    pid_t tid;
    size_t ring_size;
    uint32_t stack_size;
    bool paused;
};

/* Returns 0 or -errno: -ENOBUFS if no more memory may be locked. This and all that follows is
 * async-signal-safe. */
int sample_source_open(struct sample_source *source, const struct sampler *sampler,
                       struct sample_target target);

/* A thread and all that descend from it, while they are on one CPU. */
struct family_target {
    pid_t tid; /* 0: this thread, but only after an exec, and so in effect its children */
    int cpu;
    uint32_t stack_size, wakeup_size;
    const struct sample_source *ring_owner; /* or NULL: the caller maps a ring */
};

int sample_source_open_family(struct sample_source *source, const struct sampler *sampler,
                              struct family_target target);

void sample_source_set_paused(const struct sample_source *source, bool paused);

/* The cause and the cure, for such an errno; or for EBUSY, where the event was evicted. */
const char *sampling_refusal_text(int error);

/* Totals since the source opened. */
struct sample_account {
    /* The records that did not fit, where the kernel tells (Linux 6.0). The ring itself tells of a
     * loss only with the next record that does fit. */
    uint64_t lost;
    struct count count; /* running_ns is the time in which it could take samples */
    bool evicted;       /* it is pinned, and has lost its counter for good */
};

struct sample_account sample_source_account(const struct sample_source *source);
void sample_source_close(struct sample_source *source);
