#include "tool/view/page/listing.h"

#include <stdlib.h>

#include "tool/base/message.h"
#include "tool/model/findings.h"
#include "tool/model/spread.h"
#include "tool/model/waits.h"

enum { FLAG_PARTIAL = 1, FLAG_ESTIMATE = 2 };

json_t *shown_text(const char *text)
{
    char *safe = printable_copy(text ? text : "");
    json_t *string = json_text(safe);
    free(safe);
    return string;
}

const char *unit_name(enum unit unit)
{
    static const char *const names[UNIT_PERCENT + 1] = {
        [UNIT_TEXT] = "text",     [UNIT_ID] = "id",         [UNIT_NS] = "time",
        [UNIT_BYTES] = "bytes",   [UNIT_SHARE] = "percent", [UNIT_RATIO] = "ratio",
        [UNIT_FACTOR] = "factor", [UNIT_PERCENT] = "ratio"};
    return names[unit] ? names[unit] : "count";
}

json_t *cell_of(const struct run_summary *run, const struct column *column, const struct line *line)
{
    struct datum datum = column_read(column, line);
    if (datum.kind == DATUM_BLANK || datum.kind == DATUM_TEXT)
        return shown_text(datum.text);
    if (datum.kind == DATUM_MISSING) {
        int amount = column_missing_input(column, line->group);
        if (amount == NO_AMOUNT)
            return json_null();
        struct gap gap = gaps_at(line->keys & KEY_REGION ? &run->region_gaps : &run->gaps, amount);
        return json_pack(
            "[nI]", (json_int_t)gap_reasons_within(gap, run->amounts, amount, line->group->notes));
    }
    json_t *value = datum.kind == DATUM_WHOLE ? json_count(datum.whole) : json_real(datum.number);
    int flags = (datum.partial ? FLAG_PARTIAL : 0) | (datum.estimate ? FLAG_ESTIMATE : 0);
    /* A metric may have any size, and a second rounding could change its last digit. */
    if (column->binding || column->unit == UNIT_PERCENT)
        return json_pack("[ois]", value, flags, figure_in(column->unit, datum.number).text);
    return flags ? json_pack("[oi]", value, flags) : value;
}

static json_t *cells_of(const struct listing *listing, const struct group *group, bool is_sum)
{
    json_t *cells = json_array();
    struct line line = {listing->total.amounts, listing->total.keys, group, listing->total.group,
                        is_sum};
    FOR_EACH_COLUMN(column, &listing->columns)
        json_array_append_new(cells, cell_of(listing->run, column, &line));
    return cells;
}

/* Takes the columns over. */
static struct listing start_with(const struct report *report, const struct run_summary *run,
                                 struct line total, struct columns shown, struct groups groups,
                                 size_t limit)
{
    struct listing listing = {.run = run, .total = total, .columns = shown, .lines = json_array()};
    json_t *columns = json_array();
    FOR_EACH_COLUMN(column, &listing.columns)
        json_array_append_new(columns,
                              json_pack("{so so so ss}", "name", shown_text(column->name), "title",
                                        shown_text(column->title), "help", shown_text(column->help),
                                        "unit", unit_name(column->unit)));
    const struct column *sort = report->choice.sort;
    listing.object =
        json_pack("{so so so sb}", "columns", columns, "lines", listing.lines, "sortedBy",
                  shown_text(sort ? sort->title : ""), "upwards", report->choice.ascending);
    if (total.group->rows && !(total.keys & (KEY_REGION | KEY_WAIT)))
        json_object_set_new(listing.object, "total",
                            json_pack("{ss so}", "label", "total", "cells",
                                      cells_of(&listing, listing.total.group, true)));
    for (size_t index = 0; index < MIN_OF(groups.count, limit); index++)
        listing_add(&listing, groups.list[index]);
    return listing;
}

struct listing listing_start(const struct report *report, const struct run_summary *run,
                             unsigned keys, struct groups groups, size_t limit)
{
    struct line total = run_total_line(run, keys);
    return start_with(report, run, total, columns_for_people(&report->choice, &total, false),
                      groups, limit);
}

struct listing listing_start_under(const struct report *report, const struct run_summary *run,
                                   struct line total)
{
    return start_with(report, run, total, columns_for_people(&report->choice, &total, false),
                      (struct groups){0}, 0);
}

json_t *listing_of_lives(const struct report *report, const struct run_summary *run, size_t limit)
{
    struct line total = run_total_line(run, KEY_POOL);
    struct groups pools = waiting_pools(run->pools);
    struct listing listing =
        start_with(report, run, total, columns_of_lives(&report->choice, &total), pools, limit);
    json_object_del(listing.object, "total"); /* a sum of idle and busy pools tells nothing */
    free(pools.list);
    return listing_finish(&listing);
}

json_t *listing_add(struct listing *listing, const struct group *group)
{
    const struct loaded_row *row = group->first;
    unsigned keys = listing->total.keys;
    json_t *line = json_pack("{so so}", "label", shown_text(group->label), "cells",
                             cells_of(listing, group, false));
    const struct sum *peers = group_sum(group, group_weight_amount(group));
    if (group_imbalance(group) > 0)
        json_object_set_new(line, "balance",
                            json_pack("{so so so so sb}", "min", json_count(peers->min), "mean",
                                      json_count(peers->thread_sum / peers->threads), "max",
                                      json_count(peers->max), "heaviest",
                                      shown_text(group_heaviest(group).text), "isUneven",
                                      run_suffers_from(listing->run, group, keys)));
    if (keys == KEY_RANK || keys == KEY_PROCESS) {
        json_object_set_new(line, "host", shown_text(row->text[COLUMN_HOST]));
        json_object_set_new(line, "rank",
                            keys == KEY_PROCESS && row_is_rankless(row)
                                ? json_null()
                                : json_count(row->number[COLUMN_RANK]));
    }
    if (keys == KEY_PROCESS)
        json_object_set_new(line, "command", shown_text(row->text[COLUMN_COMMAND]));
    if (keys == KEY_REGION)
        json_object_set_new(line, "parent", shown_text(row->text[COLUMN_PARENT]));
    json_array_append_new(listing->lines, line);
    return line;
}

json_t *listing_finish(struct listing *listing)
{
    columns_release(&listing->columns);
    return listing->object;
}

json_t *listing_of(const struct report *report, const struct run_summary *run, unsigned keys,
                   struct groups groups, size_t limit)
{
    struct listing listing = listing_start(report, run, keys, groups, limit);
    return listing_finish(&listing);
}
