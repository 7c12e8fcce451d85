/* copies.h: notices a file that repeats another's rows, as a merged or resaved copy in the same
 * folder does. Only each file's first row is remembered, so memory follows the files. */
#pragma once

#include "tool/read/row.h"

struct copies {
    struct first_row *first_rows;
    uint8_t hints[8192]; /* most rows are ruled out here, by their times alone */
};

/* The path of an earlier file that starts with this row, or NULL. The paths must outlive copies. */
const char *copies_check(struct copies *copies, const struct loaded_row *row, const char *path,
                         bool is_first_row);
void copies_release(struct copies *copies);
