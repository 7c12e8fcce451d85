/* coverage.h: how far a sum can be trusted: what work it lacks, and whether it is an estimate. */
#pragma once

#include "tool/model/group.h"

/* A share of a figure that may be lacking without a word. */
#define SLIVER 0.03

/* The remainder's CPU time, less what ending the processes explains. */
double group_unseen_ns(const struct group *group);

/* Whether this much CPU time, of a whole, is more than the noise in the kernel's accounting. */
bool is_much_cpu_time(double part_ns, double whole_ns);

/* The CPU time of the rows that lack the amount, the remainder aside. */
double group_uncounted_ns(const struct group *group, int amount);

/* Whether the sum lacks any work, and so is a lower bound. Teardown is no work. */
bool group_is_partial(const struct group *group, int amount);

/* Whether it lacks enough to tell people of it: nearly every run has a sliver. */
bool group_falls_short(const struct group *group, int amount);

/* Whether the sum includes counts that were scaled up from part of the time. */
bool group_is_estimate(const struct group *group, int amount);

/* The share of the group's work during which the amount was counted, and that time. */
double group_counted_share(const struct group *group, int amount);
double group_counted_ns(const struct group *group, int amount);
