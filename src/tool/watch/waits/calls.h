/* calls.h: what a thread is waiting for, by the system call that it sleeps in. */
#pragma once

#include <sys/types.h>

#include "format/waits.h"
#include "sys/base.h"

enum { OBJECT_SIZE = 256 };

struct cause {
    enum wait_kind kind; /* WAIT_CPU if it is running or ready */
    char object[OBJECT_SIZE];
};

struct call {
    long number; /* -1 if it sleeps in none, as in a page fault */
    uint64_t arguments[6], sp, pc;
};

enum call_state { CALL_ASLEEP, CALL_AWAKE, CALL_DENIED, CALL_GONE };

enum call_state call_read(struct call *call, pid_t pid, pid_t tid);

/* A futex is WAIT_FUTEX, unless the call itself shows it to be a lock. */
void call_explain(struct cause *cause, const struct call *call, pid_t pid, pid_t tid);

/* Without the call: by the kernel's function that it sleeps in, or else by its state. */
void cause_guess(struct cause *cause, pid_t pid, pid_t tid);

bool call_is_futex(const struct call *call);

/* The thread whose end it waits for, if it is such a futex; else 0. */
uint64_t call_joined_tid(const struct call *call);
