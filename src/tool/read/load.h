/* load.h: streams the rows of saved reports. Each call below reads the files that it needs afresh,
 * so call as many as you like; a file's warnings come once. Each returns false if a file cannot
 * be read rightly, having complained. */
#pragma once

#include "tool/read/outcome.h"
#include "tool/read/row.h"

struct load_request {
    struct file_query files;
    const char *run;                      /* an id, "latest", or NULL for all */
    const char *from, *to;                /* as typed (see window.h), or NULL */
    uint64_t not_before_ns;               /* leave out rows that start before this Unix time */
    bool (*is_derived)(const char *name); /* see header_read */
    const struct json_t *region_names;    /* pcrun's, of the run that it has just made */
    bool quiet;                           /* no messages, and no progress bar */
};

struct loader;

/* Finds the files and reads their headers. The request is copied; what it points to is not. */
struct loader *loader_open(const struct load_request *request);
void loader_close(struct loader *loader);

const struct amounts *loader_amounts(const struct loader *loader);

/* For a caller whose visitor writes to the terminal. */
void loader_hide_progress(struct loader *loader);

const struct files *loader_files(const struct loader *loader);

/* What pcrun saved of a run, or NULL. With a NULL run: of the one that was asked for, or else of
 * the last. */
const struct outcome *loader_outcome(const struct loader *loader, const char *run);

/* Whether there is a file of any of these kinds: IN_MAIN, IN_REGIONS, IN_INTERVALS, IN_ENERGY. */
bool loader_has(const struct loader *loader, unsigned scopes);

/* Whether from or to was given. Only interval and energy rows are then visited. */
bool loader_has_window(const struct loader *loader);

/* When a run began, as Unix time. Known only with a window. */
uint64_t loader_run_start(const struct loader *loader, const char *run);

/* The rows of these kinds as they were written, within the request's run and window. */
bool loader_rows(struct loader *loader, unsigned scopes, row_visitor *visit, void *context);

/* The same, with the deltas that one thread has in a file added up. */
bool loader_sums(struct loader *loader, unsigned scopes, row_visitor *visit, void *context);

/* One row for each thread, and the unattributed rows, in no set order. A thread's row is the sum of
 * its deltas; or of its intervals, within a window or if a kill left it no row. */
bool loader_threads(struct loader *loader, row_visitor *visit, void *context);
