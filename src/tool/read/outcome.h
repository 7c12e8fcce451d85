/* outcome.h: NAME.run.json, which holds what pcrun knew of a run and no row says. */
#pragma once

#include "tool/read/files.h"

enum { STILL_RUNNING = -1 }; /* in place of a wait status: pcrun -p does not see one */

/* What a cgroup's CPU quota did during the run. All zeros if there is none. */
struct throttling {
    double quota; /* in CPUs */
    uint64_t periods, throttled_periods;
};

/* Strings are NULL where they are not known, or do not apply. */
struct outcome {
    const char *run, *command;
    int wait_status;
    uint64_t start_ns, wall_ns;
    uint64_t cpu_ns;  /* of the whole tree, as the kernel counts it */
    bool is_nested;   /* in another pcrun of this run, whose CPU time includes this one's */
    const char *only; /* the --only list */
    const char *user_only_reason; /* "kernel.perf_event_paranoid is 2" */
    const char *sampling_remark;  /* "cycles cannot be sampled here" */
    const char *waits_remark;     /* why stacks could not be read */
    struct throttling throttling;
    struct json_t *metrics;      /* the formulas that it was recorded for, or NULL */
    struct json_t *region_names; /* see region_names.h */
    const char *user, *cpu_model, *kernel, *version;
};

/* As the file spells it. */
struct json_t *outcome_as_json(const struct outcome *outcome);

/* Also notes the size of each file of rows in its folder. Returns 0 or -errno. */
int outcome_save(const struct outcome *outcome, const char *path, const struct files *rows);

struct outcomes {
    struct saved_outcome *by_run;
    struct json_t *documents; /* which the strings lie in */
};

/* Reads the list's outcome files, and marks its files of rows that they know to be whole. Those of
 * one run become one outcome: a job has a pcrun for each rank. A bad file costs a warning. */
void outcomes_load(struct outcomes *outcomes, struct files *files);
void outcomes_release(struct outcomes *outcomes);

/* NULL if there is none. With a NULL run: the one that started last. */
const struct outcome *outcomes_find(const struct outcomes *outcomes, const char *run);
