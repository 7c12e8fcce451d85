#include "tool/run/files.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/path.h"
#include "format/report_file.h"
#include "sys/env.h"
#include "sys/file.h"
#include "sys/syscall.h"

/* root's program may change user, and must still reach its report. So anyone may add files to the
 * folder, and what keeps others out is that they cannot list it, or guess the names. */
static char *make_prefix(const char *parent)
{
    uint64_t secret;
    char *folder = must_format("%s/pcshim-XXXXXX", parent), *prefix = NULL;
    if (mkdtemp(folder)) {
        if (sys_call(SYS_getrandom, &secret, sizeof secret, 0) != sizeof secret)
            secret = 0;
        else if (geteuid() == 0)
            chmod(folder, 01733);
        prefix = must_format("%s/%016lx-", folder, secret);
    }
    free(folder);
    return prefix;
}

char *files_temporary_path(struct run *run, const char *name)
{
    const char *parents[] = {env_get("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(parents) && !run->temporary_prefix; i++)
        if (parents[i] && parents[i][0] == '/')
            run->temporary_prefix = make_prefix(parents[i]);
    if (run->temporary_prefix)
        return must_format("%s%s", run->temporary_prefix, name);
    complain("cannot make a temporary folder: %s. Set TMPDIR, or use -o", strerror(errno));
    return NULL;
}

static bool remove_file(const char *name, void *folder)
{
    char *path = must_format("%s/%s", (const char *)folder, name);
    unlink(path);
    free(path);
    return true;
}

void files_remove_temporary(struct run *run)
{
    char *folder = run->temporary_prefix;
    if (!folder)
        return;
    *strrchr(folder, '/') = '\0';
    folder_visit(folder, remove_file, folder);
    rmdir(folder);
    free(folder);
    run->temporary_prefix = NULL;
}

/* A path as an output setting, with more of a setting after it. */
static char *setting_for(const char *path, const char *separator, const char *rest)
{
    char storage[2 * PATH_SIZE];
    struct text escaped = TEXT_OVER(storage);
    for (; *path; path++)
        text_put_bytes(&escaped, *path == '%' ? "%%" : path, *path == '%' ? 2 : 1);
    return must_format("%s%s%s", escaped.data, separator, rest);
}

static bool make_pattern(struct run *run, const char *setting)
{
    char pattern_storage[PATH_SIZE], error_storage[200];
    struct text pattern = TEXT_OVER(pattern_storage), error = TEXT_OVER(error_storage);
    if (!path_make_pattern(&pattern, setting, &run->process, &error)) {
        complain("%s: %s", run->options[SETTING_OUTPUT] ? "-o" : "PCSHIM_OUTPUT", error.data);
        return false;
    }
    free(run->pattern);
    run->pattern = must_format("%s", pattern.data);
    return true;
}

static bool is_absolute(const char *setting)
{
    const char *name = after_prefix(setting, "%q{");
    if (!name)
        return setting[0] == '/';
    char *variable = must_format("%.*s", (int)strcspn(name, "}"), name);
    const char *value = env_get(variable);
    free(variable);
    return value && value[0] == '/';
}

static void warn_if_array_tasks_collide(const struct run *run, const char *setting)
{
    const char *task = env_get("SLURM_ARRAY_TASK_ID");
    if (task && run->process.placement.rank == 0 && !path_varies_by_process(run->pattern) &&
        !strstr(setting, "%j") && !strstr(setting, "%q") && !strstr(setting, task))
        run_warn(run, "the tasks of this job array replace each other's report; use -o FOLDER/, or "
                      "put %%j in the path");
}

static bool plan_kept(struct run *run, const char *setting)
{
    struct stat status;
    bool is_folder = stat(setting, &status) == 0 && S_ISDIR(status.st_mode);
    char *own =
        must_format(is_folder && setting[strlen(setting) - 1] != '/' ? "%s/" : "%s", setting);
    char folder[PATH_SIZE];
    if (!make_pattern(run, own)) {
        free(own);
        return false;
    }
    warn_if_array_tasks_collide(run, own);
    run->output_setting = own;
    if (!is_absolute(own) && getcwd(folder, sizeof folder)) {
        run->output_setting = setting_for(folder, folder[1] ? "/" : "", own);
        free(own);
    }
    return true;
}

static bool is_stream(const char *setting)
{
    struct stat status;
    return strcmp(setting, OUTPUT_TO_STDERR) == 0 || after_prefix(setting, "/dev/std") ||
           after_prefix(setting, "/dev/fd/") ||
           (stat(setting, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* A stream gets the report in one piece at the end, so that it has one header. */
bool files_plan(struct run *run)
{
    const char *setting = run->settings.output;
    if (setting && !is_stream(setting))
        return plan_kept(run, setting);
    if (setting && strcmp(setting, OUTPUT_TO_STDERR) != 0 && access(setting, W_OK) != 0) {
        complain("cannot write %s: %s", setting, error_text(errno));
        return false;
    }
    char *path = files_temporary_path(run, "report.csv");
    if (!path)
        return false;
    run->copy_to = setting ? must_format("%s", setting) : NULL;
    run->report_is_temporary = true;
    run->output_setting = setting_for(path, "", "");
    free(path);
    return make_pattern(run, run->output_setting);
}

char *files_main_path(const struct run *run)
{
    struct text path = text_over(must_alloc(PATH_SIZE, 1), PATH_SIZE);
    path_fill(&path, run->pattern, &run->process);
    return path.data;
}

static char *path_for_scope(const struct run *run, enum scope scope)
{
    char *main_path = files_main_path(run);
    if (!*scope_table[scope].file_suffix)
        return main_path;
    char *path = must_format("%.*s%s", (int)path_stem_length(main_path), main_path,
                             scope_table[scope].file_suffix);
    free(main_path);
    return path;
}

/* Opens the scope's file, under its header, and appends the row if there is one. */
static int append(const struct run *run, enum scope scope, const struct row *row)
{
    static char path_storage[PATH_SIZE], text_storage[HEADER_MAX];
    struct text path = TEXT_OVER(path_storage), text = TEXT_OVER(text_storage);
    char *name = path_for_scope(run, scope);
    text_put(&path, name);
    free(name);
    row_write_header(&text, scope, &run->layout);
    struct report_file file;
    int result = report_file_open(&file, &path, &text, true);
    if (result == 0 && run->report_is_temporary)
        fchmod(file.fd.number, 0666);
    if (result == 0 && row) {
        struct row whole = *row;
        whole.process = &run->process;
        text_cut(&text, 0);
        row_write(&text, &whole, &run->layout);
        result = file_write_all(file.fd.number, text.data, text.length);
    }
    kept_fd_close(&file.fd);
    return result;
}

bool files_append_row(const struct run *run, const struct row *row)
{
    int result = append(run, row->scope, row);
    if (result < 0)
        run_warn(run, "cannot write the report: %s", error_text(-result));
    return result == 0;
}

/* The deepest folder that all processes share must take new files. */
static int check_shared_folder(const struct run *run)
{
    static const char varying[] = {MARK_PID, MARK_PROCESS_ID, MARK_PROGRAM, '\0'};
    char *shared = must_format("%.*s", (int)strcspn(run->pattern, varying), run->pattern);
    strrchr(shared, '/')[1] = '\0';
    char storage[PATH_SIZE];
    struct text folder = TEXT_OVER(storage);
    path_fill(&folder, shared, &run->process);
    free(shared);
    int result = file_make_parents(folder.data);
    return result == 0 && access(folder.data, W_OK | X_OK) != 0 ? -errno : result;
}

static int clear_old_files(const struct run *run)
{
    int result = 0;
    for (enum scope scope = 0; scope < SCOPE_COUNT && result == 0; scope++) {
        char *path = path_for_scope(run, scope);
        bool is_main = !*scope_table[scope].file_suffix;
        if ((is_main ? truncate(path, 0) : unlink(path)) != 0 && errno != ENOENT)
            result = -errno;
        free(path);
    }
    return result;
}

bool files_start_afresh(struct run *run)
{
    int result;
    if (path_varies_by_process(run->pattern))
        result = check_shared_folder(run);
    else if (run->report_is_temporary || (result = clear_old_files(run)) == 0)
        result = append(run, SCOPE_THREAD, NULL);
    if (result < 0)
        complain("cannot write %s: %s", run->settings.output ? run->settings.output : run->pattern,
                 error_text(-result));
    return result == 0;
}

static void put_glob(struct text *glob, const struct run *run, const char *pattern, size_t length)
{
    for (const char *at = pattern; at < pattern + length; at++) {
        if (*at == MARK_RANK && run->process.placement.launched)
            text_put_unsigned(glob, run->process.placement.rank);
        else if ((unsigned char)*at < MARK_LIMIT)
            text_put_char(glob, '*');
        else
            text_format(glob, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
    }
}

static bool is_side_file(const char *path)
{
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
        const char *suffix = scope_table[scope].file_suffix;
        if (*suffix && strlen(path) > strlen(suffix) &&
            strcmp(path + strlen(path) - strlen(suffix), suffix) == 0)
            return true;
    }
    return false;
}

static int by_name(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

char **files_find(const struct run *run, const char *ending, size_t *count)
{
    /* A launcher under pcrun adds a rank, and a process with other events a number. */
    static const struct {
        const char *rank, *number;
    } variants[] = {{"", ""}, {".r[0-9]*", ""}, {"", ".[0-9]*"}};
    size_t extension = path_extension_start(run->pattern), stem = path_stem_length(run->pattern);
    glob_t found = {0};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        char storage[2 * PATH_SIZE];
        struct text wanted = TEXT_OVER(storage);
        put_glob(&wanted, run, run->pattern, extension);
        text_put(&wanted, variants[i].rank);
        put_glob(&wanted, run, run->pattern + extension, stem - extension);
        text_put(&wanted, variants[i].number);
        text_put(&wanted, ending ? ending : *variants[i].number ? ".csv" : run->pattern + stem);
        glob(wanted.data, GLOB_NOSORT | (found.gl_pathc ? GLOB_APPEND : 0), NULL, &found);
    }
    char **paths = must_alloc(found.gl_pathc + 1, sizeof *paths);
    if (found.gl_pathc)
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, by_name);
    *count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        if ((ending || !is_side_file(path)) && (i == 0 || strcmp(path, found.gl_pathv[i - 1]) != 0))
            paths[(*count)++] = must_format("%s", path);
    }
    globfree(&found);
    return paths;
}

void files_free_list(char **paths)
{
    for (char **path = paths; *path; path++)
        free(*path);
    free(paths);
}

static int copy_file(const char *path, int to)
{
    int from = sys_open(path, O_RDONLY, 0), result = MIN_OF(from, 0);
    char block[64 * 1024];
    for (long got; result == 0 && (got = sys_read(from, block, sizeof block)) > 0;)
        result = file_write_all(to, block, (size_t)got);
    sys_close(from);
    return result;
}

void files_deliver(const struct run *run)
{
    if (!run->copy_to)
        return;
    bool to_stderr = strcmp(run->copy_to, OUTPUT_TO_STDERR) == 0;
    int fd =
        to_stderr ? STDERR_FILENO : sys_open(run->copy_to, O_WRONLY | O_APPEND | O_NONBLOCK, 0);
    int result = MIN_OF(fd, 0);
    for (enum scope scope = SCOPE_UNATTRIBUTED; scope < SCOPE_COUNT; scope++) {
        const char *suffix = scope_table[scope].file_suffix;
        size_t count;
        char **paths = files_find(run, *suffix ? suffix : NULL, &count);
        for (size_t i = 0; i < count && result == 0; i++)
            result = copy_file(paths[i], fd);
        files_free_list(paths);
    }
    if (!to_stderr)
        sys_close(fd);
    if (result < 0)
        run_warn(run, "cannot write %s: %s", run->copy_to, error_text(-result));
}
