#include "shim/core/title.h"

#include <string.h>

#include "shim/core/shim.h"

static const char *arguments; /* or NULL */
static size_t size;           /* with the last one's NUL, and as far as a title can show them */
static char original[COMMAND_MAX];

void title_start(char *const *argv)
{
    arguments = argv[0];
    if (!arguments)
        return;
    for (char *const *word = argv; *word && *word == argv[0] + size && size < sizeof original;
         word++)
        size += strlen(*word) + 1;
    size = MIN_OF(size, sizeof original);
    memcpy(original, arguments, size);
}

/* As in /proc/PID/cmdline, a title that has overrun the arguments goes on to its NUL. The stack
 * ends with a NUL, so the search stays within it. */
void title_refresh(void)
{
    *shim.process.title = '\0';
    if (!size || memcmp(arguments, original, size) == 0)
        return;
    size_t length = size;
    while (length < COMMAND_MAX && arguments[length - 1])
        length++;
    identity_set_title(&shim.process, arguments, length);
}
