#include "tool/profile/sample_files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "format/path.h"
#include "tool/command.h"

#define DIGITS "0123456789"

static const char *after_number(const char *text, const char *prefix)
{
    const char *digits = after_prefix(text, prefix);
    return digits && strspn(digits, DIGITS) ? digits + strspn(digits, DIGITS) : NULL;
}

bool is_recording_suffix(const char *suffix, const char *ending)
{
    const char *rest = after_number(suffix, ".");
    if (rest && after_number(rest, "-"))
        rest = after_number(rest, "-");
    return rest && strcmp(rest, ending) == 0;
}

/* With no stem, any will do. Under a launcher, -o job.csv gives the stems job.r0, job.r1... */
static bool is_sample_name(const char *name, const char *stem)
{
    if (!stem) {
        for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
            if (is_recording_suffix(dot, ".perf"))
                return true;
        return false;
    }
    const char *suffix = after_prefix(name, stem);
    if (suffix && after_number(suffix, ".r"))
        suffix = after_number(suffix, ".r");
    return suffix && is_recording_suffix(suffix, ".perf");
}

static void add(struct sample_files *files, const char *path, const struct stat *status, bool named)
{
    if ((files->count & (files->count - 1)) == 0)
        files->list = must_resize(files->list, MAX_OF(2 * files->count, 1), sizeof *files->list);
    files->list[files->count++] =
        (struct sample_file){must_format("%s", path), status->st_dev, status->st_ino, named};
}

static bool add_folder(struct sample_files *files, const char *folder, const char *stem)
{
    DIR *entries = opendir(*folder ? folder : ".");
    if (!entries)
        return false;
    const char *slash = !*folder || folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (struct dirent *entry; (entry = readdir(entries));) {
        bool matches = is_sample_name(entry->d_name, stem);
        if (!matches && (stem || entry->d_name[0] == '.' || entry->d_type == DT_REG))
            continue;
        char *path = must_format("%s%s%s", folder, slash, entry->d_name);
        struct stat status;
        if (matches && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            add(files, path, &status, false);
        else if (!stem && lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            add_folder(files, path, NULL);
        free(path);
    }
    closedir(entries);
    return true;
}

static void add_beside_report(struct sample_files *files, const char *path)
{
    const char *name = base_name(path);
    char *folder = must_format("%.*s", (int)(name - path), path);
    char *stem = must_format("%.*s", (int)path_stem_length(name), name);
    add_folder(files, folder, stem);
    free(folder);
    free(stem);
}

static bool starts_like_perf(const char *path)
{
    char magic[8] = "";
    FILE *file = fopen(path, "re");
    bool does = file && fread(magic, sizeof magic, 1, file) && memcmp(magic, "PERFILE", 7) == 0;
    if (file)
        fclose(file);
    return does;
}

/* Returns an errno. */
static int add_path(struct sample_files *files, const char *path)
{
    struct stat status;
    int error = stat(path, &status) == 0 ? 0 : errno;
    size_t before = files->count;
    if (!error && S_ISDIR(status.st_mode))
        return add_folder(files, path, NULL) ? 0 : errno;
    if (!error && !S_ISREG(status.st_mode))
        return ESPIPE;
    if (!error &&
        (strcmp(path + path_extension_start(path), ".perf") == 0 || starts_like_perf(path)))
        add(files, path, &status, true);
    else
        add_beside_report(files, path);
    return files->count > before ? 0 : error;
}

static int by_identity(const void *left, const void *right)
{
    const struct sample_file *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

bool sample_files_find(struct sample_files *files, const struct profile_request *request)
{
    *files = (struct sample_files){0};
    for (size_t i = 0; i < request->path_count; i++) {
        int error = add_path(files, request->paths[i]);
        if (error && !request->quiet) {
            complain("cannot read %s: %s", request->paths[i],
                     error == ESPIPE ? "it is no regular file. Save it first" : strerror(error));
            return false;
        }
    }
    if (files->count)
        qsort(files->list, files->count, sizeof *files->list, by_identity);
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        if (kept && by_identity(&files->list[kept - 1], &files->list[i]) == 0)
            free(files->list[i].path);
        else
            files->list[kept++] = files->list[i];
    }
    files->count = kept;
    return true;
}

void sample_files_free(struct sample_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->list[i].path);
    free(files->list);
}
