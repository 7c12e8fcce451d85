/* ompt.c: follows barriers and tasks through OMPT, the tool interface of OpenMP 5.0, and also the
 * teams that no wrapper has started. The types and numbers are those of the standard. */
#include <pcshim.h>

#include "adapters/omp/site.h"

union ompt_data {
    uint64_t value;
    const void *pointer;
};

struct ompt_tool {
    int (*initialize)(void *(*lookup)(const char *), int device, union ompt_data *);
    void (*finalize)(union ompt_data *);
    union ompt_data data;
};

enum {
    CALLBACK_PARALLEL_BEGIN = 3,
    CALLBACK_TASK_SCHEDULE = 6,
    CALLBACK_IMPLICIT_TASK = 7,
    CALLBACK_SYNC_REGION_WAIT = 16,

    SCOPE_BEGIN = 1,
    TASK_IS_INITIAL = 1,
    TASK_EARLY_FULFILL = 5,
    TASK_LATE_FULFILL = 6,
    TASKWAIT_COMPLETE = 8,
    PARALLEL_IS_LEAGUE = 0x40000000,
};

/* What the thread did before each implicit task that it is in. */
static THREAD_LOCAL struct {
    struct doing before;
    bool is_ours;
} outer[16];
static THREAD_LOCAL unsigned depth;

static void on_parallel_begin(union ompt_data *task, const void *frame, union ompt_data *parallel,
                              unsigned threads, int flags, const void *code)
{
    (void)task, (void)frame, (void)threads;
    bool is_ours = !is_launching && !(flags & PARALLEL_IS_LEAGUE) && code;
    parallel->pointer = is_ours ? site_of((const char *)code - 1, code, NULL) : NULL;
    is_launching = false;
}

static void on_implicit_task(int endpoint, union ompt_data *parallel, union ompt_data *task,
                             unsigned threads, unsigned index, int flags)
{
    (void)task, (void)threads, (void)index;
    if (flags & TASK_IS_INITIAL)
        return;
    if (endpoint != SCOPE_BEGIN) {
        if (depth && --depth < COUNT_OF(outer) && outer[depth].is_ours)
            doing_resume(outer[depth].before);
    } else if (depth++ < COUNT_OF(outer)) {
        outer[depth - 1].is_ours = parallel && parallel->pointer;
        if (outer[depth - 1].is_ours)
            outer[depth - 1].before = doing_begin(parallel->pointer, false);
    }
}

/* A task's word holds whether it waits. */
static void on_wait(int kind, int endpoint, union ompt_data *parallel, union ompt_data *task,
                    const void *code)
{
    (void)kind, (void)parallel, (void)code;
    if (task)
        task->value = endpoint == SCOPE_BEGIN;
    if (endpoint == SCOPE_BEGIN)
        doing_begin(doing.site, true);
    else
        doing_resume((struct doing){doing.site, false});
}

static void on_task_schedule(union ompt_data *prior, int status, union ompt_data *next)
{
    (void)prior;
    if (next && status != TASK_EARLY_FULFILL && status != TASK_LATE_FULFILL &&
        status != TASKWAIT_COMPLETE)
        doing_resume((struct doing){doing.site, next->value != 0});
}

static int initialize(void *(*lookup)(const char *), int device, union ompt_data *data)
{
    (void)device, (void)data;
    int (*set_callback)(int, void *) = lookup("ompt_set_callback");
    if (!set_callback)
        return 0;
    set_callback(CALLBACK_PARALLEL_BEGIN, (void *)on_parallel_begin);
    set_callback(CALLBACK_IMPLICIT_TASK, (void *)on_implicit_task);
    set_callback(CALLBACK_SYNC_REGION_WAIT, (void *)on_wait);
    set_callback(CALLBACK_TASK_SCHEDULE, (void *)on_task_schedule);
    return 1;
}

static void finalize(union ompt_data *data)
{
    (void)data;
}

EXPORT struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct ompt_tool tool = {initialize, finalize, {0}};
    (void)version, (void)runtime;
    return pcshim_active() ? &tool : NULL;
}
