/* notice.h: what a shim tells pcrun's watcher, through a socket. */
#pragma once

#include "format/identity.h"
#include "format/span.h"

enum notice_kind {
    NOTICE_PROCESS, /* it has begun, or has paused or resumed */
    NOTICE_THREAD,  /* its struct counters follows; the descriptors are its share's and theirs */
    NOTICE_SPAN,    /* a thread's last span before a row; the cells follow */
};

/* SCM_MAX_FD in the kernel. */
enum { NOTICE_DESCRIPTORS_MAX = 253 };

/* Each is complete, so losing one spoils no other. Ids are those of the sender's pid namespace. */
struct notice {
    uint32_t kind;
    uint32_t is_paused;
    uint64_t kernel_ns, unix_ns; /* when it was sent: on the samples' clock, and on the shim's */
    struct process_identity process;
    struct thread_identity thread;
    struct timespan span; /* of a NOTICE_THREAD, only the notes */
};
