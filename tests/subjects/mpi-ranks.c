/* mpi-ranks [SLOW_RANK]: each rank's thread "solver" takes 1000 * (rank + 1) page faults and 20 ms
 * of CPU time; the slow rank's takes a second. Prints what MPI itself says of the rank. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static int rank, slow_rank = -1;

static void *solve(void *unused)
{
    pthread_setname_np(pthread_self(), "solver");
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = 1000 * (size_t)(rank + 1) * page;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
    struct timespec used = {0};
    while (used.tv_sec == 0 && (rank == slow_rank || used.tv_nsec < 20000000))
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return unused;
}

int main(int argc, char **argv)
{
    int ranks, provided, sum;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (argc > 1)
        slow_rank = (int)strtol(argv[1], NULL, 10);
    pthread_t solver;
    pthread_create(&solver, NULL, solve, NULL);

    pthread_join(solver, NULL);
    char host[256];
    gethostname(host, sizeof host);
    printf("%d %d %s %d\n", rank, ranks, host, getpid());
    fflush(stdout);

    /* MPI would wait by spinning, and so make every rank look slow. */
    MPI_Request barrier;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int done = 0; !done; usleep(5000))
        MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return sum != ranks * (ranks - 1) / 2;
}
