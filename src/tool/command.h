/* command.h: what every pcshim command shares: its place in the table, messages and memory. */
#pragma once

#include <getopt.h>
#include <stdio.h>

#include "sys/base.h"

enum { EXIT_BAD_CALL = 2 };

struct command {
    const char *name;
    const char *summary;               /* one line for pcshim --help */
    int (*run)(int argc, char **argv); /* argv[0] is the command's name */
};

DECLARE_TABLE(const struct command, pcshim_commands);
#define COMMAND(name) static const struct command name TABLE_ENTRY(pcshim_commands)

/* Every command's getopt_long table holds these, and hands what it does not know to
 * command_common_option. Its short options start with ":h". */
enum { OPTION_VERSION = 255 };
#define COMMON_OPTIONS                               \
    {"help", no_argument, NULL, 'h'},                \
    {                                                \
        "version", no_argument, NULL, OPTION_VERSION \
    }

/* Prints the help, the version or what is wrong with the call. Returns 0 or EXIT_BAD_CALL. */
int command_common_option(int option, char **argv, const char *help);

/* What messages start with: "pcshim", or "pcrun". */
extern const char *command_prefix;

/* One line on stderr. Control characters in the arguments are escaped. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These end the program with a message when memory runs out. A count of 0 gives room for one. */
void *must_alloc(size_t count, size_t size); /* zeroed */
void *must_resize(void *block, size_t count, size_t size);
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
