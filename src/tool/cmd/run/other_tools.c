#include "tool/cmd/run/other_tools.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "tool/cmd/compare/words.h"

const char *events_in_detail(int level)
{
    static const char *const levels[] = {
        "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
        ("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
         "iTLB-load-misses"),
        "L1-dcache-prefetches,L1-dcache-prefetch-misses"};
    return level <= (int)COUNT_OF(levels) ? levels[level - 1] : "";
}

const char *metrics_of_group(const char *group)
{
    static const char *const groups[][2] = {
        {"FLOPS_DP", "dp_gflops"}, {"FLOPS_SP", "sp_gflops"}, {"FLOPS_AVX", "flops"},
        {"TMA", "topdown"},        {"CLOCK", "ghz,ipc"},      {"BRANCH", "branch"},
        {"CACHE", "cache"},        {"CACHES", "cache"},       {"L2CACHE", "l2_miss"},
        {"L3CACHE", "llc_miss"},   {"TLB_DATA", "dtlb_miss"}, {"TLB_INSTR", "itlb_mpki"},
        {"CYCLE_STALLS", "stalls"}};
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (strcasecmp(group, groups[i][0]) == 0)
            return groups[i][1];
    char *known = NULL;
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        must_append(&known, ", ", "%s", groups[i][0]);
    if (strncasecmp(group, "MEM", 3) == 0)
        complain(
            "-g %s: memory traffic is counted for a whole socket, not for a thread. The nearest "
            "is: pcrun -M llc_miss",
            group);
    else if (strcasecmp(group, "ENERGY") == 0)
        complain("-g %s: run: pcrun --energy", group);
    else
        complain("-g: '%s' is none of LIKWID's groups that pcrun has: %s. For events, use -e; for "
                 "perf's call graphs, --flame FILE.svg",
                 group, known);
    free(known);
    return NULL;
}

bool advise_on_refused_option(char **argv)
{
    static const char *const advice[][2] = {
        {"-a,--all-cpus,-A,--no-aggr,--per-core,--per-socket",
         "pcrun counts threads, not CPUs. For the threads of every process, run: sudo pcrun -p 1 "
         "--tree --for 5s"},
        {"-C,-c,--cpu", "pcrun neither pins threads nor counts CPUs. To pin, run: pcrun -- taskset "
                        "-c LIST PROGRAM"},
        {"-t,--tid", "for one thread, run: pcrun -p PID --by thread. For a timeline: pcrun -I 1s"},
        {"-D,--delay", "to leave out the start, run: pcrun -I 100ms -o r.csv PROGRAM, and then: "
                       "pcshim report r.csv --from 2s"},
        {"-i,--no-inherit", "to leave out other programs, run: pcrun --only PROGRAM"},
        {"-G,--cgroup", "for a cgroup's processes, run: pcrun -p \"$(cat CGROUP/cgroup.procs)\""},
        {"--repeat",
         "for the mean and the deviation of several runs, run: pcshim compare --runs N 'COMMAND'"},
        {"-O", "for CSV, run: pcrun --format csv, or pcrun -o FILE.csv"},
        {"-F,--freq,--call-graph", "to sample, run: pcrun --sample 999hz --flame FILE.svg"},
    };
    const char *word = argv[optind - 1];
    char *option = optopt > ' ' && optopt < 0x7f
                       ? must_format("-%c", optopt)
                       : must_format("%.*s", (int)strcspn(word, "="), word);
    size_t at = 0;
    while (at < COUNT_OF(advice) && !list_has_match(advice[at][0], option))
        at++;
    if (at < COUNT_OF(advice))
        complain("unknown option '%s': %s", option, advice[at][1]);
    free(option);
    return at < COUNT_OF(advice);
}

void advise_on_repeats(const struct run *run)
{
    char *command = words_joined((const char **)run->argv);
    struct names words = {0};
    words_add_option(&words, "--runs", run->repeats);
    if (run->options[SETTING_EVENTS])
        words_add_option(&words, "-e", run->values[SETTING_EVENTS]);
    words_add_metric_options(&words, &run->printing.metrics);
    words_add_option(&words, "--", command ? command : "PROGRAM");
    APPEND_TO(words.items, words.count) = NULL;
    char *line = words_joined((const char **)words.items);
    complain("-r: pcrun counts one run. For the mean and the deviation of several, run: "
             "pcshim compare %s",
             line);
    free(line);
    names_free(&words);
    free(command);
}

void advise_on_timeout(const struct run *run)
{
    char *command = words_joined((const char **)run->argv);
    complain("--for and --timeout go with -p. To end a program after a time, run it under timeout: "
             "pcrun -- timeout %g %s",
             (double)run->duration_ns / NS_PER_S, command);
    free(command);
}
