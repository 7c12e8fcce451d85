/* judge.h: from the runs of both sides to a verdict. */
#pragma once

#include "tool/model/compare/difference.h"
#include "tool/model/compare/pools.h"

/* Each is its exit status. */
enum verdict {
    VERDICT_PASS = 0,
    VERDICT_REGRESSION = 1,
    VERDICT_CANNOT_TELL = 3,
};

struct result {
    struct quantity quantity;
    enum unit unit;
    bool multiplexed;
    struct measurements sides[SIDE_COUNT];
    /* The end that uncounted work could move is unbounded, and doubts says why. */
    struct interval change;
    char *doubts[SIDE_COUNT];
    enum verdict verdict; /* if gated */
    uint64_t runs_needed; /* to decide, if noise alone is in the way; else 0 */
    struct pool_changes pools;
};

struct terms {
    const char *labels[SIDE_COUNT];
    double confidence; /* of the verdict */
    size_t most_pools;
    bool wants_all_events;
    bool is_alone; /* there is one command, and both sides are its runs */
};

struct judgement {
    const char *labels[SIDE_COUNT];
    size_t runs[SIDE_COUNT];
    const char *mode;
    double confidence;     /* of each interval */
    bool fell_back_to_cpu; /* the user named nothing to gate on, and instructions are lacking */
    bool skips_remainder, is_alone;
    struct result *results;
    size_t count;
    enum verdict verdict;
    const struct difference *difference; /* of the runs that were sampled, or NULL */
    size_t most_lines;                   /* of functions */
};

/* False after a complaint. The judgement points into sides and quantities, and must be released. */
bool judge(struct judgement *judgement, struct side sides[SIDE_COUNT],
           struct quantities *quantities, const struct terms *terms);
void judgement_release(struct judgement *judgement);
