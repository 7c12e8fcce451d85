/* Rank 0 does three times the work of rank 1, which then waits for it. */
#include <mpi.h>

#include "regions_work.h"

int main(void)
{
    int rank, other = -1;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Sendrecv(&rank, 1, MPI_INT, 1 - rank, 7, &other, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    CHECK(other == 1 - rank);
    for (int round = 0; round < 2; round++) {
        touch_pages(rank ? 1000 : 3000);
        usleep(rank ? 60000 : 180000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
