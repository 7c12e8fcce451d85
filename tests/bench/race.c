// usage: race ROUNDS [NAME=VALUE...] /PROGRAM ARG... [';' [NAME=VALUE...] /PROGRAM ARG...]...
// Runs the commands in turn, and prints each one's median and least seconds, and its peak KiB.
// It is in C so that a launcher's own time does not water the ratios down.
#include "../hosts/host.h"
#include <spawn.h>
#include <time.h>

enum { MOST_COMMANDS = 8, MOST_VARIABLES = 16, MOST_ROUNDS = 10000 };

static struct command {
    char *variables[MOST_VARIABLES], **argv;
    double seconds[MOST_ROUNDS];
    long peak_kib;
} commands[MOST_COMMANDS];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void run(struct command *command, long round)
{
    pid_t child;
    int status;
    struct rusage usage;
    MUST(command->argv && command->argv[0]);
    double begun = now();
    MUST(posix_spawn(&child, command->argv[0], NULL, NULL, command->argv, command->variables) == 0);
    MUST(wait4(child, &status, 0, &usage) == child && status == 0);
    command->seconds[round] = now() - begun;
    if (usage.ru_maxrss > command->peak_kib)
        command->peak_kib = usage.ru_maxrss;
}

static int ascending(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

int main(int argc, char **argv)
{
    long rounds = strtol(argv[1], NULL, 10), count = 0;
    MUST(rounds > 0 && rounds <= MOST_ROUNDS);
    for (int at = 2; at < argc && count < MOST_COMMANDS; argv[at++] = NULL, count++) {
        for (int i = 0; argv[at][0] != '/' && i < MOST_VARIABLES - 1; i++)
            commands[count].variables[i] = argv[at++];
        commands[count].argv = argv + at;
        while (at < argc && strcmp(argv[at], ";") != 0)
            at++;
    }
    FILE *results = fdopen(dup(1), "w");
    int null = open("/dev/null", O_WRONLY);
    MUST(results && dup2(null, 1) == 1 && dup2(null, 2) == 2);
    for (long round = 0; round < rounds; round++)
        for (long i = 0; i < count; i++)
            run(&commands[(i + round) % count], round);
    for (long i = 0; i < count; i++) {
        qsort(commands[i].seconds, (size_t)rounds, sizeof(double), ascending);
        fprintf(results, "%.9f %.9f %ld\n", commands[i].seconds[rounds / 2], commands[i].seconds[0],
                commands[i].peak_kib);
    }
    return 0;
}
