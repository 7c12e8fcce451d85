/* usage: regions_mpi_control CASE. For one rank. */
#include <mpi.h>
#include <string.h>

#include "regions_work.h"

static void step(size_t pages)
{
    touch_pages(pages);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* MPI calls it, so this is time inside MPI_Wait. */
static int slow_query(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    touch_pages(5000);
    usleep(100000);
    return MPI_SUCCESS;
}

static int no_free(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int no_cancel(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

static __attribute__((noinline)) void hybrid(MPI_Request *request)
{
#pragma omp parallel num_threads(2)
    {
        touch_pages(1000);
#pragma omp master
        MPI_Wait(request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
        touch_pages(1000);
    }
}

int main(int argc, char **argv)
{
    int level;
    CHECK(argc == 2);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    if (strcmp(argv[1], "hybrid") == 0) {
        MPI_Request request;
        MPI_Grequest_start(slow_query, no_free, no_cancel, NULL, &request);
        MPI_Grequest_complete(request);
        hybrid(&request);
    } else {
        step(1000);
        MPI_Pcontrol(0);
        step(20000);
        MPI_Pcontrol(2);
        step(20000);
        MPI_Pcontrol(1);
        step(1000);
        MPI_Pcontrol(-1, "a tool's own argument");
        step(1000);
    }
    return MPI_Finalize();
}
