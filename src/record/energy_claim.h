/* energy_claim.h: settles which one process of a run reads a host's energy. Async-signal-safe. */
#pragma once

#include "sys/kept_fd.h"

struct energy_claim {
    struct kept_fd fd;
    uint64_t keys[2];
};

/* output is the setting, or NULL. It tells runs apart that have no id of their own. */
void energy_claim_init(struct energy_claim *claim, const char *run, const char *output);

/* Returns 0, -EAGAIN while another process has the claim, or another -errno. It ends with the
 * process and at exec. A forked child shares it, and must call energy_claim_drop. */
int energy_claim_try(struct energy_claim *claim);

void energy_claim_drop(struct energy_claim *claim);
