// Preloaded into pcshim, it prints the long options that a command really takes, and ends it.
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

int getopt_long(int argc, char *const *argv, const char *letters, const struct option *options,
                int *index)
{
    (void)argc, (void)argv, (void)letters, (void)index;
    for (; options->name; options++)
        printf("--%s\n", options->name);
    exit(0);
}
