/* mpi.c: a phase for each MPI call that can wait, and one for the rank's work between them.
 *
 * Every argument of these calls is an integer or a pointer, in C and in Fortran, and the caller
 * clears the stack. So one wrapper that passes on the most that any takes fits every MPI's ABI. */
#include <pcshim.h>

#include "adapters/mpi_calls.h"
#include "adapters/original.h"

#define WORK "mpi:work"

#define PARAMETERS_FEW long a, long b, long c, long d, long e, long f
#define PARAMETERS_ALL \
    PARAMETERS_FEW, long g, long h, long i, long j, long k, long l, long m, long n
#define ARGUMENTS_FEW a, b, c, d, e, f
#define ARGUMENTS_ALL ARGUMENTS_FEW, g, h, i, j, k, l, m, n

enum {
    NO_MPI = 15 /* an error class in every MPI: somebody has found our symbol, and no library */
};

enum role { ROLE_CALL, ROLE_INIT, ROLE_FINALIZE };

/* Fortran's bindings, MPI-IO and other tools call MPI themselves. */
static THREAD_LOCAL unsigned depth;
static THREAD_LOCAL bool called_init;
static bool is_off; /* by MPI_Pcontrol */

static inline __attribute__((always_inline)) void set_phase(const char *name, bool resumes)
{
    pcshim_phase(PCSHIM_TRACK_MPI, __atomic_load_n(&is_off, __ATOMIC_RELAXED) ? NULL : name,
                 resumes);
}

static __attribute__((noinline)) void *enter(const char *name, void **cache, const char *symbol,
                                             const void *caller)
{
    void *original = original_cached(cache, symbol, caller);
    if (original && depth++ == 0)
        set_phase(name, false);
    return original;
}

static __attribute__((noinline)) int leave(enum role role, int result)
{
    if (--depth > 0)
        return result;
    if (role != ROLE_CALL)
        called_init = role == ROLE_INIT;
    set_phase(called_init ? WORK : NULL, role != ROLE_INIT);
    return result;
}

/* The standard's levels: 0 is off, 1 is on, and the others change neither. */
static void control(int level)
{
    if (level != 0 && level != 1)
        return;
    __atomic_store_n(&is_off, level == 0, __ATOMIC_RELAXED);
    if (level == 1)
        pcshim_resume();
    if (depth == 0)
        set_phase(called_init ? WORK : NULL, true);
    if (level == 0)
        pcshim_pause();
}

#define WRAP(symbol, name, role, count)                                                           \
    EXPORT int symbol(PARAMETERS_##count)                                                         \
    {                                                                                             \
        static void *cache;                                                                       \
        __typeof__(&symbol) original = enter(name, &cache, #symbol, __builtin_return_address(0)); \
        return original ? leave(role, original(ARGUMENTS_##count)) : NO_MPI;                      \
    }

/* C, mpif.h and the mpi module, and the mpi_f08 module. A tool that comes before this library, or
 * is linked into the program, passes calls on under their second name. */
#define WRAP_AS(name, lower, role, in_c)          \
    WRAP(MPI_##name, "MPI_" #name, role, in_c)    \
    WRAP(PMPI_##name, "MPI_" #name, role, in_c)   \
    WRAP(mpi_##lower##_, "MPI_" #name, role, ALL) \
    WRAP(mpi_##lower##_f08_, "MPI_" #name, role, ALL)
#define WRAP_CALL(name, lower) WRAP_AS(name, lower, ROLE_CALL, ALL)
#define WRAP_POLL(name, lower) WRAP_AS(name, lower, ROLE_CALL, FEW)

/* Fortran's bindings come here too. The level is followed by any arguments that a tool takes. */
#define WRAP_CONTROL(symbol)                                   \
    EXPORT int symbol(PARAMETERS_ALL)                          \
    {                                                          \
        int (*original)(long, ...) = (void *)ORIGINAL(symbol); \
        control((int)a);                                       \
        return original ? original(ARGUMENTS_ALL) : NO_MPI;    \
    }

WRAP_CONTROL(MPI_Pcontrol)
WRAP_CONTROL(PMPI_Pcontrol)

WRAP_AS(Init, init, ROLE_INIT, FEW)
WRAP_AS(Init_thread, init_thread, ROLE_INIT, FEW)
WRAP_AS(Finalize, finalize, ROLE_FINALIZE, FEW)
MPI_CALLS(WRAP_CALL)
MPI_POLLS(WRAP_POLL)
