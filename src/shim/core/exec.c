#include "shim/core/exec.h"

#include <string.h>
#include <unistd.h>

#include "shim/core/fatal_signals.h"
#include "shim/core/flush.h"
#include "shim/core/handover.h"
#include "sys/env.h"
#include "sys/syscall.h"

enum { MOST_ON_STACK = 400, MOST_NAPS = 1000 };

bool exec_finds_nothing(const char *path)
{
    return shim_phase() == PHASE_COUNTING &&
           sys_call(SYS_faccessat, AT_FDCWD, path, F_OK) == -ENOENT;
}

static int run_with_handover(const struct exec_call *call, char *const *environment,
                             const struct handover *handover, bool may_map)
{
    if (!env_preloads(environment, "pcshim"))
        return call->run(call, environment);
    size_t count = 0;
    while (environment[count])
        count++;
    size_t size = (count + 2) * sizeof(char *);
    char *on_stack[count <= MOST_ON_STACK ? count + 2 : 1], entry[HANDOVER_SIZE];
    char **extended = count <= MOST_ON_STACK ? on_stack : may_map ? sys_map_pages(size) : NULL;
    if (!extended)
        return call->run(call, environment);
    struct text text = TEXT_OVER(entry);
    handover_write(&text, handover);
    extended[0] = entry;
    memcpy(extended + 1, environment, size - sizeof(char *));
    int result = call->run(call, extended);
    if (extended != on_stack)
        sys_call(SYS_munmap, extended, size);
    return errno == E2BIG ? call->run(call, environment) : result;
}

/* shim_lock, once no other exec is under way: one that succeeds would cut our write short. The wait
 * is bounded, since a signal handler may have interrupted or jumped out of that exec. */
static bool lock_in_turn(void)
{
    for (int naps = 0; shim_lock(); naps++) {
        if (!shim.execs_under_way || naps == MOST_NAPS)
            return true;
        shim_unlock();
        sys_sleep_ns(NS_PER_MS);
    }
    return false;
}

static struct handover flush_for_handover(void)
{
    struct handover handover = {0};
    flush(END_EXEC);
    shim.execs_under_way++;
    handover.process = shim.reported;
    if (current_thread && current_thread->in_table)
        handover.thread = current_thread->tally->at_row_start;
    else
        usage_of_self(&handover.thread, ~0U);
    return handover;
}

int exec_with_flush(const struct exec_call *call, char *const *environment)
{
    struct handover handover = {.sealed = shim_phase() == PHASE_SEALED};
    if (shim_phase() == PHASE_EXCLUDED) { /* so that the next program does not claim this work */
        usage_of_self(&handover.thread, ~0U);
        usage_of_process(&handover.process);
    }
    if (handover.sealed || shim_phase() == PHASE_EXCLUDED)
        return run_with_handover(call, environment, &handover, false);
    bool owns_process = shim_owns_process();
    if (owns_process)
        fatal_signal_await();
    bool counting = owns_process && lock_in_turn();
    if (counting) {
        handover = flush_for_handover();
        shim_unlock();
    }
    fatal_signal_finish(); /* exec would end the thread that is about to die of it */
    if (!counting)
        return call->run(call, environment);

    int result = run_with_handover(call, environment, &handover, true);
    if (shim_lock()) {
        shim.execs_under_way--;
        shim_unlock();
    }
    return result;
}
