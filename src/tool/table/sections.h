/* sections.h: the parts of a run's table. Each starts with an empty line, or prints nothing. */
#pragma once

#include "tool/merge/summary.h"
#include "tool/report/report.h"

struct page {
    FILE *out;
    const struct metrics *metrics;
    const struct run_summary *run;
    const struct report_outcome *outcome; /* or NULL */
    unsigned keys;                        /* from --by, or 0 */
    size_t top;                           /* from --top, or 0 */
    bool has_window;
    unsigned marks; /* enum sheet_marks, used so far */
    /* If set, gets each remark as raw text, and section_remarks prints nothing. */
    void (*say)(void *context, const char *sentence);
    void *context;
};

/* groups are heaviest first, and total is their sum. */
void section_groups(struct page *page, struct groups groups, const struct group *total,
                    unsigned keys);
void section_ranks(struct page *page);
void section_regions(struct page *page);
void section_energy(const struct page *page);

/* What the figures cover, and why some are missing. */
void section_remarks(const struct page *page);

/* The part of those that explains the marks. lowest is the lowest counted_pct. */
void section_marks(const struct page *page, double lowest);

/* A paragraph under the table. */
void page_say(const struct page *page, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* How many of count lines to show. usual is the limit where the user chose nothing. */
size_t page_lines_shown(const struct page *page, size_t count, size_t usual);
