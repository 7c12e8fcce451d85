/* measure.h: runs a workload under pcrun, and reads its report back. */
#pragma once

#include "tool/cmd/compare/process.h"

struct experiment {
    const char *workload; /* see workloads.h */
    uint64_t size;
    const char *events;
    const char *sample; /* or NULL */
};

/* What a thread's or a region's row has in a column, and in that column's copies. */
struct reading {
    bool has_row;
    int columns, empty_columns;
    double mean, lowest, highest;
    uint32_t notes;
};

struct sample_reading {
    bool has_file;
    uint64_t samples;
    bool has_gaps; /* the file itself says that some are missing */
};

/* Returns the report's path, to be freed; or NULL after a complaint. */
char *measure(struct processes *processes, struct experiment experiment);

struct reading read_column(char *report, const char *thread_or_region, const char *column);
struct sample_reading read_samples(char *report, const char *thread);
