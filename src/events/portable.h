/* portable.h: names that mean the same on every CPU, and named sets of events. */
#pragma once

#include "events/scan.h"

/* codes.c has what a name is on the CPUs that pcshim knows. Failing that, choices holds what it may
 * become, in order of preference and parted by spaces:
 *   name          a generic or portable name
 *   /name         an event that the core PMUs list in sysfs (these are Arm's)
 *   NAME          a vendor's event that libpfm4 knows, on a CPU that pcshim does not
 *   TEST?choice   that choice, if libpfm4 knows TEST on this CPU */
struct portable_name {
    char name[20];
    char description[56];
    char choices[112];
};

extern const struct portable_name portable_table[];
extern const size_t portable_count;

struct named_set {
    char name[12];
    char events[144]; /* a metric among them stands for its events on this CPU */
};

extern const struct named_set named_set_table[];
extern const size_t named_set_count;

/* By its name with the @, in any letter case. NULL if there is none. */
const struct named_set *named_set_find(struct span name);
