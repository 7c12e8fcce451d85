/* list.c: pcshim list. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "format/columns.h"
#include "perf/counters.h"
#include "tool/base/names.h"
#include "tool/cmd/command.h"
#include "tool/cmd/list/catalog.h"
#include "tool/watch/trial.h"

static const char help[] =
    "usage: pcshim list [--sysfs PATH] [PATTERN]\n"
    "       pcshim list [--sysfs PATH] --attr EVENT\n\n"
    "Shows the events of this machine, and whether each opens for this user.\n\n"
    "  PATTERN       only names that hold this text, or match it with * and ?\n"
    "  --attr EVENT  print the event's encoding, a line for each core type; nothing is opened\n"
    "  --sysfs PATH  where sysfs is mounted (PCSHIM_SYSFS)\n";

struct listing {
    const char *sysfs, *pattern, *section;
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
    if (trial->event->source != SOURCE_TRACEPOINT || trial->event->fault) {
        trial_open(trial);
        return;
    }
    int kind = trial->event->kernel_only;
    if (!listing->tracepoint_tried[kind] || after_prefix(name, "ftrace:"))
        trial_open(trial);
    else
        *trial = listing->tracepoint_trials[kind];
    if (!after_prefix(name, "ftrace:")) { /* these few have rules of their own */
        listing->tracepoint_trials[kind] = *trial;
        listing->tracepoint_tried[kind] = true;
    }
}

static void print_event(const char *section, const char *name, const char *description,
                        void *context)
{
    struct listing *listing = context;
    if (!matches(listing->pattern, name))
        return;
    if (!listing->section || strcmp(section, listing->section) != 0)
        printf("%s%-44s opens\n", listing->section ? "\n" : "", section);
    listing->section = section;

    char verdict[32] = "";
    struct trial trial = {0};
    if (strcmp(section, SECTION_SETS) != 0) {
        try_event(listing, name, &trial);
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
    if (trial.event && trial.event->source == SOURCE_PORTABLE && *trial.event->meaning)
        printf(" (here %s)", trial.event->meaning);
    putchar('\n');
}

static int print_events(const char *pattern, const char *sysfs)
{
    struct listing listing = {.sysfs = sysfs, .pattern = pattern};
    catalog_visit(sysfs, print_event, &listing);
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

static int print_encodings(const char *list, const char *sysfs)
{
    static struct event_set set;
    char storage[1024];
    struct text error = TEXT_OVER(storage);
    if (events_parse(&set, list, sysfs, column_name_is_taken, &error) < 0) {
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
                                            COMMON_OPTIONS,
                                            {0}};
    const char *event = NULL, *sysfs = NULL;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'a')
            event = optarg;
        else if (option == 's')
            sysfs = optarg;
        else
            return command_common_option(option, argv, help);
    }
    if (argc - optind > (event ? 0 : 1)) {
        complain("list takes one pattern, or --attr and an event; see --help");
        return EXIT_BAD_CALL;
    }
    sysfs = sysfs_to_use(sysfs);
    return event ? print_encodings(event, sysfs) : print_events(argv[optind], sysfs);
}

COMMAND(list_command) = {"list", "show the events here, and whether each opens", list_main};
