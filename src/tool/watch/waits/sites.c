#include "tool/watch/waits/sites.h"

#include "events/scan.h"
#include "tool/profile/live/python.h"
#include "tool/profile/symbols.h"

static const char wrapping_files[] =
    "libc.so*,libc-*,libpthread*,librt*,ld-*,libc.musl*,libpcshim*,libstdc++*,libc++*,libstd-*,"
    "libgfortran*,libgomp*,libomp*,libiomp*,libjvm.so,libjli.so,libjava.so,libnio.so,libnet.so,"
    "libuv.so*,libevent*,[vdso],*.cpython-*," PYTHON_FILES;

/* For what is linked in or inlined: the C library's, and each language's own. */
static const char wrapping_functions[] =
    "__*,_IO_*,_start,clone,clone3,start_thread,syscall,pthread_*,sem_*,cnd_*,mtx_*,thrd_*,futex_*,"
    "lll_*,*nanosleep,sleep,usleep,pause,read,write,pread*,pwrite*,readv,writev,fsync,fdatasync,"
    "fread,fwrite,fgets,fputs,fflush,printf,fprintf,getline,getdelim,recv,recvfrom,recvmsg,send,"
    "sendto,sendmsg,accept,accept4,poll,ppoll,select,epoll_wait,epoll_pwait,wait4,waitpid,flock,"
    "uv_*,std::*,core::*,alloc::*,<std::*,<&std::*,<core::*,<alloc::*,<* as std::*,parking_lot*,"
    "<parking_lot*,lock_api*,runtime.*,runtime/*,syscall.*,internal/*,os.*,java.*,jdk.*,sun.*,"
    "PGSemaphoreLock,LWLockAcquire*";

/* The outermost that matches decides. */
static const struct {
    const char *functions;
    enum wait_kind kind;
    const char *object;
} futex_users[] = {
    {"*pthread_mutex_*lock*,*pthread_rwlock_*,*lll_lock_wait*,mtx_*lock", WAIT_LOCK, NULL},
    {"*pthread_cond_*,cnd_*wait,*sem_*wait*,*pthread_barrier_wait", WAIT_CONDITION, NULL},
    {"*pthread_*join*,thrd_join,java.lang.Thread.join,Thread.join", WAIT_JOIN, NULL},
    {"*Mutex*::lock_contended,*RwLock*_contended,*parking_lot*::lock_*slow", WAIT_LOCK, NULL},
    {"*Condvar*::wait*,std::*::park*,<std::*::park*,*std::sync::mp*", WAIT_CONDITION, NULL},
    {"ObjectMonitor::enter*,ObjectMonitor::Enter*,ObjectMonitor::?eenter*", WAIT_LOCK,
     "(Java monitor)"},
    {"java.util.concurrent.locks.*Lock.lock*,java.util.concurrent.locks.StampedLock.*Lock",
     WAIT_LOCK, "(Java lock)"},
    {"LWLockAcquire*", WAIT_LOCK, "(PostgreSQL's LWLock)"},
    {"JVM_Sleep*", WAIT_SLEEP, ""},
};

bool file_is_own_code(const char *name)
{
    return !list_has_match(wrapping_files, name);
}

/* Fortran's module procedures begin as the C library's private names do. */
static bool is_a_wrapper(const struct frame *frame, const char *name)
{
    if (frame->kind == FRAME_MISSING || *name == '[' || !file_is_own_code(frame->module))
        return true;
    bool is_script = frame->kind == FRAME_JIT && *frame->module;
    return !is_script && !strstr(name, "_MOD_") && list_has_match(wrapping_functions, name);
}

static void note_futex_user(struct stack_facts *facts, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(futex_users); i++) {
        if (list_has_match(futex_users[i].functions, name)) {
            facts->kind = futex_users[i].kind;
            facts->object = futex_users[i].object;
        }
    }
}

struct known_frame {
    UT_hash_handle hh;
    char *name;
    bool is_a_wrapper;
};

static const struct known_frame *know(const struct frame *frame)
{
    static struct known_frame *table;
    struct known_frame *known = HASH_GET(table, &frame, sizeof frame);
    if (!known->name) {
        known->name = frame->kind == FRAME_NATIVE ? symbol_shortened(frame->name)
                                                  : must_format("%s", frame->name);
        known->is_a_wrapper = is_a_wrapper(frame, known->name);
    }
    return known;
}

const struct stack_facts *stack_facts_of(const struct node *node)
{
    static struct known_stack {
        UT_hash_handle hh;
        struct stack_facts facts;
    } * table;
    struct stack_facts *facts = &HASH_GET(table, &node, sizeof node)->facts;
    if (facts->site)
        return facts;
    *facts = (struct stack_facts){"", "", WAIT_FUTEX, NULL};
    for (; node->frame; node = node->parent) {
        if (node->frame->kind == FRAME_PUT_OFF)
            continue;
        const struct known_frame *frame = know(node->frame);
        if (frame->is_a_wrapper && !*facts->site)
            note_futex_user(facts, frame->name);
        else if (!*facts->site)
            facts->site = frame->name;
        if (!frame->is_a_wrapper || node->frame->kind == FRAME_MISSING)
            facts->routine = frame->is_a_wrapper ? "" : frame->name;
    }
    return facts;
}
