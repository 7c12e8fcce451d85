/* judge.h: whether what was read is right. */
#pragma once

#include "tool/cmd/doctor/verify/measure.h"
#include "tool/watch/trial.h"

enum check_verdict { CANNOT_BE_COUNTED, RIGHT, WRONG };

struct check {
    const char *label;
    bool is_time;
    double expected;
    double factor; /* by which the measured value may be larger or smaller */

    enum check_verdict verdict;
    bool has_value;
    double measured;
    char remark[TRIAL_REASON_SIZE]; /* or empty */
};

void check_conclude(struct check *check, enum check_verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Each takes a check with its first four fields set, and fills in the rest. */
void judge_count(struct check *check, struct reading count);
void judge_estimate(struct check *check, struct reading copies);
void judge_region(struct check *check, struct reading count, bool by_registers);
void judge_samples(struct check *check, struct sample_reading reading);

struct walk {
    struct reading misses;
    double cpu_ns;
};

void judge_walks(struct check *check, struct walk small, struct walk large);
