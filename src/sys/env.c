#include "sys/env.h"

#include <unistd.h>

#include "sys/text.h"

const char *env_find(char *const *entries, const char *name)
{
    for (; entries && *entries; entries++) {
        const char *rest = after_prefix(*entries, name);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}

const char *env_get(const char *name)
{
    const char *value = env_find(environ, name);
    return value && *value ? value : NULL;
}

bool env_preloads(char *const *environment, const char *word)
{
    const char *preloads = env_find(environment, "LD_PRELOAD");
    return preloads && after_label(preloads, word);
}
