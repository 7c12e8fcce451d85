/* exec.c: the nine exec calls. libc's do not call each other through the symbols that we hide. */
#include <stdarg.h>
#include <unistd.h>

#include "shim/core/exec.h"
#include "shim/core/next.h"
#include "sys/syscall.h"

/* It came with glibc 2.34. */
EXPORT int execveat(int folder, const char *path, char *const argv[], char *const environment[],
                    int flags);

static int run_by_path(const struct exec_call *call, char *const *environment)
{
    return NEXT(execve)(call->path, call->argv, environment);
}

static int run_by_search(const struct exec_call *call, char *const *environment)
{
    return NEXT(execvpe)(call->path, call->argv, environment);
}

static int run_by_descriptor(const struct exec_call *call, char *const *environment)
{
    return NEXT(fexecve)(call->fd, call->argv, environment);
}

static int run_in_folder(const struct exec_call *call, char *const *environment)
{
    return (int)libc_result(
        sys_call(SYS_execveat, call->fd, call->path, call->argv, environment, call->flags));
}

static int exec_path(const char *path, char *const argv[], char *const environment[])
{
    struct exec_call call = {.run = run_by_path, .path = path, .argv = argv};
    return exec_finds_nothing(path) ? run_by_path(&call, environment)
                                    : exec_with_flush(&call, environment);
}

static int exec_search(const char *file, char *const argv[], char *const environment[])
{
    return exec_with_flush(&(struct exec_call){.run = run_by_search, .path = file, .argv = argv},
                           environment);
}

EXPORT int execve(const char *path, char *const argv[], char *const environment[])
{
    return exec_path(path, argv, environment);
}

EXPORT int execv(const char *path, char *const argv[])
{
    return exec_path(path, argv, environ);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const environment[])
{
    return exec_search(file, argv, environment);
}

EXPORT int execvp(const char *file, char *const argv[])
{
    return exec_search(file, argv, environ);
}

EXPORT int fexecve(int fd, char *const argv[], char *const environment[])
{
    return exec_with_flush(&(struct exec_call){.run = run_by_descriptor, .fd = fd, .argv = argv},
                           environment);
}

int execveat(int folder, const char *path, char *const argv[], char *const environment[], int flags)
{
    struct exec_call call = {
        .run = run_in_folder, .fd = folder, .path = path, .argv = argv, .flags = flags};
    return exec_with_flush(&call, environment);
}

enum list_kind { LIST_PATH, LIST_SEARCH, LIST_WITH_ENVIRONMENT };

static int exec_list(enum list_kind kind, const char *path, const char *first, va_list rest)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    if (kind == LIST_SEARCH)
        return exec_search(path, argv, environ);
    return exec_path(path, argv, kind == LIST_PATH ? environ : va_arg(rest, char **));
}

#define LIST_HOOK(name, kind)                                 \
    EXPORT int name(const char *path, const char *first, ...) \
    {                                                         \
        va_list rest;                                         \
        va_start(rest, first);                                \
        int result = exec_list(kind, path, first, rest);      \
        va_end(rest);                                         \
        return result;                                        \
    }

LIST_HOOK(execl, LIST_PATH)
LIST_HOOK(execlp, LIST_SEARCH)
LIST_HOOK(execle, LIST_WITH_ENVIRONMENT)
