/* energy.h: the machine's RAPL counters, from the power PMU or else from powercap.
 * Async-signal-safe. */
#pragma once

#include "events/pmu.h"
#include "sys/kept_fd.h"

enum energy_domain {
    ENERGY_PACKAGE,
    ENERGY_CORES,
    ENERGY_UNCORE,
    ENERGY_DRAM,
    ENERGY_PLATFORM,
    ENERGY_DOMAIN_COUNT
};

enum energy_source { ENERGY_FROM_PMU, ENERGY_FROM_POWERCAP };

/* Why an account lacks some of its energy. */
enum energy_gap {
    GAP_NONE,
    GAP_NOT_OPEN,
    GAP_UNREAD, /* the last poll failed; a later one may catch up */
    GAP_DESCRIPTOR_LOST,
    GAP_WRAPPED,
};

enum { ENERGY_COUNTERS_MAX = 256, ENERGY_ZONE_SIZE = 24 };

/* One domain of one socket: the sum over its dies. */
struct energy_account {
    uint32_t socket;
    enum energy_domain domain;
    enum energy_gap gap;
    bool has_moved;
    uint64_t microjoules; /* since the caller last cleared it */
};

struct energy_counter {
    struct kept_fd fd;
    struct energy_account *account;
    uint64_t last;

    uint64_t event_id;  /* the PMU's */
    uint8_t group_size; /* in a leader, whose members follow it */

    uint64_t range_uj, read_at_ns; /* powercap's */
    char zone[ENERGY_ZONE_SIZE];
};

/* Large, and touched only as far as it is used: keep it static. */
struct energy_meter {
    const char *sysfs;
    enum energy_source source;
    bool perf_forbidden;
    bool is_amd;                   /* so every die shows its whole socket's counter */
    int pmu_error, powercap_error; /* the errno that kept each from opening; ENOENT: no source */
    uint64_t poll_period_ns;       /* poll this often, or a wrap may be missed; 0: no need */
    struct event_scale scales[ENERGY_DOMAIN_COUNT];
    int account_count, counter_count;
    struct energy_account accounts[ENERGY_COUNTERS_MAX];
    struct energy_counter counters[ENERGY_COUNTERS_MAX];
};

/* Starts counting from now. False if no counter opens. A forked child can go on reading it. */
bool energy_open(struct energy_meter *meter, const char *sysfs, bool may_use_perf);

/* Adds to each account what has been used since the last poll. */
void energy_poll(struct energy_meter *meter);

void energy_close(struct energy_meter *meter);

/* After energy_open has failed: the cause and its cure. */
void energy_explain(const struct energy_meter *meter, struct text *out);

const char *energy_domain_name(enum energy_domain domain);
const char *energy_source_name(enum energy_source source);
