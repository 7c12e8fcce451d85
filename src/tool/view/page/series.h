/* series.h: intervals and energy over time. The run is cut into a fixed number of equal bins, and
 * each row is shared among those it overlaps, so the page's size does not follow the run's length.
 */
#pragma once

#include "tool/view/page/threads.h"

struct series;

/* The threads must be settled. NULL if the run has no length. */
struct series *series_create(struct page_threads *threads);
void series_destroy(struct series *series);

/* Takes interval rows and energy rows. */
void series_add(struct series *series, const struct loaded_row *row);

/* A Run's curves, for those of the columns that have one. Also gives the busiest threads their
 * strips. */
json_t *series_of_intervals(struct series *series, const struct columns *columns);

/* The part of the run's CPU time that its intervals hold. */
double series_coverage(const struct series *series);

/* The watts of one of the run's energy totals, or null. */
json_t *series_of_energy(const struct series *series, size_t total);
