// usage: switches COUNT. Two threads on one CPU hand a byte to and fro, for COUNT context switches.
#include "../hosts/host.h"
#include <sched.h>

static int there[2], back[2];

static void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1;)
        MUST(write(back[1], &byte, 1) == 1);
    return unused;
}

int main(int argc, char **argv)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    pthread_t partner;
    MUST(argc == 2 && sched_setaffinity(0, sizeof one, &one) == 0);
    MUST(pipe(there) == 0 && pipe(back) == 0 && pthread_create(&partner, NULL, echo, NULL) == 0);
    char byte = 0;
    for (long trips = atol(argv[1]) / 2; trips > 0; trips--)
        MUST(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
    close(there[1]);
    return pthread_join(partner, NULL);
}
