/* syscall.h: system calls that return -errno. They leave errno alone, are no cancellation points,
 * and bypass whatever the host has interposed. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>

#include "sys/base.h"

/* Newer than the oldest headers that we build against. */
#if defined(__x86_64__) && !defined(SYS_execveat)
#define SYS_execveat 322
#endif
#if defined(__x86_64__) && !defined(SYS_pwritev2)
#define SYS_pwritev2 328
#endif
#if defined(__x86_64__) && !defined(SYS_memfd_create)
#define SYS_memfd_create 319
#endif
#ifndef F_ADD_SEALS
#define F_ADD_SEALS 1033
#define F_GET_SEALS 1034
#define F_SEAL_SHRINK 2
#endif
#ifndef MFD_CLOEXEC
#define MFD_CLOEXEC 1
#define MFD_ALLOW_SEALING 2
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

/* Always inline: after a clone that shares the stack, the child must not return from a function. */
__attribute__((always_inline)) static inline long sys_call6(long number, long a, long b, long c,
                                                            long d, long e, long f)
{
#if defined(__clang_analyzer__)
    /* The analyser cannot see that assembly fills the buffers that it is given. */
    long opaque_syscall(long, void *, void *, void *, void *, void *, void *);
    return opaque_syscall(number, (void *)a, (void *)b, (void *)c, (void *)d, (void *)e, (void *)f);
#elif defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#elif defined(__riscv) && __riscv_xlen == 64
    register long a7 __asm__("a7") = number, a0 __asm__("a0") = a, a1 __asm__("a1") = b;
    register long a2 __asm__("a2") = c, a3 __asm__("a3") = d, a4 __asm__("a4") = e;
    register long a5 __asm__("a5") = f;
    __asm__ volatile("ecall"
                     : "+r"(a0)
                     : "r"(a7), "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5)
                     : "memory");
    return a0;
#else
#error "pcshim supports x86-64, arm64 and riscv64"
#endif
}

/* sys_call(SYS_name, up to six integers or pointers) */
#define sys_call(...) SYS_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    sys_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* For a call that returns an address, where a negative number need not be -errno. */
static inline bool sys_failed(long result)
{
    return result < 0 && result > -4096;
}

static inline int sys_open(const char *path, int flags, mode_t mode)
{
    return (int)sys_call(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, mode);
}

static inline int sys_close(int fd)
{
    return (int)sys_call(SYS_close, fd);
}

static inline long sys_read(int fd, void *buffer, size_t size)
{
    return sys_call(SYS_read, fd, buffer, size);
}

static inline int sys_fstat(int fd, struct stat *status)
{
    return (int)sys_call(SYS_fstat, fd, status);
}

static inline pid_t sys_getpid(void)
{
    return (pid_t)sys_call(SYS_getpid);
}

static inline pid_t sys_gettid(void)
{
    return (pid_t)sys_call(SYS_gettid);
}

/* Fresh zeroed pages, or NULL. */
static inline void *sys_map_pages(size_t size)
{
    long address = sys_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return sys_failed(address) ? NULL : (void *)address;
}

/* The start of a file, for reading and writing; or NULL. Using it takes no page fault. */
static inline void *sys_map_shared(int fd, size_t size)
{
    long address =
        sys_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
    return sys_failed(address) ? NULL : (void *)address;
}

/* 0 if the clock cannot be read. */
static inline uint64_t sys_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    sys_call(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)};
}

static inline void sys_sleep_ns(uint64_t ns)
{
    struct timespec length = timespec_of(ns);
    sys_call(SYS_nanosleep, &length, NULL);
}
