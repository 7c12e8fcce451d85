/* row.h: writes the header and the rows of every kind of report file. Async-signal-safe. */
#pragma once

#include "format/columns.h"
#include "format/identity.h"
#include "format/span.h"

enum {
    REGION_TEXT_MAX = 4096, /* bytes in a row's region and parent together */
    STACK_TEXT_MAX = 6000,
    ROW_MAX = 32 * 1024,
    HEADER_MAX = 48 * 1024,
};

/* Why a row was taken. */
enum row_end {
    END_CANCEL,
    END_RETURN,
    END_PTHREAD_EXIT,
    END_EXIT,
    END_EXEC,
    END_SIGNAL,
    END_DAEMON,
    END_SECCOMP,
    END_DETACH,
    END_UNKNOWN,
};

/* What decides a file's event columns. */
struct layout {
    const struct event_set *events;
    bool raw;
};

/* What a thread spent on one wait. No text is NULL. */
struct wait_cells {
    const char *kind, *object, *site, *stack, *holder;
    uint64_t ns, samples, held_samples;
};

/* Only the fields behind the scope's columns are read. */
struct row {
    enum scope scope;
    const struct process_identity *process;
    const struct thread_identity *thread;
    const struct timespan *span; /* times, notes and events; with NULL cells all events are empty */
    enum row_end end;

    const char *region, *parent;
    uint64_t depth, calls;

    uint64_t tick; /* 0 leaves the cell empty */

    uint64_t socket, energy_uj;
    const char *domain, *source;
    bool energy_missing;

    struct wait_cells wait;
};

/* The row of a thread's span in a series. */
struct row row_of_interval(const struct thread_identity *thread, const struct timespan *span,
                           uint64_t interval_ns);

/* The member that a column shows, or NULL. */
uint64_t *usage_cell(const struct usage *usage, enum fixed_column column);

void row_write_header(struct text *out, enum scope scope, const struct layout *layout);
void row_write(struct text *out, const struct row *row, const struct layout *layout);
