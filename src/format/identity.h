/* identity.h: the columns that say who. */
#pragma once

#include "format/settings.h"
#include "job/launcher.h"
#include "sys/seat.h"
#include "sys/usage.h"

enum { COMMAND_MAX = 256, ENTRY_SIZE = 80, ROUTINE_SIZE = 128 };

struct process_identity {
    uint64_t id; /* process_id and thread_id are spelled from it */
    pid_t pid, ppid;
    struct placement placement;
    char run[RUN_ID_SIZE];
    char host[65];
    char program[128];
    char command[COMMAND_MAX + 1];
    char title[COMMAND_MAX + 1]; /* or empty */
};

struct thread_identity {
    uint64_t serial; /* from 1 in each process, since the kernel reuses a tid */
    pid_t tid;
    bool user_only; /* it began after its process lost the right to count the kernel */
    char name[THREAD_NAME_SIZE];
    char entry[ENTRY_SIZE];
    char routine[ROUTINE_SIZE]; /* the entry's symbol, or empty */
    struct seat seat;
};

#define UNATTRIBUTED_NAME "(unattributed)"
#define REMAINDER_ENTRY "(remainder)"

/* For what no thread row covers: in one process, and in pcrun's whole tree. */
extern const struct thread_identity unattributed_identity, remainder_identity;

/* Fills host, placement and run. run is the setting, or NULL. */
void identity_set_place(struct process_identity *process, const char *run);

/* Fills program and command from a NULL-terminated argv. */
void identity_set_command(struct process_identity *process, char *const *argv);

/* The same from /proc. pid 0 means this process. */
void identity_read_command(struct process_identity *process, pid_t pid);

/* From arguments as they lie in memory, with NULs between them. */
void identity_set_title(struct process_identity *process, const char *arguments, size_t length);

/* Fills pid and ppid, and makes an id that no other host, pid or moment gives. */
void identity_set_process(struct process_identity *process, pid_t pid, pid_t ppid,
                          uint64_t unix_ns);

void identity_put_process_id(struct text *out, const struct process_identity *process);
