/* runs.h: when each run went on, and which rows and files are left from other runs. */
#pragma once

#include "tool/base/lookup.h"
#include "tool/read/load.h"

struct run_span {
    UT_hash_handle hh; /* by the run's id */
    uint64_t start_ns, end_ns;
};

const struct run_span *spans_find(const struct run_span *spans, const char *run);

/* A row_visitor, whose context is the address of the table. */
void spans_widen(const struct loaded_row *row, void *spans);

struct own_runs {
    uint64_t not_before_ns;
    struct run_span *spans; /* the runs in the files of KIN_OWN; known only if there are others */
    struct run_span *live;  /* the runs that such files start with, if there are rotated pieces */
    bool takes_any_piece;   /* --run names a run, which may lie in old pieces only */
    struct stranger *strangers;
};

/* Also marks the files that hold only other runs as unwanted, so that they add no columns. */
void own_runs_find(struct own_runs *own, struct files *files, const struct load_request *request,
                   const struct outcome *last);
void own_runs_release(struct own_runs *own);

/* Whether this row, from a file of this kinship, is from another run. */
bool own_runs_exclude(struct own_runs *own, const struct loaded_row *row, enum kinship kinship);
