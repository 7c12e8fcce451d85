/* flame.c: 'pcshim flame'. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool/cmd/command.h"
#include "tool/view/changes.h"
#include "tool/view/flame/flame.h"

static const char help[] =
    "usage: pcshim flame [OPTION...] PATH...\n"
    "       pcshim flame [OPTION...] --diff OLD NEW\n\n"
    "Writes a flame graph onto stdout. A PATH is a report, a NAME.PID.perf beside one, or a "
    "folder.\n\n"
    "  --format FORMAT  svg (default); folded, a line for each stack; or pprof\n"
    "  --diff           what grew and what shrank from one PATH to the other\n"
    "  --waits          the time spent waiting, as 'pcrun --waits' recorded it\n"
    "  --run ID|latest  only this run\n"
    "  --lines          add inlined functions and source lines (needs debug information)\n"
    "  --debug-dir DIR  also look here for debug files, and for copies of programs and libraries\n"
    "  --title TEXT     the graph's heading\n\n"
    "  pcrun --sample 999hz -o out/ -- ./app\n"
    "  pcshim flame out/ > app.svg\n";

enum format { AS_SVG, AS_FOLDED, AS_PPROF, FORMAT_COUNT };

struct drawing {
    struct file_query query;
    struct profile_request request;
    enum format format;
    const char *title;
    bool of_waits, of_difference;
};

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

static void complain_of_no_samples(const struct drawing *drawing, const struct profile *profile)
{
    const char *whose = drawing->request.run ? " of that run" : "";
    if (drawing->of_waits)
        complain("found no waits%s. Record some with: pcrun --waits -o out/ -- PROGRAM", whose);
    else if (profile->event)
        complain("no sample of %s was taken. Run for longer, or raise the rate", profile->event);
    else
        complain("found no samples%s. Record some with: pcrun --sample 999hz -o out/ -- PROGRAM",
                 whose);
}

static bool draw_profile(const struct drawing *drawing)
{
    struct profile profile = {0};
    bool is_read = drawing->of_waits ? load_waits(&profile, &drawing->query, drawing->request.run)
                                     : load_samples(&profile, &drawing->query, drawing->request);
    bool is_drawn = is_read && profile.tree.root.weight;
    if (is_drawn && drawing->format == AS_PPROF)
        is_drawn = draw_pprof(&profile);
    else if (is_drawn && drawing->format == AS_FOLDED)
        draw_folded(&profile, stdout);
    else if (is_drawn)
        draw_svg(&profile, drawing->title, stdout);
    else if (is_read)
        complain_of_no_samples(drawing, &profile);
    profile_warn_of_losses(&profile);
    profile_free(&profile);
    return is_drawn;
}

static bool draw_difference(const struct drawing *drawing)
{
    struct difference difference;
    struct difference_request request = {{drawing->query.paths[OLD], drawing->query.paths[NEW]},
                                         drawing->request,
                                         drawing->of_waits,
                                         USUAL_CONFIDENCE};
    bool is_read = difference_load(&difference, &request);
    if (is_read && drawing->format == AS_FOLDED)
        draw_folded_difference(&difference, stdout);
    else if (is_read)
        draw_svg_difference(&difference, drawing->title, stdout);
    if (is_read) {
        char *headline = difference_headline(&difference);
        complain("%s", headline);
        free(headline);
        profile_warn_of_losses(&difference.merged);
    }
    difference_release(&difference);
    return is_read;
}

static bool is_good_call(const struct drawing *drawing)
{
    const char *debug_folder = drawing->request.debug_folder;
    struct stat status;
    if (drawing->query.path_count == 0)
        complain("flame needs a file or a folder; see --help");
    else if (drawing->of_difference && drawing->query.path_count != SIDE_COUNT)
        complain("--diff needs two files or folders: OLD and NEW");
    else if (drawing->of_difference && drawing->format == AS_PPROF)
        complain("pprof's format holds one profile. Export each, and give pprof the old one as "
                 "-diff_base");
    else if (drawing->of_difference && drawing->request.lines)
        complain("--diff does not go with --lines: an edit moves the lines below it");
    else if (drawing->format == AS_PPROF && isatty(STDOUT_FILENO))
        complain("pprof's format is binary. Send it to a file: > profile.pb.gz");
    else if (debug_folder && (stat(debug_folder, &status) != 0 || !S_ISDIR(status.st_mode)))
        complain("--debug-dir: %s is not a folder", debug_folder);
    else
        return true;
    return false;
}

static enum format format_named(const char *name)
{
    static const char *const names[FORMAT_COUNT] = {"svg", "folded", "pprof"};
    enum format format = 0;
    while (format < FORMAT_COUNT && strcasecmp(name, names[format]) != 0)
        format++;
    if (format == FORMAT_COUNT)
        complain("unknown format '%s'; there are svg, folded and pprof", name);
    return format;
}

static int run_flame(int argc, char **argv)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'F'},
        {"run", required_argument, NULL, 'r'},
        {"waits", no_argument, NULL, 'w'},
        {"diff", no_argument, NULL, 'D'},
        {"lines", no_argument, NULL, 'l'},
        {"debug-dir", required_argument, NULL, 'd'},
        {"title", required_argument, NULL, 't'},
        COMMON_OPTIONS,
        {0},
    };
    struct drawing drawing = {0};
    const char *format = "svg";
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'F')
            format = optarg;
        else if (option == 'r')
            drawing.request.run = optarg;
        else if (option == 'w')
            drawing.of_waits = true;
        else if (option == 'D')
            drawing.of_difference = true;
        else if (option == 'l')
            drawing.request.lines = true;
        else if (option == 'd')
            drawing.request.debug_folder = optarg;
        else if (option == 't')
            drawing.title = optarg;
        else
            return command_common_option(option, argv, help);
    }
    drawing.query =
        (struct file_query){.paths = argv + optind, .path_count = (size_t)(argc - optind)};
    drawing.format = format_named(format);
    drawing.request.by_thread = drawing.format == AS_PPROF;
    if (drawing.format == FORMAT_COUNT || !is_good_call(&drawing))
        return EXIT_BAD_CALL;
    bool is_drawn = drawing.of_difference ? draw_difference(&drawing) : draw_profile(&drawing);
    return is_drawn ? EXIT_SUCCESS : EXIT_FAILURE;
}

COMMAND(flame_command) = {"flame", "draw a flame graph from samples", run_flame};
