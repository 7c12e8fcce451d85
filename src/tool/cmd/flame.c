/* flame.c: 'pcshim flame'. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool/cmd/command.h"
#include "tool/view/flame/flame.h"

static const char help[] =
    "usage: pcshim flame [OPTION...] PATH...\n\n"
    "Writes a flame graph onto stdout. A PATH is a report, a NAME.PID.perf beside one, or a "
    "folder.\n\n"
    "  --format FORMAT  svg (default), or folded: a line for each stack, for other viewers\n"
    "  --waits          the time spent waiting, as 'pcrun --waits' recorded it\n"
    "  --run ID|latest  only this run\n"
    "  --lines          add inlined functions and source lines (needs debug information)\n"
    "  --debug-dir DIR  also look here for debug files, and for copies of programs and libraries\n"
    "  --title TEXT     the graph's heading\n\n"
    "  pcrun --sample 999hz -o out/ -- ./app\n"
    "  pcshim flame out/ > app.svg\n";

/* A pipe can be read only once, and then has no rows beside it. */
static bool load_samples(struct profile *profile, const struct file_query *query,
                         struct profile_request request)
{
    struct files files;
    bool is_read = files_find(&files, query, FILE_SAMPLES), has_pipe = false;
    for (size_t i = 0; i < files.count; i++)
        has_pipe |= files.list[i].copy_fd >= 0;
    request.files = &files;
    if (is_read && !has_pipe)
        request.rows = loader_open(&(struct load_request){.files = *query, .quiet = true});
    is_read = is_read && profile_load(profile, &request);
    loader_close(request.rows);
    files_free(&files);
    return is_read;
}

static bool load_waits(struct profile *profile, const struct file_query *query, const char *run)
{
    struct loader *loader = loader_open(&(struct load_request){.files = *query, .run = run});
    bool is_read = loader && profile_load_waits(profile, loader, NULL);
    loader_close(loader);
    return is_read;
}

static int draw(const struct file_query *query, struct profile_request request, bool of_waits,
                bool folded, const char *title)
{
    struct profile profile = {0};
    bool is_read = of_waits ? load_waits(&profile, query, request.run)
                            : load_samples(&profile, query, request);
    bool has_samples = is_read && profile.tree.root.weight;
    if (has_samples && folded)
        draw_folded(&profile, stdout);
    else if (has_samples)
        draw_svg(&profile, title, stdout);
    else if (is_read && of_waits)
        complain("found no waits%s. Record some with: pcrun --waits -o out/ -- PROGRAM",
                 request.run ? " of that run" : "");
    else if (is_read && profile.event)
        complain("no sample of %s was taken. Run for longer, or raise the rate", profile.event);
    else if (is_read)
        complain("found no samples%s. Record some with: pcrun --sample 999hz -o out/ -- PROGRAM",
                 request.run ? " of that run" : "");
    profile_warn_of_losses(&profile);
    profile_free(&profile);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return has_samples ? EXIT_SUCCESS : EXIT_FAILURE;
    complain("cannot write the graph: %s", strerror(errno));
    return EXIT_FAILURE;
}

static int run_flame(int argc, char **argv)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'F'},
        {"run", required_argument, NULL, 'r'},
        {"waits", no_argument, NULL, 'w'},
        {"lines", no_argument, NULL, 'l'},
        {"debug-dir", required_argument, NULL, 'd'},
        {"title", required_argument, NULL, 't'},
        COMMON_OPTIONS,
        {0},
    };
    struct profile_request request = {0};
    const char *format = "svg", *title = NULL;
    bool of_waits = false;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'F')
            format = optarg;
        else if (option == 'r')
            request.run = optarg;
        else if (option == 'w')
            of_waits = true;
        else if (option == 'l')
            request.lines = true;
        else if (option == 'd')
            request.debug_folder = optarg;
        else if (option == 't')
            title = optarg;
        else
            return command_common_option(option, argv, help);
    }
    struct file_query query = {.paths = argv + optind, .path_count = (size_t)(argc - optind)};
    bool folded = strcmp(format, "folded") == 0;
    struct stat status;
    if (!folded && strcmp(format, "svg") != 0)
        complain("unknown format '%s'; there are svg and folded", format);
    else if (query.path_count == 0)
        complain("flame needs a file or a folder; see --help");
    else if (request.debug_folder &&
             (stat(request.debug_folder, &status) != 0 || !S_ISDIR(status.st_mode)))
        complain("--debug-dir: %s is no folder", request.debug_folder);
    else
        return draw(&query, request, of_waits, folded, title);
    return EXIT_BAD_CALL;
}

COMMAND(flame_command) = {"flame", "draw a flame graph from samples", run_flame};
