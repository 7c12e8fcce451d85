/* file.h: small files and folders through raw system calls. Failures are -errno. */
#pragma once

#include "sys/base.h"

/* Reads at most size - 1 bytes, drops one final newline, adds a NUL and returns the length. */
long file_read(const char *path, char *buffer, size_t size);

/* Reads a file that holds one decimal number, which may be negative. */
int file_read_integer(const char *path, long *value);

bool file_exists(const char *path);

/* Writes everything, and leaves the process no SIGPIPE or SIGXFSZ. */
int file_write_all(int fd, const void *data, size_t size);

/* Makes the missing folders above a file. path is changed meanwhile, then restored. */
int file_make_parents(char *path);

/* Calls visit with each name but . and .., until it returns false. */
int folder_visit(const char *path, bool (*visit)(const char *name, void *context), void *context);
