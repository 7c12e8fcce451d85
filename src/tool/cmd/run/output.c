#include "tool/cmd/run/output.h"

#include <stdlib.h>
#include <unistd.h>

#include "format/path.h"
#include "sys/env.h"
#include "sys/safe_open.h"
#include "sys/syscall.h"
#include "tool/base/outbox.h"
#include "tool/base/temporary.h"

static bool make_pattern(struct run *run, const char *setting)
{
    char pattern_storage[PATH_SIZE], error_storage[200];
    struct text pattern = TEXT_OVER(pattern_storage), error = TEXT_OVER(error_storage);
    if (!path_make_pattern(&pattern, setting, &run->process, &error)) {
        complain("%s: %s", run_setting_name(run, SETTING_OUTPUT), error.data);
        return false;
    }
    run->writer.pattern = run->files.files.pattern = must_format("%s", pattern.data);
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
    if (task && run->process.placement.rank == 0 && !path_varies_by_process(run->writer.pattern) &&
        !strstr(setting, "%j") && !strstr(setting, "%q") && !strstr(setting, task))
        complain_unless_quiet(
            "the tasks of this job array replace each other's report; use -o FOLDER/, or "
            "put %%j in the path");
}

static bool plan_kept(struct run *run, const char *setting)
{
    struct stat status;
    bool is_folder = stat(setting, &status) == 0 && S_ISDIR(status.st_mode);
    bool lacks_slash = is_folder && setting[strlen(setting) - 1] != '/';
    char *own = must_format("%s%s", setting, lacks_slash ? "/" : "");
    char folder[PATH_SIZE];
    if (!make_pattern(run, own)) {
        free(own);
        return false;
    }
    warn_if_array_tasks_collide(run, own);
    run->output_setting = own;
    if (!is_absolute(own) && getcwd(folder, sizeof folder)) {
        run->output_setting = escaped_copy(folder, "%", '%');
        must_append(&run->output_setting, folder[1] ? "/" : "", "%s", own);
        free(own);
    }
    return true;
}

static bool is_stream(const char *setting)
{
    struct stat status;
    return strcmp(setting, OUTPUT_TO_STDERR) == 0 || path_names_descriptor(setting) ||
           (stat(setting, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* A stream gets the report in one piece at the end, so that it has one header. */
bool output_plan(struct run *run)
{
    const char *setting = run->settings.output;
    if (setting && !is_stream(setting))
        return plan_kept(run, setting);
    if (setting && strcmp(setting, OUTPUT_TO_STDERR) != 0 && access(setting, W_OK) != 0) {
        complain("cannot write %s: %s", setting, error_text(errno));
        return false;
    }
    char *path = temporary_path("report.csv", true);
    if (!path)
        return false;
    run->copy_to = setting;
    run->report_is_temporary = run->writer.is_for_any_user = true;
    run->output_setting = escaped_copy(path, "%", '%');
    free(path);
    return make_pattern(run, run->output_setting);
}

/* A file that was just changed gives the present time by its file system's clock. Older files are
 * from earlier runs, and need not be opened. */
static void pass_over_older_files(struct run *run, const struct stat *changed)
{
    run->files.files.changed_since_ns = (uint64_t)changed->st_mtim.tv_sec * NS_PER_S - NS_PER_S;
}

/* The deepest folder that all processes share must take new files. */
static int start_in_shared_folder(struct run *run)
{
    static const char varying[] = {MARK_PID, MARK_PROCESS_ID, MARK_PROGRAM, '\0'};
    char *shared =
        must_format("%.*s", (int)strcspn(run->writer.pattern, varying), run->writer.pattern);
    strrchr(shared, '/')[1] = '\0';
    char storage[PATH_SIZE];
    struct text folder = TEXT_OVER(storage);
    path_fill(&folder, shared, &run->process);
    free(shared);
    int result = safe_make_parents(folder.data);
    if (result == 0 && access(folder.data, W_OK | X_OK) != 0)
        return -errno;
    struct stat status;
    if (utimensat(AT_FDCWD, folder.data, NULL, 0) == 0 && stat(folder.data, &status) == 0)
        pass_over_older_files(run, &status);
    return result;
}

/* NAME.1.csv and NAME.r0.csv may be other runs' own, and so stay, as do rotated pieces. */
static int clear_old_files(const struct run *run)
{
    char *main_path = writer_path(&run->writer, "");
    int fd = safe_open(main_path, O_WRONLY | O_TRUNC | O_NONBLOCK, 0);
    int result = fd == -ENOENT ? 0 : MIN_OF(fd, 0);
    if (fd >= 0)
        close(fd);
    struct files files;
    /* The pattern itself would take in other hosts' files. */
    files_find(&files, &(struct file_query){.pattern = main_path, .process = &run->process}, ~0U);
    for (const struct found_file *file = files.list; result == 0 && file < files.list + files.count;
         file++) {
        bool is_main = file->role.kind == FILE_ROWS && file->role.scope == SCOPE_THREAD;
        int removal = file->role.kinship == KIN_OWN && !is_main ? safe_remove(file->path) : 0;
        if (file->role.kind == FILE_ROWS)
            result = removal;
    }
    files_free(&files);
    free(main_path);
    return result;
}

static int start_own_file(struct run *run)
{
    struct stat status;
    int result = writer_open(&run->writer, SCOPE_THREAD);
    if (result == 0 && fstat(run->writer.files[SCOPE_THREAD].file.fd.number, &status) == 0)
        pass_over_older_files(run, &status);
    return result;
}

bool output_start_afresh(struct run *run)
{
    bool is_shared = path_varies_by_process(run->writer.pattern);
    int result = 0;
    if (is_shared)
        result = start_in_shared_folder(run);
    else if (!run->report_is_temporary)
        result = clear_old_files(run);
    if (result == 0 && !is_shared)
        result = start_own_file(run);
    if (result < 0)
        complain("cannot write %s: %s",
                 run->settings.output ? run->settings.output : run->writer.pattern,
                 error_text(-result));
    return result == 0;
}

static int copy_file(const char *path, int to)
{
    int from = sys_open(path, O_RDONLY, 0), result = MIN_OF(from, 0);
    char block[64 * 1024];
    for (long got; result == 0 && (got = sys_read(from, block, sizeof block)) > 0;)
        result = outbox_put(to, block, (size_t)got);
    sys_close(from);
    return result;
}

static int copy_to_stream(const char *stream, const struct files *rows)
{
    bool to_stderr = strcmp(stream, OUTPUT_TO_STDERR) == 0;
    int fd = to_stderr ? STDERR_FILENO : safe_open(stream, O_WRONLY | O_APPEND | O_NONBLOCK, 0);
    int result = MIN_OF(fd, 0);
    for (size_t i = 0; i < rows->count && result == 0; i++)
        result = copy_file(rows->list[i].path, fd);
    return result;
}

void output_finish(const struct run *run)
{
    if (run->report_is_temporary && !run->copy_to)
        return;
    struct files rows;
    files_find(&rows, &run->files.files, FILE_ROWS);
    char *path =
        run->copy_to ? must_format("%s", run->copy_to) : writer_path(&run->writer, OUTCOME_ENDING);
    int result =
        run->copy_to ? copy_to_stream(path, &rows) : outcome_save(&run->outcome, path, &rows);
    if (result < 0)
        complain_unless_quiet("cannot write %s: %s", path, error_text(-result));
    free(path);
    files_free(&rows);
}

void output_tell_of_other_ranks(const struct run *run)
{
    const struct placement *place = &run->process.placement;
    if (place->ranks <= 1 || place->rank > 0 || run->copy_to || command_is_quiet)
        return;
    char *path = writer_path(&run->writer, "");
    if (run->report_is_temporary)
        complain("that is rank 0 of %lu. To see them all, add -o out/ and run 'pcshim report out/'",
                 place->ranks);
    else
        complain(
            "each of the %lu ranks writes its own report. To merge them, run: pcshim report %.*s",
            place->ranks, folder_length(path), path);
    free(path);
}
