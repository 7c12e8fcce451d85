/* catalog.h: every name of an event or a metric that this machine offers, with its description. */
#pragma once

#include "tool/metrics/tables.h"

/* Sections come one after the other. */
typedef void catalog_visitor(const char *section, const char *name, const char *description,
                             void *context);

/* tables may be NULL. */
void catalog_visit(const char *sysfs, const struct tables *tables, catalog_visitor *visit,
                   void *context);

#define SECTION_SETS "Named sets"
#define SECTION_METRICS "Metrics, for -M"
#define SECTION_TABLE_EVENTS "Events of the tables"
#define SECTION_TABLE_METRICS "Metrics of the tables, for -M"
#define SECTION_TRACEPOINTS "Tracepoints"
