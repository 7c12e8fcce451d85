/* jit_files.h: the files that a process's JIT writes. Its map is kept beside the samples, since
 * /tmp is cleaned, is private to a host or a container, and has one name for each reused id. */
#pragma once

#include <sys/types.h>

#include "tool/profile/jit_map.h"

/* All zeros until the process has generated code. */
struct jit_files {
    struct jit_owner owner;
    int own_tmp; /* a descriptor, if its /tmp is not this process's; or 0 */
};

/* pcrun has asked the runtimes for these files, and so removes them. */
void jit_files_are_ours(void);

/* As early as can be, since Node writes a log into its folder as it starts. */
void jit_files_note_folder(pid_t pid);

/* When the process has mapped memory for generated code. */
void jit_files_expect(struct jit_files *files, pid_t pid, uint64_t born_unix_ns);

void jit_files_keep(const struct jit_files *files, const char *samples_path, uint64_t started_ns);

/* Does nothing while the process lives. */
void jit_files_tidy(const struct jit_files *files, pid_t pid);

void jit_files_close(struct jit_files *files);
