#include "tool/read/pieces.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "tool/base/child.h"
#include "tool/base/lookup.h"

struct series {
    UT_hash_handle hh; /* by the live file's path */
    size_t number;
};

struct placed {
    struct found_file file;
    size_t series;
    const char *suffix;
};

/* Of NAME.1 and NAME.2 the higher count is the older piece, but of two dates the lower is. */
static bool is_count(const char *suffix)
{
    return suffix[0] == '.' && strspn(suffix + 1, "0123456789") < ROTATION_DATE_DIGITS;
}

static int by_series_and_age(const void *left, const void *right)
{
    const struct placed *a = left, *b = right;
    if (a->series != b->series)
        return ORDER_OF(a->series, b->series);
    if (!*a->suffix || !*b->suffix)
        return ORDER_OF(!*a->suffix, !*b->suffix);
    int order = strverscmp(a->suffix, b->suffix);
    return is_count(a->suffix) && is_count(b->suffix) ? -order : order;
}

void pieces_put_in_order(struct files *files)
{
    bool has_pieces = false;
    for (size_t index = 0; index < files->count; index++)
        has_pieces |= file_name_is_piece(files->list[index].path);
    if (!has_pieces)
        return;
    struct series *all = NULL;
    struct placed *placed = must_alloc(files->count, sizeof *placed);
    for (size_t index = 0; index < files->count; index++) {
        const struct found_file *file = &files->list[index];
        size_t length = file_name_live_length(file->path);
        struct series *series = HASH_GET(all, file->path, length);
        series->number = series->number ? series->number : index + 1;
        placed[index] = (struct placed){*file, series->number, file->path + length};
    }
    qsort(placed, files->count, sizeof *placed, by_series_and_age);
    for (size_t index = 0; index < files->count; index++) {
        files->list[index] = placed[index].file;
        files->list[index].is_continued =
            index + 1 < files->count && placed[index + 1].series == placed[index].series;
    }
    free(placed);
    HASH_FREE_ALL(all);
}

/* Returns 0 or -errno. It runs gzip or the like, since linking their libraries would slow every
 * start of pcrun. */
static int run_packer(const char *packer, int in, int out)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    char *const argv[] = {(char *)packer, "-dc", NULL};
    int streams[] = {in, out, open("/dev/null", O_WRONLY | O_CLOEXEC)};
    struct child child = {
        .path = packer, .argv = argv, .environment = environ, .mask = &mask, .streams = streams};
    int error = child_start(&child) ? 0 : errno;
    close(streams[STDERR_FILENO]);
    if (error)
        return -error;
    child_wait(&child, (struct chores){0});
    child_raise_endings(&child);
    if (child.exec_error)
        return -ENOPKG;
    return child.wait_status ? -EBADMSG : 0;
}

int pieces_unpack(const char *path, int fd)
{
    FILE *plain = tmpfile();
    int result = plain ? run_packer(file_name_packer(path), fd, fileno(plain)) : -errno;
    if (result == 0) {
        int copy = fcntl(fileno(plain), F_DUPFD_CLOEXEC, 0);
        result = copy < 0 ? -errno : copy;
    }
    if (plain)
        fclose(plain);
    close(fd);
    return result;
}
