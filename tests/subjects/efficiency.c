/* efficiency SERIAL_MS IMBALANCE_MS WAIT_MS: an OpenMP, MPI or hybrid program of known parts, which
 * sleeps for its work. Each rank prints what its own clock saw:
 *
 *     RANK WALL SERIAL WORK_OF_THREAD_0 WORK_OF_THREAD_1 ...   (in ns)
 *
 * The last thread of the last rank works IMBALANCE_MS longer than the rest. With MPI, the ranks
 * take turns at WAIT_MS of work, during which the others wait. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

enum { PARALLEL_MS = 200, MOST_THREADS = 16 };

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static long work(long ms)
{
    long start_ns = now_ns();
    usleep((unsigned)ms * 1000);
    return now_ns() - start_ns;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    long serial_ms = strtol(argv[1], NULL, 10), imbalance_ms = strtol(argv[2], NULL, 10);
    long work_ns[MOST_THREADS] = {0};
    int rank = 0, ranks = 1, threads = 1;
#ifdef WITH_MPI
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    long start_ns = now_ns(), serial_ns = work(serial_ms);
#ifdef _OPENMP
    threads = omp_get_max_threads();
#pragma omp parallel for schedule(static, 1)
#endif
    for (int thread = 0; thread < threads; thread++) {
        int is_last = rank == ranks - 1 && thread == threads - 1;
        work_ns[thread] = work(PARALLEL_MS + (is_last ? imbalance_ms : 0));
    }
#ifdef WITH_MPI
    for (int turn = 0; turn < ranks; turn++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (turn == rank)
            serial_ns += work(strtol(argv[3], NULL, 10));
    }
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    static char line[BUFSIZ]; /* MPICH unbuffers stdout, and the ranks' words would mix */
    setvbuf(stdout, line, _IOLBF, sizeof line);
    printf("%d %ld %ld", rank, now_ns() - start_ns, serial_ns);
    for (int thread = 0; thread < threads; thread++)
        printf(" %ld", work_ns[thread]);
    putchar('\n');
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
