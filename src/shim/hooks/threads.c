/* threads.c: the calls that start, name and end a thread. */
#include <errno.h>

#include "shim/core/next.h"
#include "shim/core/threads.h"

/* <threads.h> came with glibc 2.28. Its thrd_t is a pthread_t. */
EXPORT int thrd_create(pthread_t *handle, int (*routine)(void *), void *argument);
EXPORT _Noreturn void thrd_exit(int result);
enum { THRD_SUCCESS = 0, THRD_ERROR = 2 };

static void *run_posix_thread(void *record)
{
    struct thread *thread = record;
    thread_began(thread);
    void *result = ((void *(*)(void *))thread->routine)(thread->argument);
    thread_will_end(END_RETURN);
    return result;
}

static int run_c11_thread(void *record)
{
    struct thread *thread = record;
    thread_began(thread);
    int result = ((int (*)(void *))thread->routine)(thread->argument);
    thread_will_end(END_RETURN);
    return result;
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    next_resolve_all();
    struct thread *thread = thread_prepare((void *)routine, argument);
    if (!thread)
        return NEXT(pthread_create)(handle, attributes, routine, argument);
    int error = NEXT(pthread_create)(handle, attributes, run_posix_thread, thread);
    thread_created(thread, error ? NULL : handle);
    return error;
}

int thrd_create(pthread_t *handle, int (*routine)(void *), void *argument)
{
    next_resolve_all();
    if (!NEXT(thrd_create))
        return THRD_ERROR;
    struct thread *thread = thread_prepare((void *)routine, argument);
    if (!thread)
        return NEXT(thrd_create)(handle, routine, argument);
    int result = NEXT(thrd_create)(handle, run_c11_thread, thread);
    thread_created(thread, result == THRD_SUCCESS ? handle : NULL);
    return result;
}

EXPORT void pthread_exit(void *result)
{
    thread_will_end(END_PTHREAD_EXIT);
    NEXT(pthread_exit)(result);
    __builtin_unreachable();
}

void thrd_exit(int result)
{
    thread_will_end(END_PTHREAD_EXIT);
    NEXT(thrd_exit)(result);
    __builtin_unreachable();
}

EXPORT int pthread_setname_np(pthread_t handle, const char *name)
{
    int error = NEXT(pthread_setname_np)(handle, name);
    if (!error)
        thread_renamed(&handle, name);
    return error;
}
