/* load.h: streams the rows of saved reports. Each call below reads the files that it needs afresh,
 * so call as many as you like; a file's warnings come once. Each returns false if a file cannot
 * be read rightly, having complained. */
#pragma once

#include "tool/load/row.h"

struct load_request {
    char *const *paths; /* files, folders or "-"; the files beside NAME.csv come with it */
    size_t path_count;
    const char *run;        /* an id, "latest", or NULL for all */
    const char *from, *to;  /* as typed (see window.h), or NULL */
    uint64_t not_before_ns; /* leave out rows that start before this Unix time */
    bool lenient;           /* pass over missing files and those that are no reports */
    bool quiet;             /* no messages, and no progress bar */
};

struct loader;

/* Finds the files and reads their headers. The request is copied; what it points to is not. */
struct loader *loader_open(const struct load_request *request);
void loader_close(struct loader *loader);

const struct metrics *loader_metrics(const struct loader *loader);

/* For a caller whose visitor writes to the terminal. */
void loader_hide_progress(struct loader *loader);

/* The files that were found, reports or not. */
size_t loader_source_count(const struct loader *loader);
const char *loader_source_path(const struct loader *loader, size_t index);

/* Whether there is a file of any of these kinds: IN_MAIN, IN_REGIONS, IN_INTERVALS, IN_ENERGY. */
bool loader_has(const struct loader *loader, unsigned scopes);

/* Whether from or to was given. Only interval and energy rows are then visited. */
bool loader_has_window(const struct loader *loader);

/* When a run began, as Unix time. Known only with a window. */
uint64_t loader_run_start(const struct loader *loader, const char *run);

/* The rows of these kinds as they were written, within the request's run and window. */
bool loader_rows(struct loader *loader, unsigned scopes, row_visitor *visit, void *context);

/* One row for each thread, and the unattributed rows, in no set order. A thread's deltas are added
 * up. Within a window, and for a thread that a kill left with no row, its intervals are. */
bool loader_threads(struct loader *loader, row_visitor *visit, void *context);

/* One row for each thread, region and parent. */
bool loader_regions(struct loader *loader, row_visitor *visit, void *context);
