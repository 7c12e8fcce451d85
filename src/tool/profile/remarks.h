/* remarks.h: the sentences on what a profile lacks, as they gather while it is read. */
#pragma once

#include "tool/base/lookup.h"
#include "tool/base/names.h"

/* Something that is not known of some addresses, for one reason. */
struct lack {
    UT_hash_handle hh; /* keyed by the reason */
    const char *what;
    bool is_hidden;   /* the frames themselves do not show it, so less of it is worth a sentence */
    uint64_t samples; /* that hit those addresses */
};

/* All zeros is empty. */
struct remarks {
    /* What is lacking, why, and the cure. They are worded as messages, with no capital and no full
     * stop, and may hold any bytes of a path. */
    struct names sentences;
    struct lack *lacks;
};

void remarks_add(struct remarks *remarks, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* It may become the sentence "WHAT for 12.5% of the samples: REASON". remarks may be NULL, and
 * then so is the result. */
struct lack *remarks_lack(struct remarks *remarks, const char *what, const char *reason_format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds those sentences for the few lacks that matter. */
void remarks_add_lacks(struct remarks *remarks, uint64_t all_samples);

void remarks_free(struct remarks *remarks);
