/* usage: regions_polling poll|pair|clock. Prints the CPU nanoseconds of one MPI_Test, of one begin
 * and end, or of two readings of the clock. */
#include <mpi.h>
#include <pcshim.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 5000000 };

int main(int argc, char **argv)
{
    int done, polls = argc > 1 && strcmp(argv[1], "poll") == 0;
    int pairs = argc > 1 && strcmp(argv[1], "pair") == 0;
    MPI_Request request = MPI_REQUEST_NULL;
    struct timespec now;
    MPI_Init(NULL, NULL);
    clock_t start = clock();
    for (int i = 0; i < ROUNDS; i++) {
        if (polls) {
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        } else if (pairs) {
            pcshim_region_begin("pair");
            pcshim_region_end("pair");
        } else {
            clock_gettime(CLOCK_MONOTONIC, &now);
            clock_gettime(CLOCK_MONOTONIC, &now);
        }
    }
    printf("%f\n", (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / ROUNDS);
    return MPI_Finalize();
}
