#include "tool/read/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/path.h"
#include "record/perf_records.h"
#include "sys/file.h"
#include "tool/base/clock.h"
#include "tool/base/message.h"
#include "tool/read/kinds.h"
#include "tool/read/pieces.h"

#define GLOB_SPECIALS "*?[\\"

struct search {
    struct files *files;
    const struct file_query *query;
    unsigned kinds;
    /* The folder that was listed last, since a shell's * names many files of one. */
    char *folder;
    struct dirent **entries;
    int entry_count;
};

static bool fail(const char *path, int error)
{
    complain("cannot read %s: %s", path,
             error == ESPIPE ? "it is not a regular file. Save it first" : strerror(error));
    return false;
}

static struct found_file *add(struct search *search, struct found_file file, const char *path,
                              const struct stat *status)
{
    file.path = must_format("%s", path);
    file.device = status->st_dev;
    file.inode = status->st_ino;
    file.size = (uint64_t)status->st_size;
    file.copy_fd = -1;
    APPEND_TO(search->files->list, search->files->count) = file;
    return &search->files->list[search->files->count - 1];
}

/* The folder is empty, or ends with a slash. */
static void add_if_wanted(struct search *search, struct found_file file, const char *folder,
                          const char *name)
{
    char *path = must_format("%s%s", folder, name);
    struct stat status;
    if ((file.role.kind & search->kinds) && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        modified_unix_ns(&status) >= search->query->changed_since_ns)
        add(search, file, path, &status);
    free(path);
}

/* Links to folders are not followed. */
static bool add_folder(struct search *search, const char *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, versionsort);
    if (count < 0)
        return fail(path, errno);
    char *folder = must_format(path[strlen(path) - 1] == '/' ? "%s" : "%s/", path);
    bool fine = true;
    for (int index = 0; index < count; index++) {
        const char *name = entries[index]->d_name;
        char *inner = must_format("%s%s", folder, name);
        struct found_file file = {0};
        struct stat status;
        bool is_visible = fine && *name != '.';
        if (is_visible && entries[index]->d_type != DT_REG && lstat(inner, &status) == 0 &&
            S_ISDIR(status.st_mode))
            fine = add_folder(search, inner);
        else if (is_visible && file_name_read(name, &file.role))
            add_if_wanted(search, file, folder, name);
        free(inner);
        free(entries[index]);
    }
    free(entries);
    free(folder);
    return fine;
}

static void forget_listing(struct search *search)
{
    while (search->entry_count > 0)
        free(search->entries[--search->entry_count]);
    free(search->entries);
    free(search->folder);
}

/* The first entry of the folder that does not sort before this start of a name. */
static int seek_in_folder(struct search *search, const char *folder, const char *start,
                          size_t length)
{
    if (!search->folder || strcmp(search->folder, folder) != 0) {
        forget_listing(search);
        search->entries = NULL;
        search->folder = must_format("%s", folder);
        search->entry_count = scandir(*folder ? folder : ".", &search->entries, NULL, alphasort);
    }
    int low = 0;
    for (int high = search->entry_count; low < high;) {
        int middle = (low + high) / 2;
        if (strncmp(search->entries[middle]->d_name, start, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_if_it_belongs(struct search *search, const char *folder, const char *name,
                              const char *report)
{
    struct found_file file = {0};
    if (file_name_belongs(name, report, &file.role))
        add_if_wanted(search, file, folder, name);
}

static int by_scope_and_path(const void *left, const void *right)
{
    const struct found_file *a = left, *b = right;
    return a->role.scope != b->role.scope ? ORDER_OF(a->role.scope, b->role.scope)
                                          : strverscmp(a->path, b->path);
}

/* The files of the report with this name, which is a glob. */
static void add_report(struct search *search, const char *folder, const char *report)
{
    size_t first = search->files->count, fixed = strcspn(report, GLOB_SPECIALS);
    fixed = MIN_OF(fixed, path_extension_start(report));
    for (int index = seek_in_folder(search, folder, report, fixed);
         index < search->entry_count && strncmp(search->entries[index]->d_name, report, fixed) == 0;
         index++)
        add_if_it_belongs(search, folder, search->entries[index]->d_name, report);
    /* A folder that may be entered but not listed still gives the files with plain names. */
    for (enum scope scope = 0; search->entry_count < 0 && scope <= SCOPE_COUNT; scope++) {
        const char *ending = scope == SCOPE_COUNT ? OUTCOME_ENDING : scope_table[scope].file_suffix;
        char *name = must_format(
            "%.*s%s", (int)(*ending ? path_stem_length(report) : strlen(report)), report, ending);
        add_if_it_belongs(search, folder, name, report);
        free(name);
    }
    if (search->files->count > first)
        qsort(search->files->list + first, search->files->count - first,
              sizeof *search->files->list, by_scope_and_path);
}

/* NAME.run.json stands for NAME.csv. */
static void add_beside(struct search *search, const char *path, bool is_outcome)
{
    const char *name = base_name(path);
    char *folder = must_format("%.*s", (int)(name - path), path);
    char *report = escaped_copy(name, GLOB_SPECIALS, '\\');
    if (is_outcome)
        strcpy(report + strlen(report) - strlen(OUTCOME_ENDING), ".csv");
    add_report(search, folder, report);
    free(report);
    free(folder);
}

static bool add_stream(struct search *search, const char *path, const struct stat *status)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(path, errno);
    struct found_file file = {.role.kind = FILE_ROWS, .named = true};
    int error =
        contents_take_stream(add(search, file, is_stdin ? "(standard input)" : path, status), fd);
    if (!is_stdin)
        close(fd);
    return !error || fail(path, error);
}

/* Whether to read this very file as samples, and not those beside it. A foreign kind of file counts
 * as samples too, so that reading it tells the user what it is. */
static bool is_given_as_samples(const char *path)
{
    _Alignas(uint64_t) char start[KIND_START_SIZE];
    size_t size = (size_t)MAX_OF(file_read(path, start, sizeof start), 0);
    bool is_from_perf = size && after_prefix(start, PERF_FILE_MAGIC);
    struct file_role role;
    if (file_name_read(base_name(path), &role))
        return role.kind == FILE_SAMPLES || role.kind == FILE_TRACE ||
               (role.kind == FILE_ROWS && is_from_perf);
    return is_from_perf || kind_other_than_ours(path, start, size) ||
           strcmp(path + path_extension_start(path), SAMPLES_ENDING) == 0;
}

/* Under a launcher, -o job.csv may leave nothing but job.r0.csv, job.r1.csv and so on. */
static bool add_ranks(struct search *search, const char *path)
{
    struct files *files = search->files;
    size_t first = files->count;
    bool any = false;
    add_beside(search, path, false);
    for (struct found_file *file = files->list + first; file < files->list + files->count; file++) {
        any |= file->role.kinship == KIN_RANK || file->role.kinship == KIN_ROTATED ||
               (file->role.kinship == KIN_OWN && !(search->kinds & FILE_ROWS));
        if (file->role.kinship == KIN_RANK)
            file->role.kinship = KIN_OWN;
    }
    return any || fail(path, ENOENT);
}

static bool add_path(struct search *search, const char *path)
{
    struct stat status;
    bool is_stdin = strcmp(path, "-") == 0, wants_rows = search->kinds & FILE_ROWS;
    if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        return errno == ENOENT ? add_ranks(search, path) : fail(path, errno);
    if (!is_stdin && S_ISDIR(status.st_mode))
        return add_folder(search, path);
    if (!is_stdin && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)))
        return fail(path, ENODEV);
    if (is_stdin || !S_ISREG(status.st_mode))
        return wants_rows ? add_stream(search, path, &status) : fail(path, ESPIPE);
    struct found_file file = {0};
    bool is_outcome = file_name_read(base_name(path), &file.role) && file.role.kind == FILE_OUTCOME;
    bool is_samples = !wants_rows && is_given_as_samples(path);
    if (is_samples || (wants_rows && !is_outcome))
        add(search,
            (struct found_file){.role.kind = is_samples ? FILE_SAMPLES : FILE_ROWS, .named = true},
            path, &status);
    if (!is_samples)
        add_beside(search, path, is_outcome);
    return true;
}

static void add_pattern(struct search *search, const char *pattern, const struct placement *place)
{
    char storage[2 * PATH_SIZE];
    struct text wanted = TEXT_OVER(storage);
    for (; *pattern; pattern++) {
        if (*pattern == MARK_RANK && place->launched)
            text_put_unsigned(&wanted, place->rank);
        else if ((unsigned char)*pattern < MARK_LIMIT)
            text_put_char(&wanted, '*');
        else
            text_format(&wanted, strchr(GLOB_SPECIALS, *pattern) ? "\\%c" : "%c", *pattern);
    }
    const char *report = base_name(storage);
    char *folders = must_format("%.*s", (int)(report - storage), storage);
    glob_t found = {0};
    glob(folders, GLOB_MARK, NULL, &found);
    for (size_t index = 0; index < found.gl_pathc; index++)
        add_report(search, found.gl_pathv[index], report);
    globfree(&found);
    free(folders);
}

static int by_identity(const void *left, const void *right)
{
    const struct found_file *a = *(struct found_file *const *)left,
                            *b = *(struct found_file *const *)right;
    if (a->device != b->device)
        return ORDER_OF(a->device, b->device);
    return a->inode != b->inode ? ORDER_OF(a->inode, b->inode) : ORDER_OF(a, b);
}

static void file_free(struct found_file *file)
{
    if (file->copy_fd >= 0)
        close(file->copy_fd);
    free(file->path);
    file->path = NULL;
}

static void drop_repeats(struct files *files)
{
    struct found_file **sorted = must_alloc(files->count, sizeof *sorted);
    for (size_t index = 0; index < files->count; index++)
        sorted[index] = &files->list[index];
    qsort(sorted, files->count, sizeof *sorted, by_identity);
    struct found_file *first = sorted[0];
    for (size_t index = 1; index < files->count; index++) {
        struct found_file *file = sorted[index];
        if (file->device != first->device || file->inode != first->inode) {
            first = file;
            continue;
        }
        first->named |= file->named;
        first->role.kinship = MIN_OF(first->role.kinship, file->role.kinship);
        file_free(file);
    }
    free(sorted);
    size_t kept = 0;
    for (size_t index = 0; index < files->count; index++)
        if (files->list[index].path)
            files->list[kept++] = files->list[index];
    files->count = kept;
}

bool files_find(struct files *files, const struct file_query *query, unsigned kinds)
{
    struct search search = {.files = files, .query = query, .kinds = kinds};
    *files = (struct files){0};
    bool fine = true;
    if (query->pattern)
        add_pattern(&search, query->pattern, &query->process->placement);
    for (size_t index = 0; fine && index < query->path_count; index++)
        fine = add_path(&search, query->paths[index]);
    forget_listing(&search);
    drop_repeats(files);
    pieces_put_in_order(files);
    return fine;
}

void files_free(struct files *files)
{
    for (size_t index = 0; index < files->count; index++)
        file_free(&files->list[index]);
    free(files->list);
}

bool run_is_latest(const char *run)
{
    return run && strcmp(run, "latest") == 0;
}

bool run_is_named(const char *run)
{
    return run && !run_is_latest(run);
}
