#include "tool/cmd/doctor/verify/verify.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "format/settings.h"
#include "perf/probes.h"
#include "tool/base/figure.h"
#include "tool/base/grid.h"
#include "tool/base/message.h"
#include "tool/base/temporary.h"
#include "tool/cmd/doctor/verify/checks.h"

enum { LABEL, EXPECTED, MEASURED, WITHIN, VERDICT, GRID_COLUMNS };

static const char *const verdict_words[] = {
    [CANNOT_BE_COUNTED] = "cannot be counted", [RIGHT] = "right", [WRONG] = "wrong"};

static struct figure figure_of(const struct check *check, double value)
{
    return check->is_time ? figure_time(value) : figure_commas((uint64_t)round(value));
}

static void print_table(const char *heading, const struct check checks[CHECK_COUNT])
{
    const char *const headings[] = {heading, "expected", "measured", "within", "verdict"};
    struct grid grid = grid_create(1 + CHECK_COUNT, GRID_COLUMNS);
    for (size_t column = 0; column < GRID_COLUMNS; column++)
        grid_set(&grid, 0, column, headings[column]);
    for (size_t row = 1; row <= CHECK_COUNT; row++) {
        const struct check *check = &checks[row - 1];
        struct figure within = check->factor < 2
                                   ? figure_format("%.0f%%", 100 * (check->factor - 1))
                                   : figure_format("%.0fx", check->factor);
        grid_set(&grid, row, LABEL, check->label);
        grid_set(&grid, row, EXPECTED, figure_of(check, check->expected).text);
        grid_set(&grid, row, MEASURED,
                 check->has_value ? figure_of(check, check->measured).text : "-");
        grid_set(&grid, row, WITHIN, within.text);
        grid_set(&grid, row, VERDICT, verdict_words[check->verdict]);
    }
    grid_print(&grid, stdout);
    grid_destroy(&grid);
    putchar('\n');
}

/* Each remark once, after the labels of all the checks that have it. */
static void print_remarks(const struct check checks[CHECK_COUNT])
{
    bool is_said[CHECK_COUNT] = {0}, any = false;
    for (int first = 0; first < CHECK_COUNT; first++) {
        if (is_said[first] || !*checks[first].remark)
            continue;
        char *labels = NULL;
        for (int i = first; i < CHECK_COUNT; i++) {
            if (strcmp(checks[i].remark, checks[first].remark) == 0) {
                must_append(&labels, ", ", "%s", checks[i].label);
                is_said[i] = true;
            }
        }
        paragraph_print(stdout, "%s: %s", labels, checks[first].remark);
        free(labels);
        any = true;
    }
    if (any)
        putchar('\n');
}

/* Adds to the totals of each verdict. False after a complaint. */
static bool verify_core(struct test_bench *bench, int totals[])
{
    const struct pmu *core = bench->hybrid_core;
    if (core && !run_on_core(core)) {
        paragraph_print(stdout, "Not checked on %s: this process may not run on its CPUs.",
                        core->name);
        putchar('\n');
        totals[CANNOT_BE_COUNTED] += CHECK_COUNT;
        return true;
    }
    struct check checks[CHECK_COUNT];
    bool has_run = checks_run(bench, checks);
    progress_clear(&bench->processes.progress);
    if (!has_run)
        return false;
    char *heading = must_format("check%s%s", core ? " on " : "", core ? core->name : "");
    print_table(heading, checks);
    print_remarks(checks);
    free(heading);
    for (int i = 0; i < CHECK_COUNT; i++)
        totals[checks[i].verdict]++;
    return true;
}

/* The user's own settings, such as PCSHIM_PAUSED, and an outer pcrun's would change the counts. */
static void clear_settings(const char *sysfs)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (setting != SETTING_SYSFS)
            unsetenv(setting_variable(setting));
    setenv(setting_variable(SETTING_SYSFS), sysfs, 1);
    unsetenv("LD_PRELOAD");
}

bool verify(const struct patient *patient)
{
    struct test_bench bench = {.sysfs = patient->sysfs};
    int core_types = MAX_OF(patient->cores.count, 1), totals[COUNT_OF(verdict_words)] = {0};
    bool has_run = true;
    clear_settings(patient->sysfs);
    processes_begin(&bench.processes, (uint64_t)core_types * CHECK_COUNT, false);
    bench.processes.progress.label = "verifying";
    for (int core = 0; core < core_types && has_run; core++) {
        bench.hybrid_core = core_types > 1 ? &patient->cores.pmus[core] : NULL;
        has_run = verify_core(&bench, totals);
    }
    temporary_remove();
    processes_end(&bench.processes);

    if (has_run)
        printf("%d right, %d wrong, %d cannot be counted. For a bug report, copy all of this.\n\n",
               totals[RIGHT], totals[WRONG], totals[CANNOT_BE_COUNTED]);
    describe_machine(patient);
    diagnose("version", FACT, "pcshim %s", PCSHIM_VERSION);
    return has_run && totals[WRONG] == 0;
}
