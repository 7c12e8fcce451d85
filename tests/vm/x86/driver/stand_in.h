/* stand_in.h: a driver for x86 PMUs that are not there, for the Linux 6.1 of pmu-vm's guest.
 *
 * It answers the perf core as the real drivers do, so scheduling, multiplexing, error states and
 * sysfs are the kernel's own. Only the counts are made up: each grows at a fixed rate while its
 * event is on a counter. ../README.md has the format that describes a machine. */
#pragma once

#include <linux/perf_event.h>

enum {
    /* Counters are numbered as bits of one word: the general ones, the fixed, the top-down metrics.
     */
    FIRST_FIXED = 32,
    SLOTS_COUNTER = FIRST_FIXED + 3,
    FIRST_METRIC = 48,
    COUNTER_BITS = 48,
    CORE_TYPES_MAX = 2,
    EVENTS_AT_ONCE_MAX = 24,
    LINES_MAX = 128,
    NAME_SIZE = 64,
};

struct known_event {
    char name[NAME_SIZE];
    u64 code;
    u32 per_us;
};

struct limit {
    u32 first, last; /* event selects, or codes with their unit mask if above 0xff */
    u32 counters;
    bool paired; /* takes the next counter too */
};

struct sysfs_file {
    struct device_attribute attribute;
    char path[NAME_SIZE], text[NAME_SIZE];
};

/* The PMU of one type of core. Of two entries for one thing, the later holds. */
struct core_type {
    struct pmu pmu;
    char name[NAME_SIZE];
    struct cpumask cpus;
    u32 general, fixed, metrics, precise;
    u64 fixed_codes[FIRST_METRIC - FIRST_FIXED];
    int event_count, limit_count, file_count;
    struct known_event events[LINES_MAX];
    struct limit limits[LINES_MAX];
    struct sysfs_file files[LINES_MAX];
};

/* What the driver keeps for an open event. */
struct counted {
    struct perf_event *event;
    u64 code;
    u32 per_us;
    u64 allowed; /* the counters that can count it */
    bool paired;
    int counter;
    u64 on_counter_ns, updated_ns;
    struct hrtimer overflow;
};

extern struct core_type core_types[CORE_TYPES_MAX];
extern int core_type_count;
extern bool rdpmc_allowed;

static inline struct core_type *core_type_of(const struct perf_event *event)
{
    return container_of(event->pmu, struct core_type, pmu);
}

static inline struct counted *counted_of(const struct perf_event *event)
{
    return event->pmu_private;
}

/* main.c: the address of something that the kernel does not export, or NULL. */
void *kernel_symbol(const char *name);

/* description.c */
int description_read(const char *path);

/* sysfs.c */
int sysfs_describe(struct core_type *type, const char *path, const char *text);
int sysfs_attach(struct core_type *type);

/* events.c */
const char *generic_sysfs_name(const char *name);
int event_init(struct perf_event *event);

/* counters.c */
int counters_setup(void);
void counters_attach(struct pmu *pmu);
void counted_init(struct counted *counted);
bool counters_assign(struct counted *const *events, int count, int *counters);
struct counted *counter_user(int counter);
u64 counter_register(const struct counted *counted);

/* rdpmc.c */
int rdpmc_setup(void);
void rdpmc_attach(struct pmu *pmu);

/* turns.c */
void turns_start(void);
