/* waits.h: waits as parts of their threads' lives. */
#pragma once

#include "tool/model/group.h"

/* Links each wait to the threads that waited, and gives it their label. waiters is a grouping with
 * the waits' keys less KEY_WAIT. If it is NULL, each wait is linked to the total. */
void waits_assign(struct groups waits, struct grouping *waiters, struct group *total);

/* Adds a wait to what threads have waited, by its kind. */
void waits_add_to(struct group *threads, const struct group *wait);

enum wait_kind wait_kind_of(const struct group *wait);

/* The sum of the threads' lives. */
double life_ns(const struct group *threads);

/* Negative where the threads have no rows. */
double wait_share(const struct group *wait);

/* These are 0 where they would round to nothing. */
double life_share(const struct group *threads, double part_ns);
double life_unsampled_share(const struct group *threads);

/* These two lists are to be freed. */

/* The waits that take a twentieth of their pool's time. First come the kinds that hold work up, and
 * among the rest the waits of pools that did more. */
struct groups notable_waits(struct groups waits);

/* The pools that have waits. First come those with the most time spent working or held up. */
struct groups waiting_pools(struct groups pools);
