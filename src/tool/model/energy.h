/* energy.h: the energy of a run, counted once for each host, socket and domain. */
#pragma once

#include "tool/read/row.h"

struct energy_total {
    const struct loaded_row *first; /* gives host, socket, domain and source */
    bool measured;
    bool partial; /* some of its rows are empty */
    uint64_t microjoules, wall_ns;
    uint32_t notes;
};

struct energy {
    struct meter *meters;
    struct energy_total *totals; /* after energy_settle, by domain, socket and host */
    size_t count;
};

void energy_add(struct energy *energy, const struct loaded_row *row);

/* Where several processes read one domain at the same time, keeps the longest reading. */
void energy_settle(struct energy *energy);
void energy_release(struct energy *energy);

/* 0 if no time passed. */
double energy_watts(const struct energy_total *total);
