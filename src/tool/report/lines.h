/* lines.h: the groups that the csv, json and perf formats write, in order. */
#pragma once

#include "tool/report/format.h"

typedef void line_visitor(const struct group *group, void *context);

/* Loads what lines_visit needs, and gives the warnings that a table would have in its remarks. */
bool lines_load(const struct report *report, unsigned keys, unsigned parts,
                struct summary *summary);

/* Run by run, in the order of their labels. Threads are read again and streamed, so that a
 * million of them take no memory. */
bool lines_visit(const struct report *report, unsigned keys, const struct summary *summary,
                 line_visitor *visit, void *context);
