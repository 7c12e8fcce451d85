/* command.c: the options of 'pcshim report'. */
#include <stdlib.h>
#include <string.h>

#include "sys/text.h"
#include "tool/command.h"
#include "tool/report/report.h"

static const char help[] =
    "usage: pcshim report [OPTION...] PATH...\n\n"
    "Merges saved reports onto stdout. A PATH is a file, a folder, or - for standard input.\n\n"
    "  --by KEY,...     one line for each thread, name, pool, process, program, rank, host, run\n"
    "                   or region (default: pool for the table, thread for csv and json)\n"
    "  --run ID|latest  only this run\n"
    "  --from T         only the intervals after T: 30s from the start, -30s from the end, or\n"
    "                   2026-01-31T09:15:02Z\n"
    "  --to T           only the intervals before T\n"
    "  --format FORMAT  table (default), csv, json, perf, html or trace\n"
    "  --top N|all      the most lines in a table\n\n"
    "  pcshim report out/ --by rank --run latest\n"
    "  pcshim report server.csv --from 60s --by name --format csv\n";

static bool read_top(const char *text, size_t *top)
{
    uint64_t count = SIZE_MAX;
    if (strcmp(text, "all") != 0 && (!parse_unsigned(text, &count) || !count)) {
        complain("--top takes a number of lines, or 'all'; '%s' is neither", text);
        return false;
    }
    *top = count;
    return true;
}

static int run_report(int argc, char **argv)
{
    static const struct option options[] = {
        {"by", required_argument, NULL, 'b'},
        {"run", required_argument, NULL, 'r'},
        {"from", required_argument, NULL, 'f'},
        {"to", required_argument, NULL, 't'},
        {"format", required_argument, NULL, 'F'},
        {"top", required_argument, NULL, 'n'},
        COMMON_OPTIONS,
        {0},
    };
    struct report_request request = {0};
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'b')
            request.by = optarg;
        else if (option == 'r')
            request.run = optarg;
        else if (option == 'f')
            request.from = optarg;
        else if (option == 't')
            request.to = optarg;
        else if (option == 'F')
            request.format = optarg;
        else if (option != 'n')
            return command_common_option(option, argv, help);
        else if (!read_top(optarg, &request.top))
            return EXIT_BAD_CALL;
    }
    if (optind == argc) {
        complain("report needs a file or a folder; see --help");
        return EXIT_BAD_CALL;
    }
    request.paths = argv + optind;
    request.path_count = (size_t)(argc - optind);
    return report_print(&request, stdout);
}

COMMAND(report_command) = {"report", "merge saved reports, and print them", run_report};
