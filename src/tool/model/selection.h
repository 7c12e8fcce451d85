/* selection.h: which columns a view shows, and the order of its lines. */
#pragma once

#include "tool/metrics/request.h"
#include "tool/model/columns.h"

/* What the user asked for. With only its member all set, it gives the default columns and order. */
struct choice {
    struct columns all;
    struct columns chosen; /* by --columns */
    const struct column *sort;
    bool ascending;
};

/* The texts and metrics may be NULL. keys are those of the main table. False after a complaint;
 * release the choice in any case. */
bool choice_parse(struct choice *choice, const struct amounts *amounts, unsigned keys,
                  const char *columns, const char *sort, const struct metric_request *metrics);
void choice_release(struct choice *choice);

/* The lists are to be released, and last as long as the choice. */

/* For a table or the page. A column whose turn is 0 must be shown. The others get what room is
 * left, the lowest turn first. Those past LAST_TURN are only for views with no limit on width. */
struct columns columns_for_people(const struct choice *choice, const struct line *total,
                                  bool keys_by_choice);

/* How the lives of threads divide into running and each kind of wait that they had. */
struct columns columns_of_lives(const struct choice *choice, const struct line *total);

/* For csv and json. The same files and keys always give the same names. */
struct columns columns_for_programs(const struct choice *choice, const struct amounts *amounts,
                                    unsigned keys);

/* Lines that lack the column come last. Returns false, and leaves the order alone, if there is no
 * such column to sort these by. */
bool groups_sort_by_choice(struct groups groups, const struct choice *choice,
                           const struct line *total);
