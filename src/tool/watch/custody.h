/* custody.h: who writes the rows of a process, for as long as it runs one program. */
#pragma once

#include "format/handover.h"
#include "tool/watch/program.h"
#include "tool/watch/watch.h"

enum custody {
    CUSTODY_OPEN,    /* not decided yet */
    CUSTODY_OF_SHIM, /* also where that cannot be told: the watcher fills in what it leaves out */
    CUSTODY_OF_WATCHER,
    CUSTODY_OF_NOBODY, /* by --only, or because its rows go to another report */
};

struct verdict {
    enum custody custody;
    bool preloads; /* its environment names the shim */
    struct handover handover;
};

/* What keeps the shim out of its present program. */
enum obstacle process_obstacle(pid_t pid);

/* Also fills in the identity's command and placement. name is its main thread's. */
struct verdict custody_judge(const struct watch *watch, struct process_identity *identity,
                             pid_t pid, const char *name);

/* A shim that comes later, after an exec, would report the process's time so far as well. So the
 * watcher first leaves a file, which makes that shim start from its present, and which the shim
 * touches to make the watcher stop. Returns its path to be freed, or NULL. */
char *custody_mark(const struct watch *watch, pid_t own_pid);
void custody_unmark(const struct watch *watch, char **mark);

/* Whether the process has a shim that was there before the mark, and so did not see it. */
bool custody_finds_shim(pid_t pid);
