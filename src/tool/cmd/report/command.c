/* command.c: the options of 'pcshim report'. */

#include "tool/cmd/command.h"
#include "tool/cmd/report/print.h"

static const char help[] =
    "usage: pcshim report [OPTION...] PATH...\n\n"
    "Merges saved reports onto stdout. A PATH is a file, a folder, or - for standard input.\n\n"
    "  --by KEY,...        one line for each thread, name, pool, process, program, rank, host,\n"
    "                      run, job, region, wait, interval or function\n"
    "                      (default: pool for the table, else thread)\n"
    "  --run ID|latest     only this run\n"
    "  --from T            only the intervals after T: 30s from the start, -30s from the end, or\n"
    "                      2026-01-31T09:15:02Z\n"
    "  --to T              only the intervals before T\n"
    "  --format FORMAT     table (default), csv, json, perf, html or trace\n"
    "  --columns LIST      show these, recorded or derived: cpu_ns,ipc,page-faults.max\n"
    "  --sort COLUMN       order the lines by it, the largest first; +COLUMN for the smallest\n"
    "  --top N|all         the most lines in a table\n"
    "  -M, --metrics LIST  metrics by name: ipc, ghz, topdown, flops, ...\n"
    "  --metric FORMULA    one of your own: 'per_ms = page-faults / (cpu_ns / 1e6)'\n"
    "  --tables DIR        take metrics from perf's JSON tables too\n"
    "  -j, --json          --format json\n"
    "  -x, --field-separator SEP  --format perf, with this separator\n\n"
    "  pcshim report out/ --by rank --run latest\n"
    "  pcshim report server.csv --from 60s --by name --format csv\n";

static int run_report(int argc, char **argv)
{
    static const struct option options[] = {
        PRINT_OPTIONS,
        {"run", required_argument, NULL, 'r'},
        {"from", required_argument, NULL, 'f'},
        {"to", required_argument, NULL, 't'},
        COMMON_OPTIONS,
        {0},
    };
    static struct print_request request;
    for (int option; (option = getopt_long(argc, argv, ":h" PRINT_LETTERS, options, NULL)) != -1;) {
        if (print_options_take(&request.options, option, optarg))
            continue;
        if (option == 'r')
            request.load.run = optarg;
        else if (option == 'f')
            request.load.from = optarg;
        else if (option == 't')
            request.load.to = optarg;
        else
            return command_common_option(option, argv, help);
    }
    if (optind == argc) {
        complain("report needs a file or a folder; see --help");
        return EXIT_BAD_CALL;
    }
    request.load.files =
        (struct file_query){.paths = argv + optind, .path_count = (size_t)(argc - optind)};
    static struct metric_request metrics;
    request.metrics = &metrics;
    int status = metric_request_read(&metrics, &request.options.metrics, sysfs_to_use(NULL))
                     ? report_print(&request, stdout)
                     : EXIT_BAD_CALL;
    metric_request_release(&metrics);
    return status;
}

COMMAND(report_command) = {"report", "merge saved reports, and print them", run_report};
