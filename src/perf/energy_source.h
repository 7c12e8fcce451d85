/* energy_source.h: what the two sources of energy.h offer and share. */
#pragma once

#include "perf/energy.h"

/* Each adds the counters that it can open. If there are none, it returns the errno behind that. */
int energy_pmu_open(struct energy_meter *meter);
int energy_powercap_open(struct energy_meter *meter);

void energy_pmu_poll(struct energy_meter *meter);
void energy_powercap_poll(struct energy_meter *meter);

/* Finds or makes it. The platform has one account, whichever socket asks. NULL past the limit. */
struct energy_account *energy_account_of(struct energy_meter *meter, uint32_t socket,
                                         enum energy_domain domain);

/* Takes over fd, as a kept file so that it outlasts fork. Returns 0, or an errno with fd closed. */
int energy_add_counter(struct energy_meter *meter, struct energy_account *account, int fd);

static inline void energy_note_gap(struct energy_account *account, enum energy_gap gap)
{
    if (account->gap == GAP_NONE || account->gap == GAP_UNREAD)
        account->gap = gap;
}

static inline void energy_credit(struct energy_account *account, uint64_t microjoules)
{
    account->microjoules += microjoules;
    account->has_moved |= microjoules > 0;
}
