/* remote.h: the memory of another process, which goes on running. It needs ptrace's permission. */
#pragma once

#include <sys/types.h>

#include "sys/base.h"

/* Returns how much there was before the first page that cannot be read. */
size_t remote_read(pid_t pid, uint64_t address, void *bytes, size_t size);

/* A number of up to 8 bytes, or 0. */
uint64_t remote_number(pid_t pid, uint64_t address, size_t size);

static inline uint64_t remote_word(pid_t pid, uint64_t address)
{
    return remote_number(pid, address, sizeof address);
}

/* Up to length bytes, or to a NUL. Returns text, which is empty where nothing can be read. */
char *remote_text(pid_t pid, uint64_t address, size_t length, char *text, size_t size);
