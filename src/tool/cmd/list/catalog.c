#include "tool/cmd/list/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "events/generic.h"
#include "events/libpfm.h"
#include "events/metrics.h"
#include "events/pmu.h"
#include "events/portable.h"
#include "events/resolve.h"
#include "events/tracepoint.h"
#include "tool/base/message.h"
#include "tool/base/names.h"

struct catalog {
    const char *sysfs;
    catalog_visitor *visit;
    void *context;
};

/* NULL for the events that always read 0, which the list leaves out. */
static const char *generic_description(const char *name)
{
    static const char *const descriptions[][2] = {
        {"cycles", "core clock cycles"},
        {"instructions", "instructions retired"},
        {"cache-references", "cache accesses: last level on Intel, L2 on AMD, L1D on Arm"},
        {"cache-misses", "misses among cache-references"},
        {"branches", "branch instructions retired"},
        {"branch-misses", "mispredicted branches"},
        {"bus-cycles", "bus clock cycles"},
        {"stalled-cycles-frontend", "cycles in which the front end delivered no instruction"},
        {"stalled-cycles-backend", "cycles in which the back end took no instruction"},
        {"ref-cycles", "cycles at a constant rate, whatever the core's frequency"},
        {"page-faults", "page faults of any kind"},
        {"minor-faults", "page faults that needed no disk"},
        {"major-faults", "page faults that waited for a disk"},
        {"task-clock", "time on a CPU, in ns"},
        {"cpu-clock", "time on a CPU by that CPU's clock, in ns"},
        {"context-switches", "times that the thread left a CPU"},
        {"cpu-migrations", "moves to another CPU"},
        {"cgroup-switches", "switches to a thread of another cgroup"},
        {"alignment-faults", "unaligned accesses that the kernel completed"},
        {"emulation-faults", "instructions that the kernel emulated"},
        {"runqueue-wait", "time spent ready to run but waiting for a CPU, in ns"},
        {"read-bytes", "what read and its kin returned, from any file, pipe or socket"},
        {"write-bytes", "what write and its kin took"},
        {"disk-read-bytes", "what had to be fetched from storage"},
        {"disk-write-bytes", "what was left for storage to write"},
    };
    for (size_t i = 0; i < COUNT_OF(descriptions); i++)
        if (strcmp(name, descriptions[i][0]) == 0)
            return descriptions[i][1];
    return NULL;
}

static void offer(const struct catalog *catalog, const char *section, const char *name,
                  char *description)
{
    catalog->visit(section, name, description, catalog->context);
    free(description);
}

static void visit_generic(const struct catalog *catalog)
{
    for (const struct generic_event *at = generic_table; at < generic_table + generic_count; at++) {
        const char *description = generic_description(at->name);
        if (description)
            offer(catalog, at->type == PERF_TYPE_HARDWARE ? "Hardware" : "Software", at->name,
                  *at->alias ? must_format("%s (also %s)", description, at->alias)
                             : must_format("%s", description));
    }
}

static void visit_caches(const struct catalog *catalog)
{
    static const char *const caches[] = {
        "level 1 data cache", "level 1 instruction cache", "last-level cache",  "data TLB",
        "instruction TLB",    "branch predictor",          "local memory node",
    };
    static const char *const operations[] = {"reads", "writes", "prefetches"};
    for (unsigned i = 0; i < CACHE_NAME_COUNT; i++) {
        char storage[40];
        struct text name = TEXT_OVER(storage);
        struct generic_code code;
        if (generic_cache_name(i, &name) && generic_find_column(name.data, &code))
            offer(catalog, "Caches", name.data,
                  must_format("%s that %s the %s", operations[code.config >> 8 & 0xff],
                              code.config >> 16 ? "missed" : "went to",
                              caches[code.config & 0xff]));
    }
}

static void visit_pmu(const struct catalog *catalog, const struct pmu *pmu)
{
    struct names events = {0};
    pmu_visit(pmu, "events", names_add, &events);
    names_sort(&events);
    for (size_t i = 0; i < events.count; i++) {
        struct pmu_event event;
        struct span listed = span_of(events.items[i]);
        if (pmu_event_read(pmu, listed, &event) < 0 || generic_is_miscoded(pmu->sysfs, listed))
            continue;
        char *name = must_format("%s/%s/", pmu->name, events.items[i]);
        offer(catalog, "PMUs in sysfs", name,
              must_format("%s%s%s", event.terms, *event.unit ? ", in " : "", event.unit));
        free(name);
    }
    names_free(&events);
}

static void visit_pmus(const struct catalog *catalog)
{
    struct names pmus = {0};
    pmus_visit(catalog->sysfs, names_add, &pmus);
    names_sort(&pmus);
    struct pmu pmu;
    for (size_t i = 0; i < pmus.count; i++)
        if (pmu_find(&pmu, catalog->sysfs, span_of(pmus.items[i])) == 0)
            visit_pmu(catalog, &pmu);
    names_free(&pmus);
}

static void visit_vendor_event(const struct libpfm_event *event,
                               const struct libpfm_attribute *mask, void *context)
{
    char *name = must_format("%s%s%s", event->name, mask ? ":" : "", mask ? mask->name : "");
    struct perf_event_attr attr = {0};
    struct libpfm_encoding encoding = {.attr = &attr, .size = sizeof encoding};
    /* Some events need a mask, and some masks need others. */
    if (libpfm_load()->encode(name, LIBPFM_USER, LIBPFM_PERF_EXTENDED, &encoding) == 0)
        offer(context, "This CPU's own (libpfm4)", name,
              must_format("%s", mask ? mask->description : event->description));
    free(name);
}

static void visit_tracepoints(const struct catalog *catalog)
{
    struct names names = {0};
    tracepoints_visit(catalog->sysfs, span_of("*"), span_of("*"), names_add, &names);
    names_sort(&names);
    for (size_t i = 0; i < names.count; i++)
        catalog->visit(SECTION_TRACEPOINTS, names.items[i], "times that this tracepoint was hit",
                       catalog->context);
    names_free(&names);
}

/* Each with the formula for this CPU. */
static void visit_metrics(const struct catalog *catalog)
{
    enum core_kind kind = core_kind_here(catalog->sysfs, "cpu");
    for (const struct built_in_metric *first = metric_table; first < metric_table + metric_count;
         first++) {
        const struct built_in_metric *own = metric_for_core(first, kind);
        if (own && metric_named(span_of(first->name)) == first)
            catalog->visit(SECTION_METRICS, own->name, own->formula, catalog->context);
    }
}

static void visit_tables(const struct catalog *catalog, const struct tables *tables)
{
    const char *name, *pmu;
    json_t *by_pmu, *entry;
    json_object_foreach(tables->events, name, by_pmu) {
        entry = json_object_iter_value(json_object_iter(by_pmu));
        const char *brief = entry_text(entry, "BriefDescription");
        catalog->visit(SECTION_TABLE_EVENTS, name,
                       *brief ? brief : entry_text(entry, "PublicDescription"), catalog->context);
    }
    json_object_foreach(tables->metrics, name, by_pmu) {
        json_object_foreach(by_pmu, pmu, entry) {
            char *column = entry_metric_name(entry);
            const char *groups = entry_text(entry, "MetricGroup");
            offer(catalog, SECTION_TABLE_METRICS, column,
                  must_format("%s%s%s%s", entry_text(entry, "MetricExpr"), *groups ? " (in " : "",
                              groups, *groups ? ")" : ""));
            free(column);
        }
    }
}

void catalog_visit(const char *sysfs, const struct tables *tables, catalog_visitor *visit,
                   void *context)
{
    struct catalog catalog = {sysfs, visit, context};
    visit_generic(&catalog);
    visit_caches(&catalog);
    for (size_t i = 0; i < portable_count; i++)
        visit("Portable names", portable_table[i].name, portable_table[i].description, context);
    for (size_t i = 0; i < named_set_count; i++)
        visit(SECTION_SETS, named_set_table[i].name, named_set_table[i].events, context);
    visit_metrics(&catalog);
    visit_pmus(&catalog);
    if (tables)
        visit_tables(&catalog, tables);
    libpfm_visit(visit_vendor_event, &catalog);
    visit_tracepoints(&catalog);
}
