/* listing.h: groups as one of the page's tables. web/data.js describes the shapes. */
#pragma once

#include "tool/base/json.h"
#include "tool/view/report.h"

enum { POOL_COLOURS = 8 }; /* those of web/page.css; other pools are grey */

/* Text as the terminal's table shows it: control characters and broken UTF-8 become \xNN. */
json_t *shown_text(const char *text);

const char *unit_name(enum unit unit);

json_t *cell_of(const struct run_summary *run, const struct column *column,
                const struct line *line);

struct listing {
    const struct run_summary *run;
    struct line total;
    struct columns columns;
    json_t *object, *lines;
};

/* With the first groups of a list. */
struct listing listing_start(const struct report *report, const struct run_summary *run,
                             unsigned keys, struct groups groups, size_t limit);

/* With no lines yet, for groups that add up to something other than the run. */
struct listing listing_start_under(const struct report *report, const struct run_summary *run,
                                   struct line total);

/* Returns the line, for the caller to add to. */
json_t *listing_add(struct listing *listing, const struct group *group);

/* Returns the Listing. */
json_t *listing_finish(struct listing *listing);

/* Starts and finishes one. */
json_t *listing_of(const struct report *report, const struct run_summary *run, unsigned keys,
                   struct groups groups, size_t limit);

/* How each pool's time divides. */
json_t *listing_of_lives(const struct report *report, const struct run_summary *run, size_t limit);

/* All of the page's data. NULL after a complaint. */
json_t *page_data(const struct report *report);
