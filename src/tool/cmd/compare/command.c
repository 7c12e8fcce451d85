/* command.c: the options and the steps of 'pcshim compare'. */
#include <inttypes.h>
#include <string.h>

#include "format/sample_setting.h"
#include "sys/env.h"
#include "sys/text.h"
#include "tool/cmd/command.h"
#include "tool/cmd/compare/runner.h"
#include "tool/model/saved_metrics.h"
#include "tool/view/compare/print.h"

enum {
    DEFAULT_RUNS = 10,
    RUNS_MAX = 9999,
    USUAL_POOLS = 5,
    GO_ON = -1,
};

static const char help[] =
    "usage: pcshim compare [OPTION...] 'OLD COMMAND' 'NEW COMMAND'\n"
    "       pcshim compare [OPTION...] --reports OLD NEW\n"
    "       pcshim compare [OPTION...] 'COMMAND'\n\n"
    "Says, with a confidence interval, whether NEW costs more than OLD. Of a single command it\n"
    "gives the mean and the deviation, as perf stat -r does.\n\n"
    "  -e, --events LIST     the events to compare; repeatable\n"
    "  --fail-above LIMITS   instructions=1%,page-faults=10%; cpu-time and wall-time work too.\n"
    "                        A bare limit (default: 3%) is for each -e event; without -e it is\n"
    "                        for instructions, or else CPU time\n"
    "  --fail-below LIMITS   where more is better: ipc=3% fails if IPC falls by more than 3%\n"
    "  -M, --metrics LIST    metrics to compare too: ipc, ghz, ... A limit may name one\n"
    "  --metric FORMULA      one of your own: 'per_ms = page-faults / (cpu_ns / 1e6)'\n"
    "  --tables DIR          take events and metrics from perf's JSON tables too\n"
    "  -r, --runs N          counted runs of each command (default: 10)\n"
    "  --warmup N            runs of each before those (default: 1)\n"
    "  --prepare COMMAND     run this, uncounted, before each run; $PCSHIM_SIDE is old or new\n"
    "  --sample RATE         also name the functions that changed most, from further runs: 999hz\n"
    "  --save FOLDER         keep the runs in FOLDER/old and FOLDER/new\n"
    "  --reports             compare stored runs: OLD and NEW are files or folders\n"
    "  --confidence PERCENT  of the verdict (default: 99%)\n"
    "  --format FORMAT       table (default), markdown or json\n"
    "  --top N|all           the most thread pools for each event\n"
    "  --show-output         let the commands' output through, on stderr\n\n"
    "Exit status: 0 within every limit, 1 above one, 3 cannot tell, 2 for a bad call, a command\n"
    "that failed, mixed modes, or a named event that cannot be counted.\n\n"
    "  pcshim compare --fail-above 3% 'old/app input' 'new/app input'\n";

static const struct format {
    const char *name;
    void (*print)(const struct judgement *, FILE *);
} formats[] = {{"table", print_table}, {"markdown", print_markdown}, {"json", print_json}};

static const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (word_is(name, strlen(name), formats[i].name))
            return &formats[i];
    complain("--format does not know '%s'; there are table, markdown and json", name);
    return NULL;
}

static bool take_number(const char *option, uint64_t least, uint64_t *number)
{
    if (parse_unsigned(optarg, number) && *number >= least && *number <= RUNS_MAX)
        return true;
    complain("%s takes a number from %" PRIu64 " to %d, not '%s'", option, least, RUNS_MAX, optarg);
    return false;
}

static bool take_confidence(double *confidence)
{
    if (percent_parse(optarg, confidence) && *confidence >= 0.5 && *confidence <= 0.99991)
        return true;
    complain("--confidence takes 50%% to 99.99%%, not '%s'", optarg);
    return false;
}

static bool take_text(const char *option, const char **text)
{
    *text = optarg;
    if (*optarg)
        return true;
    complain("%s needs a value that is not empty", option);
    return false;
}

static bool take_list(const char *option, const char **list)
{
    const char *more;
    if (!take_text(option, &more))
        return false;
    *list = list_joined(*list, more);
    return true;
}

static bool take_sample(struct plan *plan)
{
    char storage[600];
    struct text why = TEXT_OVER(storage);
    struct sample_spec spec;
    plan->sample = optarg;
    if (sample_setting_parse(&spec, optarg, &why))
        return true;
    complain("--sample: %s", why.data);
    return false;
}

static bool take_option(struct plan *plan, int option)
{
    switch (option) {
    case 'e':
        return take_list("-e", &plan->events);
    case 'l':
        return take_list("--fail-above", &plan->limits);
    case 'b':
        return take_list("--fail-below", &plan->lower_limits);
    case 'r':
        return take_number("--runs", 2, &plan->runs);
    case 'w':
        return take_number("--warmup", 0, &plan->warmups);
    case 'p':
        return take_text("--prepare", &plan->prepare);
    case 's':
        return take_text("--save", &plan->save);
    case 'S':
        return take_sample(plan);
    case 'c':
        return take_confidence(&plan->confidence);
    case 'f':
        return take_text("--format", &plan->format);
    case 't':
        return top_parse(optarg, &plan->top);
    case 'R':
        plan->from_reports = true;
        return true;
    default: /* --show-output */
        plan->show_output = true;
        return true;
    }
}

static int read_options(struct plan *plan, int argc, char **argv)
{
    static const struct option options[] = {
        {"events", required_argument, NULL, 'e'},
        {"fail-above", required_argument, NULL, 'l'},
        {"fail-below", required_argument, NULL, 'b'},
        {"fail", required_argument, NULL, 'l'}, /* scripts may have shortened --fail-above */
        METRIC_OPTIONS,
        {"runs", required_argument, NULL, 'r'},
        {"warmup", required_argument, NULL, 'w'},
        {"prepare", required_argument, NULL, 'p'},
        {"sample", required_argument, NULL, 'S'},
        {"save", required_argument, NULL, 's'},
        {"confidence", required_argument, NULL, 'c'},
        {"format", required_argument, NULL, 'f'},
        {"top", required_argument, NULL, 't'},
        {"reports", no_argument, NULL, 'R'},
        {"show-output", no_argument, NULL, 'o'},
        COMMON_OPTIONS,
        {0},
    };
    bool about_running = false;
    for (int option; (option = getopt_long(argc, argv, ":he:r:M:", options, NULL)) != -1;) {
        if (metric_options_take(&plan->metric_options, option, optarg))
            continue;
        if (option == OPTION_VERSION || strchr("h?:", option))
            return command_common_option(option, argv, help);
        if (!take_option(plan, option))
            return EXIT_BAD_CALL;
        about_running |= strchr("rwpso", option) != NULL;
    }
    plan->side_count = argc - optind;
    bool may_be_alone =
        !plan->from_reports && !plan->limits && !plan->lower_limits && !plan->sample;
    if (plan->side_count < (may_be_alone ? 1 : SIDE_COUNT) || plan->side_count > SIDE_COUNT ||
        !*argv[optind] || !*argv[argc - 1]) {
        complain(plan->from_reports
                     ? "--reports needs two files or folders: OLD and NEW"
                     : "compare needs two commands, each in quotes: 'OLD COMMAND' 'NEW COMMAND'");
        return EXIT_BAD_CALL;
    }
    if (plan->from_reports && plan->sample) {
        complain("--reports runs nothing, so it cannot sample. For runs that have samples, use: "
                 "pcshim flame --diff OLD NEW");
        return EXIT_BAD_CALL;
    }
    if (plan->from_reports && about_running) {
        complain("--reports runs nothing, so it takes no --runs, --warmup, --prepare, --save or "
                 "--show-output");
        return EXIT_BAD_CALL;
    }
    plan->operands[OLD] = argv[optind];
    plan->operands[NEW] = argv[argc - 1];
    return GO_ON;
}

struct loading {
    const struct plan *plan;
    struct side *sides;
    struct difference difference;
    bool has_difference;
};

static bool load_sides(char *const paths[SIDE_COUNT], void *context)
{
    const struct loading *loading = context;
    const struct plan *plan = loading->plan;
    struct side *sides = loading->sides;
    for (int side = 0; side < plan->side_count; side++)
        if (!side_load(&sides[side], paths[side]))
            return false;
    for (int side = plan->side_count - 1; side >= 0; side--)
        if (!metrics_suit_runs(plan->metrics, &sides[side].summary))
            return false;
    for (int side = 0; side < plan->side_count; side++)
        if (!side_bind(&sides[side], plan->metrics))
            return false;
    sides[NEW] = sides[plan->side_count - 1];
    return true;
}

/* Never fails, since the verdict does not need the samples. */
static bool load_samples(char *const paths[SIDE_COUNT], void *context)
{
    struct loading *loading = context;
    struct difference_request request = {.paths = {paths[OLD], paths[NEW]},
                                         .profile.leaves_only = true,
                                         .confidence = loading->plan->confidence};
    loading->has_difference = difference_load(&loading->difference, &request);
    if (loading->has_difference)
        profile_warn_of_losses(&loading->difference.merged);
    return true;
}

static int compare(const struct plan *plan, const struct format *format)
{
    struct quantities quantities;
    struct side sides[SIDE_COUNT] = {0};
    struct judgement judgement = {0};
    struct terms terms = {.labels = {plan->operands[OLD], plan->operands[NEW]},
                          .confidence = plan->confidence,
                          .most_pools = plan->top,
                          .wants_all_events = !plan->events,
                          .is_alone = plan->side_count == 1};
    struct loading loading = {.plan = plan, .sides = sides};
    bool fine = quantities_parse(&quantities, plan);
    if (fine && plan->from_reports)
        fine = load_sides((char *const *)plan->operands, &loading);
    else if (fine)
        fine = runner_measure(plan, &quantities, load_sides, load_samples, &loading);
    fine = fine && judge(&judgement, sides, &quantities, &terms);
    judgement.difference = loading.has_difference ? &loading.difference : NULL;
    if (fine)
        format->print(&judgement, stdout);
    judgement_release(&judgement);
    difference_release(&loading.difference);
    for (int side = 0; side < plan->side_count; side++)
        side_release(&sides[side]);
    quantities_release(&quantities);
    /* The tool's usual status for a failed write would read as a regression. */
    return fine && fflush(stdout) == 0 && !ferror(stdout) ? (int)judgement.verdict : EXIT_BAD_CALL;
}

static int run_compare(int argc, char **argv)
{
    static struct plan plan = {
        .runs = DEFAULT_RUNS, .warmups = 1, .confidence = USUAL_CONFIDENCE, .format = "table"};
    int status = read_options(&plan, argc, argv);
    if (status != GO_ON)
        return status;
    const struct format *format = format_named(plan.format);
    if (!format)
        return EXIT_BAD_CALL;
    if (!plan.top)
        plan.top = format->print == print_json ? SIZE_MAX : USUAL_POOLS;
    if (!plan.events)
        plan.events = env_get("PCSHIM_EVENTS");
    plan.sysfs = sysfs_to_use(NULL);
    static struct metric_request metrics;
    plan.metrics = &metrics;
    status = metric_request_read(&metrics, &plan.metric_options, plan.sysfs)
                 ? compare(&plan, format)
                 : EXIT_BAD_CALL;
    metric_request_release(&metrics);
    return status;
}

COMMAND(compare_command) = {"compare", "say whether a new command costs more than an old one",
                            run_compare};
