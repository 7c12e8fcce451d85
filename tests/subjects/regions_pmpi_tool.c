/* Another profiler. It prints what it has seen, and makes a call of its own. */
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>

static int barriers;

int MPI_Barrier(MPI_Comm ranks)
{
    barriers++;
    return PMPI_Barrier(ranks);
}

int MPI_Pcontrol(const int level, ...)
{
    va_list rest;
    va_start(rest, level);
    printf("%d%s,", level, level < 0 ? va_arg(rest, const char *) : "");
    va_end(rest);
    return PMPI_Pcontrol(level);
}

int MPI_Finalize(void)
{
    PMPI_Bcast(&barriers, 1, MPI_INT, 0, MPI_COMM_WORLD);
    printf("%d\n", barriers);
    return PMPI_Finalize();
}
