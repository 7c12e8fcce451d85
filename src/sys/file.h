/* file.h: small files and folders through raw system calls. Failures are -errno. */
#pragma once

#include "sys/base.h"

/* Reads at most size - 1 bytes, drops one final newline, adds a NUL and returns the length. */
long file_read(const char *path, char *buffer, size_t size);

/* Reads a file that holds one decimal number, which may be negative. */
int file_read_integer(const char *path, long *value);

bool file_exists(const char *path);

/* The running kernel's boot id, or "". */
void boot_id_read(char id[40]);

/* Writes everything, and leaves the process no SIGPIPE or SIGXFSZ. A descriptor that does not block
 * gives -EAGAIN if its reader has stalled. */
int file_write_all(int fd, const void *data, size_t size);

/* The same through a step that works like write, and returns -EINTR to be called again. */
typedef long write_step(int fd, const void *data, size_t size);
int file_write_in_steps(int fd, const void *data, size_t size, write_step *step);

/* Gives an empty file this size, and the blocks for it. It too leaves no SIGXFSZ. */
int file_reserve(int fd, size_t size);

/* Calls visit with each name but . and .., until it returns false. */
int folder_visit(const char *path, bool (*visit)(const char *name, void *context), void *context);
