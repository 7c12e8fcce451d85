/* ledger.h: the samples of one thread, until its row is there to be divided by them.
 *
 * The row gives the time in which the thread did not run, and says who it was. The scheduler's
 * figures split that time into queueing and sleep, and samples only divide the sleep. */
#pragma once

#include "tool/profile/tree.h"
#include "tool/watch/waits/calls.h"
#include "tool/watch/watch.h"

struct ledger {
    uint64_t first_ns, last_ns; /* when it was looked at */
    uint64_t cpu_ns, queued_ns; /* between those, or else from its start */
    bool is_from_start;
    uint64_t awake_samples;
    const char *routine; /* as its stacks show it, or NULL */
    struct posting *postings;
};

/* Where the samples of this wait go. stack is NULL if it could not be read. */
struct posting *ledger_posting(struct ledger *ledger, const struct cause *cause,
                               const struct node *stack, uint64_t call);

/* The one that a call with this digest has gone to most, or NULL. */
struct posting *ledger_find_posting(const struct ledger *ledger, uint64_t call);

/* holder is NULL unless it is a lock's, and known. */
void posting_add(struct posting *posting, uint64_t weight_ns, const char *holder);

/* Takes the ledger over, and leaves it empty. */
void ledger_close(struct ledger *ledger, const struct process_identity *process,
                  const struct thread_identity *thread);

bool ledgers_are_pending(void);

/* Writes those whose threads have rows by now. */
void ledgers_settle(const struct watch *watch);
