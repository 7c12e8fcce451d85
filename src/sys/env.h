/* env.h: the environment without getenv, which hosts such as bash replace. */
#pragma once

#include "sys/base.h"

/* The value of name in a NULL-terminated list of NAME=VALUE entries, or NULL. */
const char *env_find(char *const *entries, const char *name);

/* The process's own value of name, or NULL if it is unset or empty. */
const char *env_get(const char *name);

/* Whether LD_PRELOAD there names a library with this in its path. */
bool env_preloads(char *const *environment, const char *word);
