#include "tool/command.h"

#include <stdlib.h>
#include <string.h>

#include "sys/text.h"

const char *command_prefix = "pcshim";

static void *or_die(void *block)
{
    if (!block) {
        fprintf(stderr, "%s: out of memory\n", command_prefix);
        exit(EXIT_FAILURE);
    }
    return block;
}

void *must_alloc(size_t count, size_t size)
{
    return or_die(calloc(MAX_OF(count, 1), MAX_OF(size, 1)));
}

void *must_resize(void *block, size_t count, size_t size)
{
    size_t bytes;
    return or_die(__builtin_mul_overflow(MAX_OF(count, 1), size, &bytes)
                      ? NULL
                      : realloc(block, MAX_OF(bytes, 1)));
}

static char *must_vformat(const char *format, va_list arguments)
{
    char *string;
    return or_die(vasprintf(&string, format, arguments) < 0 ? NULL : string);
}

char *must_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = must_vformat(format, arguments);
    va_end(arguments);
    return string;
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = must_vformat(format, arguments);
    va_end(arguments);
    size_t size = 4 * strlen(message) + 1;
    struct text line = text_over(must_alloc(size, 1), size);
    text_put_printable(&line, message);
    fprintf(stderr, "%s: %s\n", command_prefix, line.data);
    free(line.data);
    free(message);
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
