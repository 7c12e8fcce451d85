/* run.h: one call of pcrun, and how a feature joins it. */
#pragma once

#include <sys/resource.h>

#include "format/row.h"
#include "tool/command.h"
#include "tool/report/report.h"

enum { EXIT_OWN_FAILURE = 125, EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

struct run {
    /* As asked for. values holds each setting's text: the option's, or else the variable's. */
    const char *values[SETTING_COUNT];
    const char *options[SETTING_COUNT]; /* how an option that set it is spelled, for messages */
    struct settings settings;
    const char *by, *format, *flame_path, *html_path;
    bool strict;
    pid_t attach_pid;
    char **argv;

    char *program_path;
    struct event_set *events;
    struct layout layout;
    struct process_identity process; /* the program's; its pid is 0 until it starts */

    char *output_setting; /* the absolute PCSHIM_OUTPUT that the program gets */
    char *pattern;        /* the same as a pattern (format/path.h) */
    char *copy_to;        /* a stream that gets the report at the end, or NULL */
    bool report_is_temporary;
    char *temporary_prefix; /* see files_temporary_path */
    char **environment;     /* the program's */
    bool shim_withheld;

    uint64_t started_unix_ns;
    struct rusage usage;
    struct report_outcome outcome;
};

/* Every callback is optional, and is called whether or not the feature was asked for. */
struct run_feature {
    /* Before the settings are parsed, to let one option imply another through run->values. */
    void (*imply)(struct run *run);

    /* Before any file is touched. False, after a complaint, ends pcrun with 125. */
    bool (*prepare)(struct run *run);

    /* The old report is cleared, and the program is about to start. */
    void (*starting)(struct run *run);

    /* While it runs. Returns the nanoseconds until its next call, or 0 for none. */
    uint64_t (*poll)(struct run *run);

    /* pcrun is about to stop with the program, as after Ctrl-Z. */
    void (*stopping)(struct run *run);

    /* It has ended, and the table is yet to be printed. */
    void (*ended)(struct run *run);

    /* After the table, or in its place (see run_prints_table). The files still exist. */
    void (*finish)(struct run *run);
};

DECLARE_TABLE(const struct run_feature, pcshim_run_features);
#define RUN_FEATURE(name) static const struct run_feature name TABLE_ENTRY(pcshim_run_features)

#define FEATURES_CALL(callback, run)                    \
    do {                                                \
        FOR_EACH_IN_TABLE(feature, pcshim_run_features) \
            if (feature->callback)                      \
                feature->callback(run);                 \
    } while (0)

/* complain, unless -q was given. */
#define run_warn(run, ...) ((run)->settings.log >= LOG_WARN ? complain(__VA_ARGS__) : (void)0)

/* False under -q, for the ranks of a job, and when the report itself goes to stderr. */
bool run_prints_table(const struct run *run);

/* A request for this run's rows in the files that exist now. Free it with run_request_free. */
struct report_request run_request(const struct run *run);
void run_request_free(struct report_request *request);

/* Counts run->attach_pid from outside into the report, until it ends or pcrun is told to stop, and
 * fills run->outcome. It does the features' polling meanwhile. False after a complaint. */
bool run_attach(struct run *run) __attribute__((weak));

/* Calls each feature's poll. Returns the nanoseconds until the next is due, or 0 for never. */
uint64_t run_poll_features(struct run *run);
