#include "shim/core/handover.h"

#include <unistd.h>

#include "sys/env.h"
#include "sys/syscall.h"

#define VARIABLE "PCSHIM_HANDOVER"
#define SEALED "sealed"

#define FIGURES(usage)                                                                             \
    &(usage).cpu_ns, &(usage).user_ns, &(usage).voluntary_switches, &(usage).involuntary_switches, \
        &(usage).minor_faults, &(usage).major_faults, &(usage).runqueue_ns

void handover_write(struct text *entry, const struct handover *handover)
{
    const uint64_t *figures[] = {FIGURES(handover->process), FIGURES(handover->thread)};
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

    struct handover read = {0};
    uint64_t pid, *figures[] = {FIGURES(read.process), FIGURES(read.thread)};
    if (handover->sealed || !scan_unsigned(&value, 16, &pid) || pid != (uint64_t)sys_getpid())
        return handover->sealed;
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (*value++ != ',' || !scan_unsigned(&value, 16, figures[i]))
            return false;
    *handover = read;
    return true;
}
