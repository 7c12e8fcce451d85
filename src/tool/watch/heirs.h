/* heirs.h: gives threads that are running already events which all that they start will inherit. */
#pragma once

#include "tool/watch/proc.h"

struct bequest {
    struct ids (*list_threads)(void *context);
    void (*open)(void *context, pid_t tid);
    void (*close_all)(void *context);
    void *context;
};

void heirs_provide_for(struct bequest bequest);
