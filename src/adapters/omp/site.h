/* site.h: the places in the host's code that call an OpenMP runtime, and what a thread is doing. */
#pragma once

#include "adapters/original.h"

#define PARALLEL_LOOPS_WITH_CHUNK(X)           \
    X(GOMP_parallel_loop_static)               \
    X(GOMP_parallel_loop_dynamic)              \
    X(GOMP_parallel_loop_guided)               \
    X(GOMP_parallel_loop_nonmonotonic_dynamic) \
    X(GOMP_parallel_loop_nonmonotonic_guided)

#define PARALLEL_LOOPS_WITHOUT_CHUNK(X)        \
    X(GOMP_parallel_loop_runtime)              \
    X(GOMP_parallel_loop_nonmonotonic_runtime) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

/* Those that take nothing, and return nothing or whether the team was cancelled. */
// clang-format off
#define WAITS(X)                                                                         \
    X(GOMP_barrier) X(GOMP_barrier_cancel) X(GOMP_loop_end) X(GOMP_loop_end_cancel)      \
    X(GOMP_sections_end) X(GOMP_sections_end_cancel) X(GOMP_taskwait) X(GOMP_taskgroup_end) \
    X(GOMP_single_copy_start)

#define RUNTIME_CALLS(X)                                                                    \
    PARALLEL_LOOPS_WITH_CHUNK(X) PARALLEL_LOOPS_WITHOUT_CHUNK(X) WAITS(X)                   \
    X(GOMP_parallel) X(GOMP_parallel_reductions) X(GOMP_parallel_sections)                  \
    X(GOMP_teams_reg) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull)                    \
    X(__kmpc_fork_call) X(__kmpc_fork_teams) X(__kmpc_barrier) X(omp_get_cancellation)
// clang-format on

enum runtime_call {
#define X(name) CALL_##name,
    RUNTIME_CALLS(X)
#undef X
        CALL_COUNT
};

enum { SITE_NAME_SIZE = 224 };

/* A process can hold several runtimes, as Python's wheels do, so each site knows its own. */
struct site {
    struct site *next;
    const void *address;
    unsigned checked_at; /* how many libraries had been unloaded */
    struct {
        uintptr_t start, end; /* all code in this range binds to the same runtime */
        void *calls[CALL_COUNT];
        void *demangle; /* a C++ program brings it */
        char work[SITE_NAME_SIZE], wait[SITE_NAME_SIZE + 8];
    } facts;
};

/* Sites are never freed. source is LLVM's ";file;function;line;column;;", or NULL. Without one, the
 * name comes from the function that holds named_by. NULL if memory has run out. */
const struct site *site_of(const void *address, const void *named_by, const char *source);

/* The runtime's function that the code at caller is linked to. */
void *runtime_call(enum runtime_call call, const void *caller);

struct doing {
    const struct site *site; /* NULL outside parallel regions */
    bool waits;
};

extern THREAD_LOCAL struct doing doing;

/* The wrappers are starting a team, so OMPT need not. */
extern THREAD_LOCAL bool is_launching;

/* Returns what the thread did before. */
struct doing doing_begin(const struct site *site, bool waits);
struct doing doing_resume(struct doing next);

/* Runtimes let nobody see the wait at a team's last barrier end, so the threads meet at one more
 * just before it. A cancelled team would never all arrive there. */
static inline bool may_add_barrier(const struct site *site)
{
    int (*may_cancel)(void) = site->facts.calls[CALL_omp_get_cancellation];
    return may_cancel && !may_cancel();
}
