#include "tool/watch/custody.h"

#include <stdlib.h>
#include <unistd.h>

#include "format/duties.h"
#include "sys/env.h"
#include "sys/syscall.h"
#include "tool/base/lookup.h"
#include "tool/watch/proc.h"
#include "tool/watch/program.h"

/* A build runs the same few programs thousands of times. */
static struct known_program {
    UT_hash_handle hh;
    bool is_known;
    enum obstacle obstacle;
} * known_programs;

enum { MOST_KNOWN_PROGRAMS = 4096 };

enum obstacle process_obstacle(pid_t pid)
{
    struct figure path = proc_path(pid, "exe");
    struct stat status;
    if (stat(path.text, &status) != 0)
        return OBSTACLE_NONE;
    if (HASH_COUNT(known_programs) == MOST_KNOWN_PROGRAMS)
        HASH_FREE_ALL(known_programs);
    uint64_t key[] = {file_identity(&status), (uint64_t)status.st_ctim.tv_sec,
                      (uint64_t)status.st_ctim.tv_nsec};
    struct known_program *program = HASH_GET(known_programs, key, sizeof key);
    if (!program->is_known)
        program->obstacle = program_inspect(path.text).obstacle;
    program->is_known = true;
    return program->obstacle;
}

/* Called while environ is the other process's, since its shim goes by those settings. */
static bool reports_elsewhere(void)
{
    const char *values[SETTING_COUNT], *path_start;
    settings_collect(values);
    return !(duties_read(values, &path_start) & DUTY_ROWS);
}

static bool is_selected(const char *only, const char *program, const char *name)
{
    return only_list_matches(only, program) || only_list_matches(only, name);
}

struct verdict custody_judge(const struct watch *watch, struct process_identity *identity,
                             pid_t pid, const char *name)
{
    process_read_command(identity, pid, name);
    if (watch->is_attached)
        return (struct verdict){.custody = CUSTODY_OF_WATCHER};

    struct verdict verdict = {.custody = CUSTODY_OF_SHIM};
    const char *only = watch->settings->only;
    char **own_environment = environ, **environment = process_environment(pid);
    if (environment) {
        verdict.preloads = env_preloads(environment, "pcshim");
        handover_find(&verdict.handover, environment, identity->pid);
        environ = environment;
        if (env_get(setting_variable(SETTING_WATCHER))) {
            identity->placement = launcher_placement();
            only = env_get(setting_variable(SETTING_ONLY));
        }
        if (verdict.preloads && reports_elsewhere())
            verdict.custody = CUSTODY_OF_NOBODY;
        else if (!verdict.preloads || process_obstacle(pid) != OBSTACLE_NONE)
            verdict.custody = CUSTODY_OF_WATCHER;
        environ = own_environment;
    }
    if (!is_selected(only, identity->program, name))
        verdict.custody = CUSTODY_OF_NOBODY;
    free(environment);
    return verdict;
}

static void count_marks(const struct watch *watch, int change)
{
    static int marks;
    marks += change;
    char *path = must_format("%s" WATCHER_HAS_MARKS, watch->path_start);
    if (marks)
        mknod(path, S_IFREG, 0);
    else
        unlink(path);
    free(path);
}

char *custody_mark(const struct watch *watch, pid_t own_pid)
{
    if (!watch->path_start)
        return NULL;
    count_marks(watch, +1);
    char *path = must_format("%s%d", watch->path_start, own_pid);
    unlink(path); /* another user's process in the tree knows the name too */
    int fd = sys_open(path, O_WRONLY | O_CREAT | O_EXCL, 0);
    fchmod(fd, 0666); /* the process may change its user */
    futimens(fd, (struct timespec[2]){0});
    sys_close(fd);
    return path;
}

void custody_unmark(const struct watch *watch, char **mark)
{
    if (!*mark)
        return;
    unlink(*mark);
    free(*mark);
    *mark = NULL;
    count_marks(watch, -1);
}

/* In a musl or a Go program the library may be mapped, but does nothing. */
bool custody_finds_shim(pid_t pid)
{
    enum obstacle obstacle = process_obstacle(pid);
    return obstacle != OBSTACLE_MUSL && obstacle != OBSTACLE_GO &&
           process_maps_file(pid, "/libpcshim.so");
}
