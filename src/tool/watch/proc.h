/* proc.h: what /proc tells of other processes, beyond sys/usage.h. Lists are to be freed. */
#pragma once

#include "format/identity.h"
#include "tool/base/figure.h"

struct ids {
    pid_t *list;
    size_t count;
};

/* /proc/PID/NAME, as in open(proc_path(pid, "exe").text, ...). name is a short constant. */
struct figure proc_path(pid_t pid, const char *name);

/* file_read of /proc/PID/task/TID/NAME. */
long task_read_file(pid_t pid, pid_t tid, const char *name, char *text, size_t size);

/* Whether /proc is mounted, and for this process's own pid namespace. */
bool proc_is_usable(void);

/* The id that the kernel gave out last, or 0 if it does not tell. */
pid_t proc_newest_id(void);

/* The processes with an id in (after, up_to], a range that may wrap around. If either is 0, all. */
struct ids proc_list_processes(pid_t after, pid_t up_to);
struct ids proc_list_threads(pid_t pid);
void proc_add_threads(struct ids *tids, pid_t pid);

/* The threads of a young process and of all its descendants. */
struct ids proc_list_family_threads(pid_t pid);

/* Whether it has ended, or is gone. */
bool task_is_over(pid_t pid, pid_t tid);

/* Its id in its own pid namespace, and so in its shim's rows. */
pid_t task_own_id(pid_t pid, pid_t tid);

/* As Unix time. It is up to a clock tick too early. */
uint64_t task_start_ns(const struct thread_stat *stat);

/* name is the main thread's, and stands in where the command line is empty (a kernel thread, or an
 * ended main thread) or has become a status line ("postgres: idle"). */
void process_read_command(struct process_identity *process, pid_t pid, const char *name);

/* Later on: sets the title, if the command line has become another. */
void process_read_title(struct process_identity *process, pid_t pid, const char *name);

/* As it was at the exec, unless the program has written over it. One block; NULL if it is hidden.
 */
char **process_environment(pid_t pid);

/* 0 also if it is gone. */
uid_t process_user(pid_t pid);

bool process_maps_file(pid_t pid, const char *part_of_path);

/* Each thread takes descriptors. Call it only once the program has started, with its own limit. */
void descriptors_raise_limit(void);

/* Whether a descriptor's number shows that more than this share of them is in use. */
bool descriptors_are_used_beyond(int fd, double share);
