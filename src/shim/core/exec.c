#include "shim/core/exec.h"

#include <string.h>
#include <unistd.h>

#include "shim/core/departure.h"
#include "shim/core/signal_stacks.h"
#include "sys/env.h"
#include "sys/syscall.h"

enum { MOST_ON_STACK = 400 };

bool exec_finds_nothing(const char *path)
{
    return shim_phase() == PHASE_COUNTING &&
           sys_call(SYS_faccessat, AT_FDCWD, path, F_OK) == -ENOENT;
}

struct new_entry {
    char *storage;
    const struct handover *handover;
};

static void write_entry(void *context)
{
    const struct new_entry *entry = context;
    struct text text = text_over(entry->storage, HANDOVER_SIZE);
    handover_write(&text, entry->handover);
}

static int run_with_handover(const struct exec_call *call, char *const *environment,
                             const struct handover *handover, bool may_map)
{
    if (!env_preloads(environment, "pcshim"))
        return call->run(call, environment);
    size_t count = 0;
    while (environment[count])
        count++;
    /* The new list of entries, and after it the text of its first. */
    size_t list_size = (count + 2) * sizeof(char *), size = list_size + HANDOVER_SIZE;
    bool fits = count <= MOST_ON_STACK && !(may_map && signal_stacks_exist());
    char *on_stack[fits ? size / sizeof(char *) : 1];
    char **extended = on_stack;
    if (!fits)
        extended = may_map ? sys_map_pages(size) : NULL;
    if (!extended)
        return call->run(call, environment);
    extended[0] = (char *)extended + list_size;
    memcpy(extended + 1, environment, list_size - sizeof(char *));
    run_with_room(write_entry, &(struct new_entry){extended[0], handover});
    int result = call->run(call, extended);
    if (extended != on_stack)
        sys_call(SYS_munmap, extended, size);
    return errno == E2BIG ? call->run(call, environment) : result;
}

int exec_with_flush(const struct exec_call *call, char *const *environment)
{
    struct handover handover = {.sealed = shim_phase() == PHASE_SEALED};
    if (shim_phase() == PHASE_EXCLUDED) { /* so that the next program does not claim this work */
        usage_of_self(&handover.thread, USAGE_USUAL);
        usage_of_process(&handover.process);
    }
    if (handover.sealed || shim_phase() == PHASE_EXCLUDED)
        return run_with_handover(call, environment, &handover, false);
    if (!departure_try(END_EXEC, &handover))
        return call->run(call, environment);
    int result = run_with_handover(call, environment, &handover, true);
    departure_failed();
    return result;
}
