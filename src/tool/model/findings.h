/* findings.h: what is worth saying about a run. The table, the page and JSON all show these, word
 * for word. A healthy run has none. */
#pragma once

#include "tool/model/summary.h"

struct finding {
    const char *kind;
    char *text;  /* not yet safe for a terminal */
    bool is_gap; /* work is missing in a way that the rows cannot show */
};

struct findings {
    struct finding *list; /* the most important first */
    size_t count;
};

/* It says less of a summary that lacks its pools or regions. */
struct findings findings_of(const struct run_summary *run);

/* Which of these peers stand out. */
struct findings findings_among(struct groups peers, unsigned keys, const struct group *total);

void findings_add(struct findings *findings, const char *kind, bool is_gap, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void findings_release(struct findings *findings);

/* Whether the threads of a group by these keys should be alike, and are uneven in a way that
 * matters to the run. */
bool run_suffers_from(const struct run_summary *run, const struct group *group, unsigned keys);

/* Who did the most work, as a sentence to be freed. */
char *run_headline(const struct run_summary *run);
