#include "tool/watch/target.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "perf/access.h"
#include "perf/cures.h"
#include "sys/file.h"
#include "tool/base/message.h"
#include "tool/watch/proc.h"

static long status_field(const char *status, const char *label)
{
    uint64_t value;
    return number_after(status, label, &value) ? (long)value : -1;
}

/* perf_event_open applies the same test as this link does, unless the caller has CAP_PERFMON. */
static bool may_count(pid_t pid, long owner)
{
    char first;
    struct access access;
    access_read(&access);
    if (readlink(proc_path(pid, "exe").text, &first, 1) >= 0 || errno != EACCES ||
        access_is_privileged(&access))
        return true;
    if (access.is_root)
        complain("cannot count process %d: root here lacks CAP_PERFMON and CAP_SYS_PTRACE. %s", pid,
                 cure_add_perfmon() ? cure_add_perfmon() : "Give it one of them");
    else
        complain("cannot count process %d: it %s. Run: sudo pcrun -p %d", pid,
                 owner == getuid() ? "has changed its privileges or forbids inspection"
                                   : "belongs to another user",
                 pid);
    return false;
}

/* The target's batch job is not pcrun's. */
static void read_job(struct process_identity *process, pid_t pid)
{
    char **own_environment = environ, **environment = process_environment(pid);
    environ = environment;
    struct placement placement = launcher_placement();
    environ = own_environment;
    struct text job = TEXT_OVER(process->placement.job);
    text_put(&job, environment ? placement.job : "");
    free(environment);
}

bool target_identify(struct process_identity *process, pid_t pid, uint64_t unix_ns)
{
    static char status[16 * 1024];
    if (!proc_is_usable()) {
        complain("cannot count process %d: /proc is not mounted, or is another namespace's", pid);
        return false;
    }
    if (file_read(proc_path(pid, "status").text, status, sizeof status) < 0) {
        complain("there is no process %d, or it is hidden from this user", pid);
        return false;
    }
    long leader = status_field(status, "\nTgid:");
    if (leader != pid) {
        complain("%d is a thread of process %ld; try -p %ld", pid, leader, leader);
        return false;
    }
    if (task_is_over(pid, pid) && status_field(status, "\nThreads:") <= 1) {
        complain("process %d has already ended", pid);
        return false;
    }
    if (!may_count(pid, status_field(status, "\nUid:")))
        return false;
    char name[THREAD_NAME_SIZE] = "";
    thread_name_from_proc(name, pid, pid);
    process_read_command(process, pid, name);
    read_job(process, pid);
    identity_set_process(process, pid, (pid_t)status_field(status, "\nPPid:"), unix_ns);
    return true;
}
