/* waits.h: the kinds in the wait column. */
#pragma once

/* X(identifier, name, title, meaning) */
#define WAIT_KINDS(X)                                                               \
    X(CPU, "cpu", "queued", "Ready to run, and waiting for a CPU")                  \
    X(LOCK, "lock", "lock", "A mutex, a monitor, the GIL or a file lock")           \
    X(FILE, "file", "file", "Storage")                                              \
    X(PIPE, "pipe", "pipe", "An empty or a full pipe")                              \
    X(SOCKET, "socket", "socket", "A peer, or a new connection")                    \
    X(CONDITION, "condition", "condition", "A condition, a semaphore or a barrier") \
    X(POLL, "poll", "poll", "Any of several descriptors, or an event")              \
    X(SLEEP, "sleep", "sleep", "A time to pass, or a signal")                       \
    X(JOIN, "join", "join", "A thread's end")                                       \
    X(CHILD, "child", "child", "A child process")                                   \
    X(FUTEX, "futex", "futex", "A futex that cannot be told further")               \
    X(OTHER, "other", "other", "Anything else, and sleeps that no sample fell into")

enum wait_kind {
#define X(identifier, ...) WAIT_##identifier,
    WAIT_KINDS(X)
#undef X
        WAIT_KIND_COUNT
};

/* Objects that findings tell apart. */
#define OBJECT_GIL "GIL"
#define OBJECT_EMPTY "(empty)"
#define OBJECT_FULL "(full)"
#define OBJECT_LISTENING "(listening)"

const char *wait_kind_name(enum wait_kind kind);

/* WAIT_OTHER for one that this version does not know. */
enum wait_kind wait_kind_named(const char *name);
