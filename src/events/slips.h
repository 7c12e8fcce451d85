/* slips.h: whether a typed name is a known one but for slips of the hand.
 *
 * Events of different meaning are often one letter apart: L2 and L3, iTLB and dTLB, HIT and HITM,
 * PAPI_L1_DCM and PAPI_L1_ICM. So only these count as slips, one to a word: two neighbours swapped,
 * a plural, a doubled last letter, and one wrong letter inside a long word. A digit never slips.
 * Letter case and the marks between words do not matter. */
#pragma once

#include "events/scan.h"

enum { TOO_MANY_SLIPS = 3 };

/* TOO_MANY_SLIPS if the names differ in any other way. */
unsigned slips_between(struct span typed, struct span known);
