/* list.c: pcshim list. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "events/metrics.h"
#include "format/columns.h"
#include "perf/counters.h"
#include "tool/base/figure.h"
#include "tool/base/names.h"
#include "tool/cmd/command.h"
#include "tool/cmd/list/catalog.h"
#include "tool/watch/trial.h"

static const char help[] =
    "usage: pcshim list [OPTION...] [PATTERN]\n"
    "       pcshim list [OPTION...] --attr EVENT\n\n"
    "Shows the events and metrics of this machine, and whether each opens for this user.\n\n"
    "  PATTERN       only names that hold this text, or match it with * and ?; or 'metric'\n"
    "  --attr EVENT  print the event's encoding, a line for each core type; nothing is opened\n"
    "  --tables DIR  also those of perf's JSON tables (tools/perf/pmu-events in Linux)\n"
    "  --sysfs PATH  where sysfs is mounted (PCSHIM_SYSFS)\n";

struct listing {
    const char *sysfs, *pattern, *section;
    struct tables *tables;
    struct names reasons;
    /* Closing a tracepoint takes the kernel some 50 ms, so one stands for all of its kind. */
    struct trial tracepoint_trials[2];
    bool tracepoint_tried[2];
};

static void print_printable(const char *string, int width)
{
    char *safe = printable_copy(string);
    printf("%-*s", width, safe);
    free(safe);
}

static bool matches(const char *pattern, const char *name)
{
    if (!pattern)
        return true;
    return strpbrk(pattern, "*?") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
                                  : strcasestr(name, pattern) != NULL;
}

static size_t number_of_reason(struct names *reasons, const char *reason)
{
    size_t index = 0;
    while (index < reasons->count && strcmp(reasons->items[index], reason) != 0)
        index++;
    if (index == reasons->count)
        names_add(reason, reasons);
    return index + 1;
}

static void try_event(struct listing *listing, const char *name, struct trial *trial)
{
    trial_resolve(trial, name, listing->sysfs);
    if (!trial->event)
        return;
    /* The few tracepoints of ftrace have access rules of their own. */
    if (trial->event->source != SOURCE_TRACEPOINT || trial->event->fault ||
        after_prefix(name, "ftrace:")) {
        trial_open(trial);
        return;
    }
    int kind = trial->event->kernel_only;
    if (!listing->tracepoint_tried[kind]) {
        trial_open(trial);
        listing->tracepoint_trials[kind] = *trial;
        listing->tracepoint_tried[kind] = true;
    }
    *trial = listing->tracepoint_trials[kind];
}

static void refuse(struct trial *trial, const char *reason)
{
    snprintf(trial->reason, sizeof trial->reason, "%s", reason);
}

static void try_event_of_tables(struct listing *listing, const char *name, struct trial *trial)
{
    if (tables_count_for_socket(listing->tables, name)) {
        refuse(trial, "its PMU counts a whole socket, not a thread");
        return;
    }
    char *encoded = tables_encode(listing->tables, name);
    try_event(listing, encoded, trial);
    free(encoded);
}

/* The events that a formula of the tables names, to be freed. */
static char *events_of(const struct definition *metric, const struct definitions *definitions)
{
    struct formula formula;
    char *events = NULL;
    definition_parse(metric, definitions, &formula);
    for (size_t i = 0; i < formula.input_count; i++)
        if (!metric_name_is_time(span_of(formula.inputs[i].name)))
            must_append(&events, ",", "%s", formula.inputs[i].name);
    formula_release(&formula);
    return events;
}

static void try_metric_of_tables(struct listing *listing, const char *name, struct trial *trial)
{
    struct definitions definitions = {0};
    json_t *entries = tables_metrics_named(listing->tables, name);
    char *refusal;
    const struct definition *metric =
        tables_define(listing->tables, json_array_get(entries, 0), &definitions, &refusal);
    char *events = metric ? events_of(metric, &definitions) : NULL;
    char *encoded = events ? tables_encode(listing->tables, events) : NULL;
    if (encoded)
        try_event(listing, encoded, trial);
    else if (refusal)
        refuse(trial, refusal);
    else
        trial->counts = true;
    free(encoded);
    free(events);
    free(refusal);
    json_decref(entries);
    definitions_release(&definitions);
}

static void try_name(struct listing *listing, const char *section, const char *name,
                     struct trial *trial)
{
    if (strcmp(section, SECTION_METRICS) == 0)
        try_event(listing, figure_format("@%s", name).text, trial);
    else if (strcmp(section, SECTION_TABLE_METRICS) == 0)
        try_metric_of_tables(listing, name, trial);
    else if (strcmp(section, SECTION_TABLE_EVENTS) == 0)
        try_event_of_tables(listing, name, trial);
    else
        try_event(listing, name, trial);
}

static bool is_wanted(const char *pattern, const char *section, const char *name)
{
    bool wants_metrics = pattern && list_has_match("metric,metrics", pattern);
    return wants_metrics ? after_prefix(section, "Metrics") != NULL : matches(pattern, name);
}

static void print_event(const char *section, const char *name, const char *description,
                        void *context)
{
    struct listing *listing = context;
    if (!is_wanted(listing->pattern, section, name))
        return;
    if (!listing->section || strcmp(section, listing->section) != 0)
        printf("%s%-44s opens\n", listing->section ? "\n" : "", section);
    listing->section = section;

    char verdict[32] = "";
    struct trial trial = {0};
    if (strcmp(section, SECTION_SETS) != 0) {
        try_name(listing, section, name, &trial);
        if (trial.counts)
            strcpy(verdict, "yes");
        else
            snprintf(verdict, sizeof verdict, "no (%zu)",
                     number_of_reason(&listing->reasons, trial.reason));
    }
    fputs("  ", stdout);
    print_printable(name, 42);
    printf(" %-7s ", verdict);
    print_printable(description, 0);
    if (trial.event && trial.event->source == SOURCE_PORTABLE && *trial.event->meaning &&
        strcasecmp(trial.event->name, name) == 0)
        printf(" (here %s)", trial.event->meaning);
    putchar('\n');
}

static int print_events(const char *pattern, const char *sysfs, struct tables *tables)
{
    struct listing listing = {.sysfs = sysfs, .pattern = pattern, .tables = tables};
    catalog_visit(sysfs, tables, print_event, &listing);
    if (!listing.section) {
        struct trial trial;
        trial_resolve(&trial, pattern, sysfs);
        if (trial.event) /* another spelling, a raw code, or a tracepoint that is out of reach */
            print_event("As typed", pattern, trial.event->name, &listing);
    }
    if (!listing.section) {
        complain("no event's name matches '%s'; 'pcshim list' shows them all", pattern);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < listing.reasons.count; i++) {
        printf("%s(%zu) ", i ? "" : "\n", i + 1);
        print_printable(listing.reasons.items[i], 0);
        putchar('\n');
    }
    names_free(&listing.reasons);
    return 0;
}

static bool print_encoding(const struct event *event, const char *sysfs)
{
    char storage[TRIAL_REASON_SIZE];
    struct text line = TEXT_OVER(storage);
    if (event->part_count == 0) {
        counters_explain(event, event->fault, sysfs, &line);
        complain("%s has no encoding here: %s", event->name, line.data);
        return false;
    }
    if (event->from_twin) {
        event_describe(event, &line);
        puts(line.data);
        return true;
    }
    for (int part = 0; part < event_counting_parts(event); part++) {
        text_cut(&line, 0);
        attr_describe(&event->parts[part], &line);
        puts(line.data);
    }
    return true;
}

static int print_encodings(const char *list, const char *sysfs, const struct tables *tables)
{
    static struct event_set set;
    char storage[1024];
    struct text error = TEXT_OVER(storage);
    char *encoded = tables_encode(tables, list);
    if (!encoded)
        return EXIT_BAD_CALL;
    int parsed = events_parse(&set, encoded, sysfs, column_name_is_taken, &error);
    free(encoded);
    if (parsed < 0) {
        complain("%s", error.data);
        return EXIT_BAD_CALL;
    }
    events_fit_cores(&set);
    int status = 0;
    for (int i = 0; i < set.count; i++)
        if (!print_encoding(&set.events[i], sysfs))
            status = EXIT_FAILURE;
    return status;
}

static int list_main(int argc, char **argv)
{
    static const struct option options[] = {{"attr", required_argument, NULL, 'a'},
                                            {"sysfs", required_argument, NULL, 's'},
                                            {"tables", required_argument, NULL, 't'},
                                            COMMON_OPTIONS,
                                            {0}};
    const char *event = NULL, *sysfs = NULL, *folder = NULL;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'a')
            event = optarg;
        else if (option == 's')
            sysfs = optarg;
        else if (option == 't')
            folder = optarg;
        else
            return command_common_option(option, argv, help);
    }
    if (argc - optind > (event ? 0 : 1)) {
        complain("list takes one pattern, or --attr and an event; see --help");
        return EXIT_BAD_CALL;
    }
    sysfs = sysfs_to_use(sysfs);
    struct tables *tables = folder ? tables_open(folder, sysfs) : NULL;
    if (folder && !tables)
        return EXIT_BAD_CALL;
    int status =
        event ? print_encodings(event, sysfs, tables) : print_events(argv[optind], sysfs, tables);
    tables_close(tables);
    return status;
}

COMMAND(list_command) = {"list", "show the events and metrics here, and whether each opens",
                         list_main};
