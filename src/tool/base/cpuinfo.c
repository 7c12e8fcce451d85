#include "tool/base/cpuinfo.h"

#include <stdlib.h>
#include <string.h>

#include "sys/file.h"
#include "sys/text.h"
#include "tool/base/message.h"

/* Only the first CPU's part is read, and once: the whole takes milliseconds on a large machine. */
char *cpuinfo_value(const char *key)
{
    static char text[4096];
    if (!*text)
        file_read("/proc/cpuinfo", text, sizeof text);
    for (const char *line = text; *line; line += strspn(line, "\n")) {
        const char *rest = after_prefix(line, key);
        const char *value = rest ? after_prefix(rest + strspn(rest, " \t"), ": ") : NULL;
        if (value)
            return must_format("%.*s", (int)strcspn(value, "\n"), value);
        line += strcspn(line, "\n");
    }
    return NULL;
}

char *cpuinfo_model(void)
{
    static const char *const keys[][2] = {
        {"model name", ""},
        {"uarch", ""},
        {"cpu family", "family "},
        {"model", "model "},
        {"CPU implementer", "implementer "},
        {"CPU part", "part "},
        {"mvendorid", "vendor "},
        {"marchid", "architecture "},
    };
    char *model = NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char *value = cpuinfo_value(keys[i][0]);
        if (value)
            must_append(&model, ", ", "%s%s", keys[i][1], value);
        free(value);
    }
    return model;
}
