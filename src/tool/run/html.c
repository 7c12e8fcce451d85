/* html.c: pcrun --html. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/path.h"
#include "sys/file.h"
#include "sys/syscall.h"
#include "tool/run/files.h"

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
             strcmp(pattern, run->pattern) == 0)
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
    if (access(path.data, F_OK) == 0)
        return access(path.data, W_OK) == 0 ? 0 : -errno;
    int result = file_make_parents(path.data);
    int fd = result < 0 ? result : sys_open(path.data, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (fd < 0)
        return fd == -EEXIST ? 0 : fd; /* a link to a file that is yet to be made */
    sys_close(fd);
    unlink(path.data);
    return 0;
}

static bool prepare(struct run *run)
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

static int save(char *path, const char *page, size_t size)
{
    file_make_parents(path);
    int fd = sys_open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (fd < 0)
        return fd;
    int result = file_write_all(fd, page, size);
    return close(fd) != 0 && result == 0 ? -errno : result;
}

static void finish(struct run *run)
{
    if (!run->html_path)
        return;
    char storage[PATH_SIZE], *page = NULL;
    struct text path = TEXT_OVER(storage);
    path_fill(&path, pattern, &run->process);
    struct report_request request = run_request(run);
    request.format = "html";
    size_t size;
    FILE *out = open_memstream(&page, &size);
    int result = !out ? -ENOMEM : report_print(&request, out) == 0 ? 0 : -EINVAL;
    if (out && fclose(out) != 0)
        result = -ENOMEM;
    if (result == 0)
        result = save(path.data, page, size);
    if (result < 0)
        complain("cannot write %s: %s", path.data,
                 result == -EINVAL ? "the report could not be read" : error_text(-result));
    free(page);
    run_request_free(&request);
}

RUN_FEATURE(html_feature) = {.prepare = prepare, .finish = finish};
