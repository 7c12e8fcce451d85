#include "tool/watch/proc.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sys/file.h"
#include "sys/syscall.h"
#include "sys/text.h"
#include "tool/base/clock.h"
#include "tool/base/message.h"

enum { PLACES_OF_OTHER_FILES = 256 }; /* FIRST_PROCESS_ENTRY in the kernel */

struct figure proc_path(pid_t pid, const char *name)
{
    return figure_format("/proc/%d/%s", pid, name);
}

long task_read_file(pid_t pid, pid_t tid, const char *name, char *text, size_t size)
{
    return file_read(figure_format("/proc/%d/task/%d/%s", pid, tid, name).text, text, size);
}

bool proc_is_usable(void)
{
    char link[16] = "";
    uint64_t pid;
    return readlink("/proc/self", link, sizeof link - 1) > 0 && parse_unsigned(link, &pid) &&
           pid == (uint64_t)getpid();
}

pid_t proc_newest_id(void)
{
    static int fd = -1;
    char line[128] = "";
    if (fd < 0)
        fd = sys_open("/proc/loadavg", O_RDONLY, 0);
    const char *last = pread(fd, line, sizeof line - 1, 0) > 0 ? strrchr(line, ' ') : NULL;
    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

static struct ids list_ids(const char *path, pid_t after, pid_t up_to)
{
    struct ids ids = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return ids;
    /* A process's place in /proc is a little past its id, so this passes over most older ones. The
     * first places are for other files, and a seek to an empty one of those ends the list. */
    if (after < up_to && after >= PLACES_OF_OTHER_FILES)
        seekdir(folder, after);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        uint64_t number;
        pid_t id = parse_unsigned(entry->d_name, &number) ? (pid_t)number : 0;
        bool wraps = after >= up_to;
        bool is_in_range = wraps ? id > after || id <= up_to : id > after && id <= up_to;
        if (id && is_in_range)
            APPEND_TO(ids.list, ids.count) = id;
    }
    closedir(folder);
    return ids;
}

struct ids proc_list_processes(pid_t after, pid_t up_to)
{
    return after && up_to ? list_ids("/proc", after, up_to) : list_ids("/proc", 0, 0);
}

struct ids proc_list_threads(pid_t pid)
{
    return list_ids(proc_path(pid, "task").text, 0, 0);
}

void proc_add_threads(struct ids *tids, pid_t pid)
{
    struct ids own = proc_list_threads(pid);
    for (size_t i = 0; i < own.count; i++)
        APPEND_TO(tids->list, tids->count) = own.list[i];
    free(own.list);
}

struct ids proc_list_family_threads(pid_t pid)
{
    struct ids tids = proc_list_threads(pid), younger = proc_list_processes(pid, proc_newest_id());
    for (const pid_t *other = younger.list; other < younger.list + younger.count; other++) {
        struct thread_stat stat;
        bool is_read = thread_stat_from_proc(&stat, *other, *other), is_kin = false;
        for (size_t i = 0; is_read && i < tids.count; i++)
            is_kin |= tids.list[i] == stat.parent;
        if (is_kin)
            proc_add_threads(&tids, *other);
    }
    free(younger.list);
    return tids;
}

bool task_is_over(pid_t pid, pid_t tid)
{
    struct thread_stat stat;
    if (thread_stat_from_proc(&stat, pid, tid))
        return thread_stat_is_over(&stat);
    /* /proc also fails for want of descriptors. Signal 0 only asks. */
    return sys_call(SYS_tgkill, pid, tid, 0) == -ESRCH;
}

pid_t task_own_id(pid_t pid, pid_t tid)
{
    static char status[16 * 1024];
    task_read_file(pid, tid, "status", status, sizeof status);
    uint64_t id = (uint64_t)tid;
    for (const char *at = after_label(status, "\nNSpid:"); at && *at++ == '\t';)
        scan_unsigned(&at, 10, &id);
    return (pid_t)id;
}

uint64_t task_start_ns(const struct thread_stat *stat)
{
    uint64_t start_ns = stat->start_ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
    uint64_t now_ns = clock_now_ns();
    return now_ns - growth(start_ns, sys_clock_ns(CLOCK_BOOTTIME));
}

static bool shows_its_state(const struct process_identity *process, const char *name)
{
    const char *in_command = after_prefix(process->command, name);
    const char *in_program = after_prefix(process->program, name);
    return *name && ((in_command && *in_command == ':') || (in_program && *in_program == ' '));
}

void process_read_command(struct process_identity *process, pid_t pid, const char *name)
{
    identity_read_command(process, pid);
    bool is_title = shows_its_state(process, name);
    identity_set_title(process, process->command, is_title ? strlen(process->command) : 0);
    if (!*process->command)
        snprintf(process->command, sizeof process->command, "%s", name);
    if (!*process->program || is_title)
        snprintf(process->program, sizeof process->program, "%s", name);
}

void process_read_title(struct process_identity *process, pid_t pid, const char *name)
{
    struct process_identity now;
    identity_read_command(&now, pid);
    /* An interpreter's command line is not what pcrun was given, but ends with it. */
    if (shows_its_state(&now, name) || (*now.command && !strstr(now.command, process->command)))
        identity_set_title(process, now.command, strlen(now.command));
}

char **process_environment(pid_t pid)
{
    FILE *file = fopen(proc_path(pid, "environ").text, "re");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t size = 0, count = 0;
    for (size_t got = 1; got; size += got) {
        text = must_resize(text, size + BUFSIZ, 1);
        got = fread(text + size, 1, BUFSIZ, file);
    }
    fclose(file);
    text[size] = '\0';
    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        count++;
    char **entries = must_alloc((count + 1) * sizeof *entries + size + 1, 1);
    char *entry = memcpy(entries + count + 1, text, size);
    for (size_t i = 0; i < count; i++, entry += strlen(entry) + 1)
        entries[i] = entry;
    free(text);
    return entries;
}

uid_t process_user(pid_t pid)
{
    struct stat status;
    return stat(proc_path(pid, "").text, &status) == 0 ? status.st_uid : 0;
}

bool process_maps_file(pid_t pid, const char *part_of_path)
{
    FILE *file = fopen(proc_path(pid, "maps").text, "re");
    if (!file)
        return false;
    char *line = NULL;
    bool found = false;
    for (size_t room = 0; !found && getline(&line, &room, file) > 0;)
        found = strstr(line, part_of_path) != NULL;
    free(line);
    fclose(file);
    return found;
}

static struct rlimit descriptor_limit;

void descriptors_raise_limit(void)
{
    if (descriptor_limit.rlim_cur || getrlimit(RLIMIT_NOFILE, &descriptor_limit) != 0)
        return;
    descriptor_limit.rlim_cur = descriptor_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptor_limit);
}

bool descriptors_are_used_beyond(int fd, double share)
{
    return fd > share * (double)descriptor_limit.rlim_cur;
}
