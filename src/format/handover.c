#include "format/handover.h"

#include <unistd.h>

#include "sys/env.h"
#include "sys/syscall.h"

#define VARIABLE "PCSHIM_HANDOVER"
#define SEALED "sealed"

#define PROCESS_TOTAL(total) &handover->process.total,
#define THREAD_TOTAL(total) &handover->thread.total,
#define FIGURES USAGE_TOTALS(PROCESS_TOTAL) USAGE_TOTALS(THREAD_TOTAL)

void handover_write(struct text *entry, const struct handover *handover)
{
    const uint64_t *figures[] = {FIGURES};
    text_put(entry, VARIABLE "=");
    if (handover->sealed) {
        text_put(entry, SEALED);
        return;
    }
    text_format(entry, "%x", (unsigned)sys_getpid());
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        text_format(entry, ",%lx", *figures[i]);
}

bool handover_find(struct handover *handover, char *const *environment, pid_t pid)
{
    *handover = (struct handover){0};
    const char *value = env_find(environment, VARIABLE);
    if (!value)
        return false;
    handover->sealed = after_prefix(value, SEALED) != NULL;
    if (handover->sealed)
        return true;
    uint64_t owner, *figures[] = {FIGURES};
    if (!scan_unsigned(&value, 16, &owner) || owner != (uint64_t)pid)
        return false;
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (!scan_char(&value, ',') || !scan_unsigned(&value, 16, figures[i])) {
            *handover = (struct handover){0};
            return false;
        }
    }
    return true;
}

bool handover_take(struct handover *handover)
{
    /* If the entry says "sealed", even getpid may kill the process. */
    const char *value = env_get(VARIABLE);
    pid_t pid = value && !after_prefix(value, SEALED) ? sys_getpid() : 0;
    bool is_found = handover_find(handover, environ, pid);
    /* Stepping over it leaves the array whole, and some runtimes find the auxiliary vector by
     * walking to the array's end. */
    if (value && after_prefix(environ[0], VARIABLE "="))
        environ++;
    return is_found;
}
