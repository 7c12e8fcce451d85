/* data.h: all that the page shows, as the Report of web/data.js. The figures are settled here, by
 * the code that settles them for the table, and the page's scripts only draw them. */
#pragma once

#include "tool/report/format.h"
#include "tool/report/json.h"

/* The summary is by KEY_POOL, with regions and energy. NULL after a complaint. */
json_t *page_data(const struct report *report, const struct summary *summary);
