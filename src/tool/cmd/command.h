/* command.h: what every pcshim command shares: its place in the table, and its options. */
#pragma once

#include <getopt.h>

#include "tool/base/message.h"
#include "tool/metrics/request.h"

enum { EXIT_BAD_CALL = 2 };

struct command {
    const char *name;
    const char *summary;               /* one line for pcshim --help */
    int (*run)(int argc, char **argv); /* argv[0] is the command's name */
};

DECLARE_TABLE(const struct command, pcshim_commands);
#define COMMAND(name) static const struct command name TABLE_ENTRY(pcshim_commands)

/* Every command's getopt_long table holds these, and its short options start with ":h". The command
 * hands any option that it does not know to command_common_option. */
enum { OPTION_VERSION = 255 };
#define COMMON_OPTIONS                               \
    {"help", no_argument, NULL, 'h'},                \
    {                                                \
        "version", no_argument, NULL, OPTION_VERSION \
    }

/* pcrun, report and compare take these, and M: among their short options. */
enum { OPTION_METRIC = 253, OPTION_TABLES };
// clang-format off
#define METRIC_OPTIONS                                  \
    {"metrics", required_argument, NULL, 'M'},          \
    {"metric", required_argument, NULL, OPTION_METRIC}, \
    {"tables", required_argument, NULL, OPTION_TABLES}
// clang-format on

/* False if it is none of them. */
bool metric_options_take(struct metric_options *options, int option, const char *value);

/* The value of --sysfs if there was one, else that of PCSHIM_SYSFS, else /sys. */
const char *sysfs_to_use(const char *option);

/* Reads the value of --top: a number, or "all". False after a complaint. */
bool top_parse(const char *text, size_t *top);

/* For a repeated option: list, which may be NULL, then a comma and more. It is never freed. */
const char *list_joined(const char *list, const char *more);

/* Prints the help, the version or what is wrong with the call. Returns 0 or EXIT_BAD_CALL. */
int command_common_option(int option, char **argv, const char *help);
