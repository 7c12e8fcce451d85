/* gomp.c: wraps the calls that GCC makes to libgomp, which has no interface for tools. */
#include "adapters/omp/site.h"

typedef void outlined(void *data);

#define RUNTIME(function, caller) ((__typeof__(&function))runtime_call(CALL_##function, caller))

struct team {
    void *reductions; /* GOMP_parallel_reductions reads the first word of its data */
    outlined *function;
    void *data;
    const struct site *site;
    bool is_league; /* of a teams construct, whose members share no barrier */
};

static void run_member(void *argument)
{
    const struct team *team = argument;
    const struct site *site = team->site;
    is_launching = false;
    struct doing outer = doing_begin(site, false);
    team->function(team->data);
    if (!team->is_league && may_add_barrier(site)) {
        doing_begin(site, true);
        ((void (*)(void))site->facts.calls[CALL_GOMP_barrier])();
    }
    doing_resume(outer);
}

/* Returns the runtime's function, and puts run_member in the place of the host's. */
static void *launch(enum runtime_call call, struct team *team, outlined **function, void **data)
{
    const struct site *site = site_of((void *)*function, (void *)*function, NULL);
    if (!site || !site->facts.calls[call])
        return runtime_call(call, (void *)*function);
    *team = (struct team){NULL, *function, *data, site, call == CALL_GOMP_teams_reg};
    if (call == CALL_GOMP_parallel_reductions)
        team->reductions = *(void **)*data;
    *function = run_member;
    *data = team;
    is_launching = true;
    return site->facts.calls[call];
}

#define LAUNCH(name, ...)                                                      \
    struct team team;                                                          \
    __typeof__(&name) original = launch(CALL_##name, &team, &function, &data); \
    return original(function, data, threads, __VA_ARGS__)

EXPORT void GOMP_parallel(outlined *function, void *data, unsigned threads, unsigned flags)
{
    LAUNCH(GOMP_parallel, flags);
}

EXPORT unsigned GOMP_parallel_reductions(outlined *function, void *data, unsigned threads,
                                         unsigned flags)
{
    LAUNCH(GOMP_parallel_reductions, flags);
}

EXPORT void GOMP_parallel_sections(outlined *function, void *data, unsigned threads, unsigned count,
                                   unsigned flags)
{
    LAUNCH(GOMP_parallel_sections, count, flags);
}

EXPORT void GOMP_teams_reg(outlined *function, void *data, unsigned threads, unsigned thread_limit,
                           unsigned flags)
{
    LAUNCH(GOMP_teams_reg, thread_limit, flags);
}

#define X(name)                                                                              \
    EXPORT void name(outlined *function, void *data, unsigned threads, long start, long end, \
                     long step, long chunk, unsigned flags)                                  \
    {                                                                                        \
        LAUNCH(name, start, end, step, chunk, flags);                                        \
    }
PARALLEL_LOOPS_WITH_CHUNK(X)
#undef X

#define X(name)                                                                              \
    EXPORT void name(outlined *function, void *data, unsigned threads, long start, long end, \
                     long step, unsigned flags)                                              \
    {                                                                                        \
        LAUNCH(name, start, end, step, flags);                                               \
    }
PARALLEL_LOOPS_WITHOUT_CHUNK(X)
#undef X

static long wait_in(long (*original)(void))
{
    struct doing before = doing_begin(doing.site, true);
    long result = original();
    doing_resume(before);
    return result;
}

#define X(name)                                                     \
    EXPORT long name(void)                                          \
    {                                                               \
        return wait_in(RUNTIME(name, __builtin_return_address(0))); \
    }
WAITS(X)
#undef X

/* A thread that waits runs tasks meanwhile, and those are work. libgomp copies a task's data and
 * writes into it, so the host's function cannot travel there: each gets a stand-in of its own. */
enum { STAND_INS = 512 };

static outlined *task_functions[STAND_INS];

static __attribute__((noinline)) void run_task(void *data, unsigned index)
{
    struct doing before = doing_resume((struct doing){doing.site, false});
    __atomic_load_n(&task_functions[index], __ATOMIC_RELAXED)(data);
    doing_resume(before);
}

// clang-format off
#define TIMES_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define TIMES_64(X, n)                                                  \
    TIMES_8(X, n##0) TIMES_8(X, n##1) TIMES_8(X, n##2) TIMES_8(X, n##3) \
    TIMES_8(X, n##4) TIMES_8(X, n##5) TIMES_8(X, n##6) TIMES_8(X, n##7)
#define EACH_OCTAL_INDEX(X)                                         \
    TIMES_64(X, 00) TIMES_64(X, 01) TIMES_64(X, 02) TIMES_64(X, 03) \
    TIMES_64(X, 04) TIMES_64(X, 05) TIMES_64(X, 06) TIMES_64(X, 07)
// clang-format on

#define X(index)                             \
    static void stand_in_##index(void *data) \
    {                                        \
        run_task(data, index);               \
    }
EACH_OCTAL_INDEX(X)
#undef X

static outlined *stand_in_at(unsigned index)
{
    switch (index) {
#define X(index) \
    case index:  \
        return stand_in_##index;
        EACH_OCTAL_INDEX(X)
#undef X
    default:
        return NULL;
    }
}

static outlined *stand_in_for(outlined *function)
{
    for (unsigned tries = 0; tries < STAND_INS; tries++) {
        unsigned index = (unsigned)((uintptr_t)function / 16 + tries) % STAND_INS;
        outlined *found = __atomic_load_n(&task_functions[index], __ATOMIC_RELAXED);
        if (!found && __atomic_compare_exchange_n(&task_functions[index], &found, function, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            found = function;
        if (found == function)
            return stand_in_at(index);
    }
    return function;
}

/* The other arguments are integers and pointers, and GCC has added to them over time. */
#define TASK_PARAMETERS \
    long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k
#define TASK_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k

#define WRAP_TASK(name)                                                              \
    EXPORT void name(outlined *function, TASK_PARAMETERS)                            \
    {                                                                                \
        RUNTIME(name, (char *)function + 1)(stand_in_for(function), TASK_ARGUMENTS); \
    }
WRAP_TASK(GOMP_task)
WRAP_TASK(GOMP_taskloop)
WRAP_TASK(GOMP_taskloop_ull)
