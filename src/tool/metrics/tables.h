/* tables.h: the event and metric tables of perf (tools/perf/pmu-events in Linux), for this CPU.
 * tables.c loads them, table_events.c encodes their events, and table_metrics.c translates their
 * metrics. Nothing of this reaches the shim, which gets events as cpu/event=0x3c,name=NAME/. */
#pragma once

#include "events/pmu.h"
#include "tool/metrics/definitions.h"

struct tables {
    char *cpu_id; /* as perf spells it: GenuineIntel-6-6A-6 */
    char *folder; /* of this CPU's files */
    const char *sysfs;
    struct core_pmus cores;
    /* Entries by their names in small letters. Each is an object with an entry for each PMU that
     * has the name: "cpu", a hybrid's "cpu_core", or one that counts a socket. */
    json_t *events, *metrics;
};

/* NULL after a complaint. */
struct tables *tables_open(const char *folder, const char *sysfs);
void tables_close(struct tables *tables);

/* Looks in tables->events or tables->metrics, in any letter case. NULL if there is none. */
json_t *tables_find(json_t *entries, struct span name);

/* An entry's text, or "". */
const char *entry_text(json_t *entry, const char *key);

/* Whether a line of mapfile.csv, or a metric's test, means this CPU. */
bool tables_suit(const struct tables *tables, const char *pattern);

bool pmu_is_of_cores(const char *name);

bool tables_count_for_socket(const struct tables *tables, const char *event);

/* Why a thread cannot count this event, to be freed; or NULL. */
char *tables_refusal(const struct tables *tables, const char *event);

/* The list with the tables' names spelled out, to be freed. NULL after a complaint. Without
 * tables it is a copy. */
char *tables_encode(const struct tables *tables, const char *list);

/* A new array of a metric's entries, or else those of a group's members. tables may be NULL. */
json_t *tables_metrics_named(const struct tables *tables, const char *name);

/* Defines a metric of the tables and all that it names, unless they are defined. Returns it, or
 * else NULL and the reason in *refusal, to be freed. */
struct definition *tables_define(const struct tables *tables, json_t *entry,
                                 struct definitions *definitions, char **refusal);

/* The name of a metric's column, to be freed. On a hybrid CPU it ends in the core type. */
char *entry_metric_name(json_t *entry);
