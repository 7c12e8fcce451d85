#include "shim/core/handover.h"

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

bool handover_take(struct handover *handover)
{
    *handover = (struct handover){0};
    const char *value = env_get(VARIABLE);
    if (!value)
        return false;
    /* Stepping over it leaves the array whole, and some runtimes find the auxiliary vector by
     * walking to the array's end. */
    if (after_prefix(environ[0], VARIABLE "="))
        environ++;
    handover->sealed = after_prefix(value, SEALED) != NULL;

    uint64_t pid, *figures[] = {FIGURES};
    if (handover->sealed || !scan_unsigned(&value, 16, &pid) || pid != (uint64_t)sys_getpid())
        return handover->sealed;
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (*value++ != ',' || !scan_unsigned(&value, 16, figures[i])) {
            *handover = (struct handover){0};
            return false;
        }
    }
    return true;
}
