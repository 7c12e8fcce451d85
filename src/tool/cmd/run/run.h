/* run.h: one call of pcrun. run.c has its steps, in order. */
#pragma once

#include "tool/base/child.h"
#include "tool/base/message.h"
#include "tool/cmd/report/print.h"
#include "tool/model/needed_events.h"
#include "tool/watch/program.h"
#include "tool/watch/writer.h"

struct run {
    /* As asked for. values holds each setting's text: the option's, or else the variable's. */
    const char *values[SETTING_COUNT];
    const char *options[SETTING_COUNT]; /* how an option that set it is spelled, for messages */
    struct settings settings;
    struct print_options printing;
    struct metric_request *metrics;
    struct needed_events needed;
    const char *flame_path, *html_path, *repeats;
    int detail; /* how often -d was given */
    uint64_t linger_ns, duration_ns;
    bool strict, follows_tree, samples_waits, names_jit_code, shows_functions;
    struct process_identity *targets; /* of -p; at first, only their pids are set */
    size_t target_count;
    char **argv;

    char *program_path;
    struct program_traits traits;
    bool shim_withheld;
    char **environment;              /* the program's */
    struct process_identity process; /* the program's; its pid is 0 until it starts */

    char *output_setting; /* the absolute PCSHIM_OUTPUT that the program gets */
    const char *copy_to;  /* a stream that gets the report at the end, or NULL */
    bool report_is_temporary;
    struct writer writer;
    struct load_request files; /* this run's rows, in whichever files there are by then */

    struct outcome outcome;
    char *last_words;     /* on the processes that outlive pcrun, or NULL */
    pid_t background_pid; /* of the watcher that stays with them, or 0 */
};

/* False if a script reads a report there, which other lines would spoil. */
bool run_leaves_stderr_to_people(const struct run *run);

/* False under -q, for the ranks of a job, and when the report itself goes to stderr. */
bool run_prints_report(const struct run *run);

/* Whether that report is the table for people. */
bool run_prints_table(const struct run *run);

/* How pcrun's own report is to be printed. */
struct print_request run_print_request(const struct run *run);

/* For messages: the option that gave this setting, or else its variable. */
const char *run_setting_name(const struct run *run, enum setting setting);

enum { OPTIONS_GO_ON = -1 };

/* Fills the "as asked for" part of run. Returns OPTIONS_GO_ON, or the status to exit with. */
int options_read(struct run *run, int argc, char **argv);
