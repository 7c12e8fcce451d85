#include "tool/load/sources.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool/command.h"

struct search {
    struct sources *sources;
    const struct load_request *request;
};

static bool fail(const struct search *search, const char *path, int error)
{
    if (!search->request->lenient && !search->request->quiet)
        complain("cannot read %s: %s", path, strerror(error));
    return search->request->lenient;
}

static struct source *add(struct search *search, const char *path, const struct stat *status)
{
    struct sources *sources = search->sources;
    if ((sources->count & (sources->count - 1)) == 0)
        sources->list = must_resize(sources->list, 2 * sources->count, sizeof *sources->list);
    struct source *source = &sources->list[sources->count++];
    *source = (struct source){.path = must_format("%s", path),
                              .device = status->st_dev,
                              .inode = status->st_ino,
                              .size = (uint64_t)status->st_size,
                              .copy_fd = -1};
    return source;
}

/* Ends the writing of a temporary file, which the source is read from ever after. */
static int adopt_copy(struct source *source, FILE *copy, int error)
{
    if (!error && (fflush(copy) != 0 || ferror(copy)))
        error = errno;
    if (!error) {
        if (source->copy_fd >= 0)
            close(source->copy_fd);
        source->size = (uint64_t)ftello(copy);
        source->copy_fd = fcntl(fileno(copy), F_DUPFD_CLOEXEC, 0);
        error = source->copy_fd < 0 ? errno : 0;
    }
    fclose(copy);
    return error;
}

/* Files are read more than once, which a pipe does not allow. */
static int copy_stream(struct source *source, int fd)
{
    FILE *copy = tmpfile();
    if (!copy)
        return errno;
    char block[16384];
    ssize_t got;
    while ((got = read(fd, block, sizeof block)) > 0 && !ferror(copy))
        fwrite(block, 1, (size_t)got, copy);
    return adopt_copy(source, copy, got < 0 ? errno : 0);
}

static int copy_as_utf8(struct source *source, int fd, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return errno;
    FILE *copy = tmpfile();
    int error = copy ? 0 : errno;
    char in[8192], out[2 * sizeof in];
    ssize_t got;
    for (off_t offset = 0; copy && !error && (got = pread(fd, in, sizeof in, offset)) != 0;) {
        char *from = in, *to = out;
        size_t left = got > 0 ? (size_t)got : 0, room = sizeof out;
        if (got < 0 ||
            (iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno != EINVAL))
            error = errno;
        if (from == in)
            break;
        fwrite(out, 1, (size_t)(to - out), copy);
        offset += from - in;
    }
    iconv_close(converter);
    return copy ? adopt_copy(source, copy, error) : error;
}

static const char *wide_encoding(int fd)
{
    unsigned char start[4];
    if (pread(fd, start, sizeof start, 0) != sizeof start)
        return NULL;
    if ((start[0] == 0xff && start[1] == 0xfe) || (start[0] == 's' && !start[1] && start[2] == 'c'))
        return "UTF-16LE";
    return start[0] == 0xfe && start[1] == 0xff ? "UTF-16BE" : NULL;
}

int source_open(struct source *source)
{
    int fd = source->copy_fd >= 0 ? source->copy_fd : open(source->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    const char *encoding = source->scopes ? NULL : wide_encoding(fd);
    if (!encoding)
        return fd;
    bool is_copy = fd == source->copy_fd;
    int error = copy_as_utf8(source, fd, encoding);
    if (!is_copy)
        close(fd);
    return error ? -error : source->copy_fd;
}

void source_close(const struct source *source, int fd)
{
    if (fd != source->copy_fd)
        close(fd);
}

static bool add_stream(struct search *search, const char *path, const struct stat *status)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(search, path, errno);
    struct source *source = add(search, is_stdin ? "(standard input)" : path, status);
    source->named = true;
    int error = copy_stream(source, fd);
    if (!is_stdin)
        close(fd);
    return !error || fail(search, path, error);
}

static int stem_length(const char *path)
{
    size_t length = strlen(path);
    return (int)(length > 4 && strcmp(path + length - 4, ".csv") == 0 ? length - 4 : length);
}

static void add_companions(struct search *search, const char *path)
{
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
        const char *suffix = scope_table[scope].file_suffix;
        char *beside = must_format("%.*s%s", stem_length(path), path, suffix);
        struct stat status;
        if (*suffix && stat(beside, &status) == 0 && S_ISREG(status.st_mode))
            add(search, beside, &status);
        free(beside);
    }
}

static bool is_wanted(const struct search *search, const char *name, const struct stat *status)
{
    /* File times are coarse, and on a network they come from another clock. */
    const uint64_t slack_ns = 600 * NS_PER_S;
    if (search->request->lenient)
        return (uint64_t)status->st_mtime * NS_PER_S + slack_ns >= search->request->not_before_ns;
    const char *extension = strrchr(name, '.');
    return extension && (strcasecmp(extension, ".csv") == 0 || strcasecmp(extension, ".tsv") == 0);
}

/* With a pattern, takes only the files that match it. Links to folders are not followed. */
static bool add_folder(struct search *search, const char *folder, const char *pattern)
{
    struct dirent **entries;
    int count = scandir(*folder ? folder : ".", &entries, NULL, versionsort);
    if (count < 0)
        return pattern || fail(search, folder, errno);
    const char *slash = !*folder || folder[strlen(folder) - 1] == '/' ? "" : "/";
    bool fine = true;
    for (int index = 0; index < count; free(entries[index++])) {
        const char *name = entries[index]->d_name;
        if (!fine || (pattern ? !wildcard_matches(pattern, strlen(pattern), name) : *name == '.'))
            continue;
        char *path = must_format("%s%s%s", folder, slash, name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
            if (pattern || is_wanted(search, name, &status))
                add(search, path, &status);
        } else if (!pattern && !search->request->lenient && lstat(path, &status) == 0 &&
                   S_ISDIR(status.st_mode)) {
            fine = add_folder(search, path, NULL);
        }
        free(path);
    }
    free(entries);
    return fine;
}

/* Under a launcher, -o job.csv leaves job.r0.csv, job.r1.csv and so on. */
static bool add_ranks(struct search *search, const char *path)
{
    size_t before = search->sources->count;
    const char *name = base_name(path);
    char *folder = must_format("%.*s", (int)(name - path), path);
    for (char digit = '0'; digit <= '9' && name[stem_length(name)]; digit++) {
        char *pattern = must_format("%.*s.r%c*.csv", stem_length(name), name, digit);
        add_folder(search, folder, pattern);
        free(pattern);
    }
    free(folder);
    return search->sources->count > before;
}

static bool add_path(struct search *search, const char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0)
        return fstat(STDIN_FILENO, &status) == 0 ? add_stream(search, path, &status)
                                                 : fail(search, path, errno);
    if (stat(path, &status) != 0) {
        int error = errno;
        return (error == ENOENT && !search->request->lenient && add_ranks(search, path)) ||
               fail(search, path, error);
    }
    if (S_ISDIR(status.st_mode))
        return add_folder(search, path, NULL);
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
        return fail(search, path, ENODEV);
    if (!S_ISREG(status.st_mode))
        return search->request->lenient || add_stream(search, path, &status);
    add(search, path, &status)->named = true;
    add_companions(search, path);
    return true;
}

static int by_identity(const void *left, const void *right)
{
    const struct source *a = *(struct source *const *)left, *b = *(struct source *const *)right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return (a > b) - (a < b);
}

static void source_free(struct source *source)
{
    if (source->copy_fd >= 0)
        close(source->copy_fd);
    free(source->path);
    source->path = NULL;
}

static void drop_repeats(struct sources *sources)
{
    struct source **sorted = must_alloc(sources->count, sizeof *sorted);
    for (size_t index = 0; index < sources->count; index++)
        sorted[index] = &sources->list[index];
    qsort(sorted, sources->count, sizeof *sorted, by_identity);
    for (size_t index = 1; index < sources->count; index++)
        if (sorted[index]->device == sorted[index - 1]->device &&
            sorted[index]->inode == sorted[index - 1]->inode)
            source_free(sorted[index]);
    free(sorted);
    size_t kept = 0;
    for (size_t index = 0; index < sources->count; index++)
        if (sources->list[index].path)
            sources->list[kept++] = sources->list[index];
    sources->count = kept;
}

bool sources_find(struct sources *sources, const struct load_request *request)
{
    struct search search = {sources, request};
    *sources = (struct sources){0};
    for (size_t index = 0; index < request->path_count; index++)
        if (!add_path(&search, request->paths[index]))
            return false;
    drop_repeats(sources);
    return true;
}

void sources_free(struct sources *sources)
{
    for (size_t index = 0; index < sources->count; index++)
        source_free(&sources->list[index]);
    free(sources->list);
}
