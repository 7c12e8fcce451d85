#include "tool/cmd/command.h"

#include <string.h>

#include "sys/env.h"
#include "sys/text.h"

const char *sysfs_to_use(const char *option)
{
    const char *sysfs = option ? option : env_get("PCSHIM_SYSFS");
    return sysfs ? sysfs : "/sys";
}

bool top_parse(const char *text, size_t *top)
{
    *top = SIZE_MAX;
    if (strcmp(text, "all") == 0 || (parse_unsigned(text, top) && *top))
        return true;
    complain("--top takes a number of lines, or 'all'; '%s' is neither", text);
    return false;
}

const char *list_joined(const char *list, const char *more)
{
    int length = list ? (int)strlen(list) : 0;
    while (length > 0 && strchr(", ", list[length - 1]))
        length--;
    return length ? must_format("%.*s,%s", length, list, more) : more;
}

bool metric_options_take(struct metric_options *options, int option, const char *value)
{
    if (option == 'M')
        options->named = list_joined(options->named, value);
    else if (option == OPTION_METRIC)
        names_add(value, &options->formulas);
    else if (option == OPTION_TABLES)
        options->tables = value;
    else
        return false;
    return true;
}

int command_common_option(int option, char **argv, const char *help)
{
    if (option == 'h' || option == OPTION_VERSION) {
        fputs(option == 'h' ? help : "pcshim " PCSHIM_VERSION "\n", stdout);
        return 0;
    }
    const char *word = argv[optind - 1];
    if (option == ':')
        complain("option '%s' needs a value; see --help", word);
    else if (optopt > ' ' && optopt < 0x7f && !after_prefix(word, "--"))
        complain("unknown option '-%c'; see --help", optopt);
    else
        complain("unknown option '%s'; see --help", word);
    return EXIT_BAD_CALL;
}
