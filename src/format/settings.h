/* settings.h: every setting, as an environment variable and as a pcrun option. */
#pragma once

#include "sys/text.h"

/* X(identifier, long option, short option, its value's name or "" for a switch, help).
 * The variable is PCSHIM_identifier; a "no-" switch sets it to 0. Without a long option, only pcrun
 * itself sets it. */
#define SETTINGS(X)                                                                                \
    X(EVENTS, "events", 'e', "LIST", "count these events; repeatable. 'pcshim list' shows them")   \
    X(OUTPUT, "output", 'o', "PATH", "keep the CSV report in this file or folder/, or 'stderr'")   \
    X(RUN, "run", 0, "ID", "the run's id")                                                         \
    X(ONLY, "only", 0, "PATTERNS", "count only programs that match, as in 'java,cc1*'")            \
    X(RAW, "raw", 0, "", "add each event's raw count, time enabled and time running")              \
    X(PAUSED, "paused", 0, "", "start paused, until pcshim_resume()")                              \
    X(REGIONS, "regions", 0, "KINDS", "automatic regions: any of omp, mpi, papi, likwid")          \
    X(INTERVAL, "interval", 'I', "TIME", "also write and show deltas this often: 100ms, 2s")       \
    X(ENERGY, "energy", 0, "", "also measure the machine's energy")                                \
    X(SAMPLE, "sample", 0, "RATE", "also sample stacks: 999hz, cycles@999hz, cache-misses@10000")  \
    X(TRACE, "trace", 0, "PMU", "also keep a hardware trace: intel_pt")                            \
    X(SIGNALS, "no-signals", 0, "", "install no signal handlers; SIGTERM then loses live threads") \
    X(SYSFS, "sysfs", 0, "PATH", "where sysfs is mounted")                                         \
    X(LOG, "", 0, "LEVEL", "quiet, warn or debug")                                                 \
    X(PLAN, "", 0, "TEXT", "the events, resolved")                                                 \
    X(WATCHER, "", 0, "TEXT", "what pcrun does from outside")                                      \
    X(TEMPORARY, "", 0, "", "the report is pcrun's own, and goes when pcrun ends")

enum setting {
#define X(identifier, ...) SETTING_##identifier,
    SETTINGS(X)
#undef X
        SETTING_COUNT
};

enum log_level { LOG_QUIET, LOG_WARN, LOG_DEBUG };

enum region_kind { REGIONS_OMP = 1, REGIONS_MPI = 2, REGIONS_PAPI = 4, REGIONS_LIKWID = 8 };

enum { RUN_ID_SIZE = 128 };

#define SHORTEST_INTERVAL_NS NS_PER_MS
#define LONGEST_INTERVAL_NS (NS_PER_S * 24 * 3600)

/* Strings are NULL where unset, except sysfs. */
struct settings {
    const char *events, *output, *run, *only, *sample, *trace, *sysfs, *plan;
    bool raw, paused, energy, signals, temporary;
    unsigned regions; /* region_kinds */
    uint64_t interval_ns;
    enum log_level log;
};

const char *setting_variable(enum setting setting);

/* Each setting's value in the environment, or NULL where it is unset or empty. */
void settings_collect(const char *values[SETTING_COUNT]);

/* A bad value leaves its default in place. Returns the first bad setting, with what is wrong with
 * it in error, or SETTING_COUNT. The settings point into values' strings. */
enum setting settings_parse(struct settings *settings, const char *const values[SETTING_COUNT],
                            struct text *error);

/* Whether a PCSHIM_SAMPLE or PCSHIM_TRACE value is unset, or says 0, off, no or false. */
bool recording_is_off(const char *setting);

/* "100ms", "1.5s", "2m", "1h", "500us"; a bare number is multiplied by bare_unit_ns. */
bool duration_parse(const char *string, uint64_t bare_unit_ns, uint64_t *ns);

/* Whether a PCSHIM_ONLY list lets this program be counted. */
bool only_list_matches(const char *list, const char *program);
