/* options.c: pcrun's command line and settings. */
#include "tool/cmd/run/run.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "format/sample_setting.h"
#include "tool/cmd/command.h"
#include "tool/cmd/run/environment.h"
#include "tool/cmd/run/other_tools.h"
#include "tool/model/group.h"

/* Long enough for a helper that was about to end anyway. */
#define USUAL_LINGER_NS (50 * NS_PER_MS)

enum {
    OPTION_FLAME = FIRST_OTHER_OPTION,
    OPTION_HTML,
    OPTION_LINGER,
    OPTION_STRICT,
    OPTION_TREE,
    OPTION_FOR,
    OPTION_WAITS,
    OPTION_JIT,
    OPTION_TOPDOWN,
    OPTION_TIMEOUT,
    OPTION_PER_THREAD,
    FIRST_SETTING
};

static const struct setting_option {
    const char *name, *value, *help;
    int letter;
} setting_options[SETTING_COUNT] = {
#define X(identifier, name, letter, value, help) {name, value, help, letter},
    SETTINGS(X)
#undef X
};

static const struct option own_options[] = {
    PRINT_OPTIONS,
    {"flame", required_argument, NULL, OPTION_FLAME},
    {"html", required_argument, NULL, OPTION_HTML},
    {"linger", required_argument, NULL, OPTION_LINGER},
    {"waits", no_argument, NULL, OPTION_WAITS},
    {"jit", no_argument, NULL, OPTION_JIT},
    {"strict", no_argument, NULL, OPTION_STRICT},
    {"pid", required_argument, NULL, 'p'},
    {"tree", no_argument, NULL, OPTION_TREE},
    {"for", required_argument, NULL, OPTION_FOR},
    {"topdown", no_argument, NULL, OPTION_TOPDOWN},
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},
    {"per-thread", no_argument, NULL, OPTION_PER_THREAD},
    {"detailed", no_argument, NULL, 'd'},
    {"quiet", no_argument, NULL, 'q'},
    {"verbose", no_argument, NULL, 'v'},
    COMMON_OPTIONS,
};

static void print_help(void)
{
    puts("usage: pcrun [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
         "       pcrun [OPTION...] -p PID[,PID...]\n\n"
         "Counts every thread of a program and of its children, then prints a table on stderr.\n");
    for (const struct setting_option *option = setting_options;
         option < setting_options + SETTING_COUNT; option++) {
        if (!*option->name)
            continue;
        printf(option->letter ? "  -%c, " : "      ", option->letter);
        printf("--%s %-*s%s\n", option->name, 16 - (int)strlen(option->name), option->value,
               option->help);
    }
    puts(
        "  -q, --quiet            no warnings, and no table unless --by or --format asks for one\n"
        "  -v, --verbose          show what each event became\n"
        "      --waits            also find out what threads wait for, and where\n"
        "      --by KEYS          group by thread, name, pool, process, program, rank, host, run,\n"
        "                         job, region, wait, interval or function\n"
        "      --format FORMAT    table, csv, json, perf, html or trace\n"
        "      --columns LIST     show these, recorded or derived: cpu_ns,ipc,page-faults.max\n"
        "      --sort COLUMN      order the lines by it, the largest first\n"
        "      --top N|all        the most lines in the table\n"
        "  -M, --metrics LIST     count and show these: ipc, ghz, topdown, flops, ...; repeatable\n"
        "      --metric FORMULA   one of your own: 'per_ms = page-faults / (cpu_ns / 1e6)'\n"
        "      --tables DIR       take events and metrics from perf's JSON tables too\n"
        "      --flame FILE.svg   sample, and write a flame graph; with --waits, one of those\n"
        "      --jit              sample, and have Java, Node and Python name their own functions\n"
        "      --html FILE        also write the report as a web page\n"
        "      --linger TIME      wait this long for processes that outlive the program\n"
        "      --strict           refuse to start if an event cannot be counted\n"
        "  -p, --pid PIDS         count running processes, until they end or Ctrl-C; repeatable\n"
        "      --tree             with -p: also their descendants, present and future\n"
        "      --for TIME         with -p: stop after this long\n"
        "  -h, --help, --version\n\n"
        "As in perf stat and LIKWID (for their other flags, pcrun suggests a command):\n"
        "  -x, --field-separator SEP  print in perf's format, with this separator\n"
        "  -j, --json             --format json\n"
        "  -d, --detailed         add cache events; repeatable\n"
        "      --topdown          -M topdown\n"
        "      --per-thread       --by thread\n"
        "      --timeout MS       with -p: stop after this long\n"
        "  -g GROUP               the metrics of a LIKWID group, such as FLOPS_DP\n"
        "  -m                     --regions likwid\n\n"
        "The exit status is the program's, or 125 for pcrun's own failure, 126 if the program is\n"
        "not executable, 127 if it is not found. 'man pcrun' tells more.");
}

/* options has room for every setting and own option, and is zeroed. */
static void list_options(struct option *options)
{
    for (int setting = 0; setting < SETTING_COUNT; setting++) {
        const struct setting_option *option = &setting_options[setting];
        if (*option->name)
            *options++ =
                (struct option){option->name, *option->value ? required_argument : no_argument,
                                NULL, option->letter ? option->letter : FIRST_SETTING + setting};
    }
    memcpy(options, own_options, sizeof own_options);
}

static enum setting setting_of(int option)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (option == setting_options[setting].letter || option == FIRST_SETTING + (int)setting)
            return setting;
    return SETTING_COUNT;
}

const char *run_setting_name(const struct run *run, enum setting setting)
{
    return run->options[setting] ? run->options[setting] : setting_variable(setting);
}

static bool take_setting(struct run *run, enum setting setting, const char *typed)
{
    const struct setting_option *option = &setting_options[setting];
    const char *value = typed;
    if (!*option->value) /* a switch */
        value = after_prefix(option->name, "no-") ? "0" : "1";
    if (setting == SETTING_EVENTS && run->options[setting])
        value = list_joined(run->values[setting], value);
    run->options[setting] =
        option->letter ? must_format("-%c", option->letter) : must_format("--%s", option->name);
    run->values[setting] = value;
    if (!*value)
        complain("%s needs a value that is not empty", run->options[setting]);
    return *value;
}

static void add_target(struct run *run, pid_t pid)
{
    for (size_t i = 0; i < run->target_count; i++)
        if (run->targets[i].pid == pid)
            return;
    APPEND_TO(run->targets, run->target_count) = (struct process_identity){.pid = pid};
}

/* pidof separates them with spaces, and pgrep with newlines. */
static bool take_pids(struct run *run)
{
    static const char separators[] = ", \t\n";
    const char *at = optarg + strspn(optarg, separators);
    uint64_t pid;
    do {
        if (!scan_unsigned(&at, 10, &pid) || pid == 0 || pid > INT_MAX ||
            !strchr(separators, *at)) {
            complain("-p: expected process ids, such as 4711,4712, not '%s'", optarg);
            return false;
        }
        add_target(run, (pid_t)pid);
        at += strspn(at, separators);
    } while (*at);
    return true;
}

/* What perf stat and likwid-perfctr have too. */
static int take_flag_of_other_tools(struct run *run, int option, char **argv)
{
    const char *metrics = NULL;
    switch (option) {
    case 'd':
        run->detail++;
        break;
    case 'm':
        take_setting(run, SETTING_REGIONS, list_joined(run->values[SETTING_REGIONS], "likwid"));
        break;
    case 'r':
        run->repeats = optarg;
        break;
    case OPTION_PER_THREAD:
        run->printing.by = "thread";
        break;
    case 'g':
    case OPTION_TOPDOWN:
        metrics = option == 'g' ? metrics_of_group(optarg) : "topdown";
        if (!metrics)
            return EXIT_OWN_FAILURE;
        metric_options_take(&run->printing.metrics, 'M', metrics);
        break;
    default:
        if (option == '?' && advise_on_refused_option(argv))
            return EXIT_OWN_FAILURE;
        return command_common_option(option, argv, NULL) ? EXIT_OWN_FAILURE : 0;
    }
    return OPTIONS_GO_ON;
}

static bool take_duration(struct run *run, const char *option, uint64_t bare_unit_ns)
{
    if (duration_parse(optarg, bare_unit_ns, &run->duration_ns) && run->duration_ns > 0 &&
        run->duration_ns < INT64_MAX)
        return true;
    complain("%s: expected a time, such as 5s or 2m, not '%s'", option, optarg);
    return false;
}

static int take_option(struct run *run, int option, char **argv)
{
    if (setting_of(option) != SETTING_COUNT)
        return take_setting(run, setting_of(option), optarg) ? OPTIONS_GO_ON : EXIT_OWN_FAILURE;
    if (print_options_take(&run->printing, option, optarg))
        return OPTIONS_GO_ON;
    switch (option) {
    case 'q':
    case 'v':
        run->values[SETTING_LOG] = option == 'q' ? "quiet" : "debug";
        break;
    case 'p':
        return take_pids(run) ? OPTIONS_GO_ON : EXIT_OWN_FAILURE;
    case OPTION_LINGER:
        if (duration_parse(optarg, NS_PER_MS, &run->linger_ns) &&
            run->linger_ns <= LONGEST_INTERVAL_NS)
            break;
        complain("--linger: expected a time of up to 24h, such as 500ms or 2s, not '%s'", optarg);
        return EXIT_OWN_FAILURE;
    case OPTION_TREE:
        run->follows_tree = true;
        break;
    case OPTION_FOR:
        /* As for sleep and timeout, a bare number is seconds. */
        return take_duration(run, "--for", NS_PER_S) ? OPTIONS_GO_ON : EXIT_OWN_FAILURE;
    case OPTION_TIMEOUT:
        return take_duration(run, "--timeout", NS_PER_MS) ? OPTIONS_GO_ON : EXIT_OWN_FAILURE;
    case OPTION_FLAME:
        run->flame_path = optarg;
        break;
    case OPTION_HTML:
        run->html_path = optarg;
        break;
    case OPTION_WAITS:
        run->samples_waits = true;
        break;
    case OPTION_JIT:
        run->names_jit_code = true;
        break;
    case OPTION_STRICT:
        run->strict = true;
        break;
    case 'h':
        print_help();
        return 0;
    default:
        return take_flag_of_other_tools(run, option, argv);
    }
    return OPTIONS_GO_ON;
}

/* These options need the shim inside the process, or a variable at its start. */
static bool suits_a_running_process(const struct run *run)
{
    const struct settings *settings = &run->settings;
    const char *unusable = NULL;
    if (settings->trace)
        unusable = "--trace";
    else if (settings->regions)
        unusable = "--regions";
    else if (settings->paused)
        unusable = "--paused";
    else if (settings->only)
        unusable = "--only";
    else if (run->names_jit_code)
        unusable = "--jit";
    if (unusable)
        complain("%s does not work with -p; start the program with pcrun instead", unusable);
    return !unusable;
}

/* The shim gets a plain list, with all that -d and the metrics need. */
static bool settle_events(struct run *run, unsigned keys)
{
    static struct metric_request metrics;
    const char *typed = run->settings.events;
    for (int level = 1; level <= run->detail; level++)
        typed = list_joined(typed ? typed : DEFAULT_EVENTS, events_in_detail(level));
    run->metrics = &metrics;
    if (!metric_request_read(&metrics, &run->printing.metrics, run->settings.sysfs) ||
        !needed_events_find(&run->needed, &metrics, typed, run->settings.sysfs,
                            run->settings.regions || (keys & KEY_REGION)))
        return false;
    run->settings.events = run->values[SETTING_EVENTS] = run->needed.list;
    return true;
}

static bool settle(struct run *run)
{
    if (run->repeats) {
        advise_on_repeats(run);
        return false;
    }
    if (run->argv[0] && run->target_count) {
        complain("give a program or -p PID, not both");
        return false;
    }
    if (!run->argv[0] && !run->target_count) {
        complain("no program to run; try 'pcrun -- ls', or see --help");
        return false;
    }
    if (!run->target_count && run->duration_ns) {
        advise_on_timeout(run);
        return false;
    }
    unsigned keys = 0;
    if (!print_options_valid(&run->printing, NULL, NULL))
        return false;
    if (run->printing.by)
        group_keys_parse(run->printing.by, &keys);
    run->shows_functions = keys & KEY_FUNCTION;
    bool needs_samples =
        run->shows_functions || run->names_jit_code || (run->flame_path && !run->samples_waits);
    if (needs_samples && recording_is_off(run->values[SETTING_SAMPLE]))
        run->values[SETTING_SAMPLE] = DEFAULT_SAMPLE;
    run->samples_waits |= (keys & KEY_WAIT) != 0;
    char storage[200];
    struct text error = TEXT_OVER(storage);
    enum setting bad = settings_parse(&run->settings, run->values, &error);
    if (bad != SETTING_COUNT) {
        complain("%s: %s", run_setting_name(run, bad), error.data);
        return false;
    }
    command_is_quiet = run->settings.log == LOG_QUIET;
    if (keys & KEY_INTERVAL && !run->settings.interval_ns) {
        complain("--by interval needs intervals; add -I 1s");
        return false;
    }
    return settle_events(run, keys) && (!run->target_count || suits_a_running_process(run));
}

int options_read(struct run *run, int argc, char **argv)
{
    struct option options[SETTING_COUNT + COUNT_OF(own_options) + 1] = {0};
    list_options(options);
    run->linger_ns = USUAL_LINGER_NS;
    settings_collect(run->values);
    environment_forget_outer_run(run->values);
    const char *letters = "+:he:o:I:p:qvdmr:g:" PRINT_LETTERS;
    for (int option; (option = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        int status = take_option(run, option, argv);
        if (status != OPTIONS_GO_ON)
            return status;
    }
    run->argv = argv + optind;
    return settle(run) ? OPTIONS_GO_ON : EXIT_OWN_FAILURE;
}
