#include "tool/view/page/warnings.h"

#include <stdlib.h>
#include <string.h>

#include "sys/text.h"
#include "tool/base/message.h"

/* A progress bar, which starts by returning to the left edge, stays the terminal's. */
static ssize_t keep(void *context, const char *bytes, size_t length)
{
    const struct warnings *warnings = context;
    fwrite(bytes, 1, length, length && *bytes == '\r' ? warnings->terminal : warnings->kept);
    return (ssize_t)length;
}

void warnings_start(struct warnings *warnings)
{
    warnings->terminal = stderr;
    warnings->kept = must_open_string(&warnings->text);
    FILE *stand_in = fopencookie(warnings, "w", (cookie_io_functions_t){.write = keep});
    if (stand_in) {
        setvbuf(stand_in, NULL, _IONBF, 0);
        stderr = stand_in;
    }
}

static bool is_listed(const json_t *list, const char *text)
{
    for (size_t index = 0; index < json_array_size(list); index++)
        if (strcmp(json_string_value(json_array_get(list, index)), text) == 0)
            return true;
    return false;
}

json_t *warnings_finish(struct warnings *warnings)
{
    if (stderr != warnings->terminal)
        fclose(stderr);
    stderr = warnings->terminal;
    fclose(warnings->kept);
    json_t *list = json_array();
    char *prefix = must_format("%s: ", command_prefix);
    for (char *rest = warnings->text, *line; (line = strsep(&rest, "\n"));) {
        const char *text = after_prefix(line, prefix);
        if (text && !is_listed(list, text))
            json_array_append_new(list, json_text(text));
    }
    free(prefix);
    free(warnings->text);
    return list;
}
