/* catalog.h: every event name that this machine offers, with its description. */
#pragma once

#include "sys/base.h"

/* Sections come one after the other. */
typedef void catalog_visitor(const char *section, const char *name, const char *description,
                             void *context);

void catalog_visit(const char *sysfs, catalog_visitor *visit, void *context);

#define SECTION_SETS "Named sets"
#define SECTION_TRACEPOINTS "Tracepoints"
