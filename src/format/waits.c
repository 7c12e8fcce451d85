#include "format/waits.h"

#include <string.h>

#include "sys/text.h"

static const char names[WAIT_KIND_COUNT][12] = {
#define X(identifier, name, ...) name,
    WAIT_KINDS(X)
#undef X
};

const char *wait_kind_name(enum wait_kind kind)
{
    return names[kind];
}

enum wait_kind wait_kind_named(const char *name)
{
    enum wait_kind kind = 0;
    while (kind < WAIT_OTHER && !word_is(name, strlen(name), names[kind]))
        kind++;
    return kind;
}
