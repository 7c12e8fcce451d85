/* html.c: pcrun --html. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/path.h"
#include "sys/safe_open.h"
#include "tool/base/saving.h"
#include "tool/cmd/run/features.h"

/* The path as a pattern, like that of -o, so that ranks get a page each. */
static char pattern[PATH_SIZE];

static bool make_pattern(const struct run *run)
{
    char error_storage[200];
    struct text text = TEXT_OVER(pattern), error = TEXT_OVER(error_storage);
    struct stat status;
    const char *path = run->html_path;
    bool exists = stat(path, &status) == 0;
    if (!*path || path[strlen(path) - 1] == '/' || (exists && S_ISDIR(status.st_mode)))
        text_format(&error, "'%s' names no file; give one, such as report.html", path);
    else if (exists && !S_ISREG(status.st_mode))
        text_put(&text, path);
    else if (path_make_pattern(&text, path, &run->process, &error) &&
             strcmp(pattern, run->writer.pattern) == 0)
        text_put(&error, "-o names the same file; give each its own");
    if (error.length)
        complain("--html: %s", error.data);
    return !error.length;
}

/* Leaves an old page as it is. The program has no pid yet, so a path is tried only up to that. */
static int try_path(const struct run *run)
{
    static const char unknown[] = {MARK_PID, MARK_PROCESS_ID, '\0'};
    char storage[PATH_SIZE], *known = must_format("%.*s", (int)strcspn(pattern, unknown), pattern);
    struct text path = TEXT_OVER(storage);
    path_fill(&path, known, &run->process);
    bool is_whole = strlen(known) == strlen(pattern);
    free(known);
    if (!is_whole)
        text_format(&path, "pcrun-%d", getpid());
    int result = safe_make_parents(path.data);
    return result < 0 ? result : saving_try(path.data);
}

bool html_prepare(const struct run *run)
{
    if (!run->html_path)
        return true;
    if (!make_pattern(run))
        return false;
    int result = try_path(run);
    if (result < 0)
        complain("cannot write %s: %s", run->html_path, error_text(-result));
    return result == 0;
}

void html_finish(const struct run *run)
{
    if (!run->html_path)
        return;
    char storage[PATH_SIZE], *page = NULL;
    struct text path = TEXT_OVER(storage);
    path_fill(&path, pattern, &run->process);
    struct print_request request = run_print_request(run);
    request.options.format = "html";
    FILE *out = must_open_string(&page);
    bool is_made = report_print(&request, out) == 0;
    int result = fclose(out) == 0 ? 0 : -ENOMEM;
    if (result == 0 && is_made)
        result = saving_write(path.data, page, 0);
    if (result < 0)
        complain("cannot write %s: %s", path.data, error_text(-result));
    else if (!is_made)
        complain("cannot write %s: the report could not be read", path.data);
    free(page);
}
