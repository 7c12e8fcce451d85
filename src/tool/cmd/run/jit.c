/* jit.c: pcrun's --jit. A runtime refuses to start on an option that it does not know, so each is
 * asked in a way that its older versions pass over. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "events/scan.h"
#include "sys/env.h"
#include "sys/syscall.h"
#include "tool/cmd/run/environment.h"
#include "tool/cmd/run/features.h"
#include "tool/watch/jit_files.h"

/* Java 8 would refuse these in JAVA_TOOL_OPTIONS, and does not read this one. The first is for
 * Java 9 to 15. */
#define JAVA_VARIABLE "JDK_JAVA_OPTIONS"
#define JAVA_OPTIONS                                                   \
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions " \
    "-XX:+PreserveFramePointer -XX:+DumpPerfMapAtExit"

#define NODE_VARIABLE "NODE_OPTIONS"
#define NODE_OPTIONS "--perf-basic-prof-only-functions --interpreted-frames-native-stack"

#define PYTHON_VARIABLE "PYTHONPERFSUPPORT"

/* The user's come last, and so win. */
static void add_options(struct run *run, const char *variable, const char *options)
{
    const char *users = env_find(run->environment, variable);
    if (users && strstr(users, options))
        return;
    char *all = must_format("%s%s%s", options, users && *users ? " " : "", users ? users : "");
    environment_set(run, variable, all);
    free(all);
}

static uint64_t no_chores(void *unused)
{
    (void)unused;
    return NEVER;
}

/* Node has no way to pass over an option, so it is tried. */
static bool node_refuses(const char *node)
{
    enum { BAD_OPTION = 9 };
    int nothing = sys_open("/dev/null", O_RDWR, 0), streams[] = {nothing, nothing, nothing};
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    char *const argv[] = {"env", NODE_VARIABLE "=" NODE_OPTIONS, (char *)node, "--version", NULL};
    struct child child = {
        .path = argv[0], .argv = argv, .environment = environ, .mask = &mask, .streams = streams};
    if (child_start(&child)) {
        child_wait(&child, (struct chores){.tend = no_chores});
        child_raise_endings(&child);
    }
    sys_close(nothing);
    bool refuses = WIFEXITED(child.wait_status) && WEXITSTATUS(child.wait_status) == BAD_OPTION;
    if (refuses)
        complain_unless_quiet("--jit: %s is too old to take " NODE_OPTIONS " in " NODE_VARIABLE
                              ", so no Node is asked for names",
                              node);
    return refuses;
}

void jit_prepare(struct run *run)
{
    if (!run->names_jit_code)
        return;
    jit_files_are_ours();
    add_options(run, JAVA_VARIABLE, JAVA_OPTIONS);
    bool is_node = list_has_match("node,nodejs", base_name(run->program_path));
    if (!node_refuses(is_node ? run->program_path : "node"))
        add_options(run, NODE_VARIABLE, NODE_OPTIONS);
    const char *python = env_find(run->environment, PYTHON_VARIABLE);
    if (!python || !*python)
        environment_set(run, PYTHON_VARIABLE, "1");
}
