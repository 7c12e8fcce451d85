#include "tool/watch/jit_files.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "events/scan.h"
#include "sys/safe_open.h"
#include "tool/base/lookup.h"
#include "tool/watch/proc.h"

struct folder {
    UT_hash_handle hh; /* keyed by the pid that works in it */
    char *path;
};

static bool are_ours;
static struct folder *folders;

void jit_files_are_ours(void)
{
    are_ours = true;
}

static struct folder *folder_of(pid_t pid)
{
    return HASH_GET(folders, &pid, sizeof pid);
}

void jit_files_note_folder(pid_t pid)
{
    char *path = are_ours ? realpath(proc_path(pid, "cwd").text, NULL) : NULL;
    if (!path)
        return;
    free(folder_of(pid)->path);
    folder_of(pid)->path = path;
}

/* It has to be opened while the process lives. */
static int open_own_tmp(pid_t pid)
{
    int fd = open(proc_path(pid, "root/tmp").text, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat its, ours;
    if (fd < 0)
        return 0;
    if (fstat(fd, &its) == 0 &&
        (stat("/tmp", &ours) != 0 || its.st_dev != ours.st_dev || its.st_ino != ours.st_ino))
        return fd;
    close(fd);
    return 0;
}

void jit_files_expect(struct jit_files *files, pid_t pid, uint64_t born_unix_ns)
{
    if (files->owner.pid)
        return;
    files->owner =
        (struct jit_owner){(uint32_t)task_own_id(pid, pid), process_user(pid), born_unix_ns};
    files->own_tmp = open_own_tmp(pid);
    if (are_ours && !folder_of(pid)->path) /* it has no shim */
        jit_files_note_folder(pid);
}

static int tmp_of(const struct jit_files *files)
{
    return files->own_tmp ? files->own_tmp : AT_FDCWD;
}

static int open_map(const struct jit_files *files)
{
    return files->owner.pid ? jit_map_open(tmp_of(files), &files->owner) : -1;
}

void jit_files_keep(const struct jit_files *files, const char *samples_path, uint64_t started_ns)
{
    int fd = open_map(files);
    if (fd < 0)
        return;
    char *path = jit_map_kept_path(samples_path);
    int result = jit_map_keep(fd, path, started_ns);
    if (result < 0)
        complain_unless_quiet("cannot write %s: %s", path, error_text(-result));
    free(path);
    close(fd);
}

/* The user's own --prof and --log-* go into a file of the same name, and add other lines. */
static bool tells_only_of_memory(const char *path)
{
    struct stat status;
    FILE *log = lstat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!log)
        return false;
    char *line = NULL;
    bool does = true;
    for (size_t room = 0; does && getline(&line, &room, log) > 0;)
        does = list_has_match(
            "v8-*,new*,delete*,heap-capacity*,heap-available*,scavenge*,markcompact*,sweeping*",
            line);
    free(line);
    fclose(log);
    return does;
}

/* Some versions of Node open a log for each thread along with the map, and no variable stops that.
 */
static void remove_node_logs(const char *folder, uint32_t pid)
{
    char *escaped = escaped_copy(folder, "*?[\\", '\\');
    char *pattern = must_format("%s/isolate-0x*-%u-v8.log", escaped, pid);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (tells_only_of_memory(found.gl_pathv[i]))
            safe_remove(found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
    free(escaped);
}

/* Its parent may not have reaped it yet. */
static bool has_ended(pid_t pid)
{
    if (getpgid(pid) < 0)
        return true;
    struct ids threads = proc_list_threads(pid);
    free(threads.list);
    return threads.count == 1 && task_is_over(pid, pid);
}

void jit_files_tidy(const struct jit_files *files, pid_t pid)
{
    if (!are_ours || !has_ended(pid))
        return;
    struct folder *folder = folder_of(pid);
    int fd = open_map(files);
    if (fd >= 0) {
        close(fd);
        jit_map_remove(tmp_of(files), &files->owner);
        remove_node_logs(folder->path ? folder->path : ".", files->owner.pid);
    }
    HASH_DEL(folders, folder);
    free(folder->path);
    free(folder);
}

void jit_files_close(struct jit_files *files)
{
    if (files->own_tmp)
        close(files->own_tmp);
    *files = (struct jit_files){0};
}
