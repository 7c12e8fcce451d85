/* main.c: picks the command. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tool/base/json.h"
#include "tool/cmd/command.h"

static void print_help(FILE *out)
{
    fputs("usage: pcshim COMMAND [OPTION...]\n\n"
          "Per-thread performance counters for Linux programs, with no rebuild and no root.\n\n",
          out);
    FOR_EACH_IN_TABLE(command, pcshim_commands)
        fprintf(out, "  %-9s%s\n", command->name, command->summary);
    fputs("\n'pcshim COMMAND --help' tells more. pcrun is short for 'pcshim run'.\n", out);
}

static int dispatch(int argc, char **argv)
{
    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0 ||
        strcmp(argv[0], "help") == 0) {
        print_help(stdout);
        return 0;
    }
    if (strcmp(argv[0], "--version") == 0)
        return command_common_option(OPTION_VERSION, argv, NULL);
    FOR_EACH_IN_TABLE(command, pcshim_commands)
        if (strcmp(argv[0], command->name) == 0)
            return command->run(argc, argv);
    complain("unknown command '%s'; 'pcshim --help' lists them", argv[0]);
    return EXIT_BAD_CALL;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_BAD_CALL;
    }
    json_start();
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write the output: %s", strerror(errno));
        return status ? status : EXIT_FAILURE;
    }
    return status;
}
