/* profile.h: sample files, read into one tree: program, pool, then the stack from its start. */
#pragma once

#include "perf/counters.h"
#include "tool/profile/remarks.h"
#include "tool/profile/request.h"
#include "tool/profile/tree.h"

struct profile {
    struct tree tree;
    char *event; /* NULL if there was no sample file */
    uint64_t lost, throttles;
    struct count count; /* over all threads */
    uint64_t partial;   /* samples whose stack does not reach its thread's start */
    bool user_only, is_software, is_clock;
    bool periods_differ;
    struct remarks remarks;
};

/* False, after a complaint, if a file cannot be read. Free the profile in any case. */
bool profile_load(struct profile *profile, const struct profile_request *request);
/* The stacks of --waits instead, weighted by their time. run may be NULL. */
bool profile_load_waits(struct profile *profile, struct loader *rows, const char *run);
void profile_free(struct profile *profile);

/* "1,204 samples of cycles in user mode, 3 lost, from 50.0% of the time". Free it. */
char *profile_summary(const struct profile *profile);

/* The remark about [incomplete] stacks, or NULL. */
const char *profile_remark_on_depth(const struct profile *profile);

/* Says all its remarks on stderr. */
void profile_warn_of_losses(const struct profile *profile);
