/* jit.c: pcrun's --jit. A runtime refuses to start on an option that it does not know, so each is
 * asked in a way that its older versions pass over. */
#include <stdlib.h>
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
#define OLDER_NODE_OPTIONS "--perf-basic-prof --interpreted-frames-native-stack"

enum { OLDEST_NODE = 14, FIRST_NODE_WITH_ONLY_FUNCTIONS = 18 };

#define PYTHON_VARIABLE "PYTHONPERFSUPPORT"

/* The user's own options come last, and so win. */
static void add_options(struct run *run, const char *variable, const char *options)
{
    const char *users = env_find(run->environment, variable);
    if (users && strstr(users, options))
        return;
    char *all = must_format("%s%s%s", options, users && *users ? " " : "", users ? users : "");
    environment_set(run, variable, all);
    free(all);
}

/* The first part of its version, or 0 if there is no such program. */
static uint64_t node_version(const char *node)
{
    FILE *answer = tmpfile();
    if (!answer)
        return 0;
    int nothing = sys_open("/dev/null", O_RDWR, 0), streams[] = {nothing, fileno(answer), nothing};
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    char *const argv[] = {(char *)node, "--version", NULL};
    struct child child = {
        .path = node, .argv = argv, .environment = environ, .mask = &mask, .streams = streams};
    if (child_start(&child)) {
        child_wait(&child, (struct chores){0});
        child_raise_endings(&child);
    }
    char text[16] = "";
    uint64_t version = 0;
    if (pread(fileno(answer), text, sizeof text - 1, 0) > 0)
        number_after(text, "v", &version);
    sys_close(nothing);
    fclose(answer);
    return version;
}

/* Node cannot be told to ignore an unknown option, so its version decides. The option for older
 * versions leaves a log in the working folder. */
static void ask_node(struct run *run)
{
    const char *node =
        list_has_match("node,nodejs", base_name(run->program_path)) ? run->program_path : "node";
    uint64_t version = node_version(node);
    if (version == 0 || version >= FIRST_NODE_WITH_ONLY_FUNCTIONS)
        add_options(run, NODE_VARIABLE, NODE_OPTIONS);
    else if (version >= OLDEST_NODE)
        add_options(run, NODE_VARIABLE, OLDER_NODE_OPTIONS);
    else
        complain_unless_quiet(
            "--jit: Node is not asked for names, since %s is older than version %d", node,
            OLDEST_NODE);
}

void jit_prepare(struct run *run)
{
    if (!run->names_jit_code)
        return;
    jit_files_are_ours();
    add_options(run, JAVA_VARIABLE, JAVA_OPTIONS);
    ask_node(run);
    const char *python = env_find(run->environment, PYTHON_VARIABLE);
    if (!python || !*python)
        environment_set(run, PYTHON_VARIABLE, "1");
}
