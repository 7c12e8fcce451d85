/* cells.h: a group as a line of the page's tables. web/data.js describes the shapes. */
#pragma once

#include "tool/merge/measure.h"
#include "tool/merge/summary.h"
#include "tool/report/json.h"

struct page_column {
    int metric; /* or NO_METRIC for a ratio */
    struct found_ratio ratio;
};

/* The columns that some row measured, of a run's threads or of its regions. */
struct page_columns {
    const struct metrics *metrics;
    const struct gap *gaps;
    struct page_column *list;
    size_t count;
};

struct page_columns columns_of_threads(const struct metrics *metrics,
                                       const struct run_summary *run);
struct page_columns columns_of_regions(const struct metrics *metrics,
                                       const struct run_summary *run);
void columns_release(struct page_columns *columns);
json_t *columns_describe(const struct page_columns *columns);

/* Text as the terminal's table shows it: control characters and broken UTF-8 become \xNN. */
json_t *shown_text(const char *text);

json_t *cells_of(const struct page_columns *columns, const struct group *group);
json_t *line_of(const struct page_columns *columns, const struct group *group);

/* The events that the run asked for and no thread could count. */
json_t *unmeasured_events(const struct page_columns *columns, const struct group *total);

/* How a metric varies over ranks, or NULL if fewer than two have it. Takes the title. */
json_t *comparison_of(const struct page_columns *columns, json_t *title, struct groups ranks,
                      int metric);
