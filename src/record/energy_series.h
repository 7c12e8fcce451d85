/* energy_series.h: a process's part in a run's energy: it waits for its turn to be the one reader,
 * and then turns the meter into rows. Async-signal-safe. Times are Unix time. */
#pragma once

#include "format/row.h"
#include "perf/energy.h"
#include "record/energy_claim.h"

enum energy_role {
    ENERGY_WAITING, /* another process reads */
    ENERGY_READING,
    ENERGY_FAILED,
};

/* Large, and touched only as far as it is used: keep it static. */
struct energy_series {
    /* The caller sets these, and calls energy_claim_init. */
    const struct settings *settings;
    uint64_t (*now_ns)(void);
    void (*add_row)(const struct row *row);
    bool perf_forbidden;
    struct energy_claim claim;

    enum energy_role role;
    int claim_error;
    uint64_t due_ns, row_due_ns, wait_ns;
    struct energy_meter meter;
    uint64_t row_starts_ns[ENERGY_COUNTERS_MAX]; /* by account */
};

/* Opens the meter early, since this process's turn to read may come when it must not open files.
 * False if there is no meter. */
bool energy_series_stand_by(struct energy_series *series);

/* Does what is due: tries to become the reader, polls, adds a tick's rows. It may be called early.
 * Sets due_ns, to UINT64_MAX if nothing more will be. Returns false the one time that it fails. */
bool energy_series_advance(struct energy_series *series);

/* Adds rows for the time since the last ones. */
void energy_series_flush(struct energy_series *series);

/* Leaves the reading to the parent, and stands by with its meter. */
void energy_series_forked(struct energy_series *series);

/* After a failure: the cause and its cure. */
void energy_series_explain(const struct energy_series *series, struct text *out);
