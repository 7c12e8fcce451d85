/* jit_map.h: the /tmp/perf-PID.map in which a JIT names its code, and the copy that a run keeps. */
#pragma once

#include "tool/profile/symbols.h"

/* The process whose map is wanted. */
struct jit_owner {
    uint32_t pid, uid;
    uint64_t started_unix_ns;
};

/* tmp is a descriptor of the process's /tmp, or AT_FDCWD for this one's. Returns -1 also if
 * the map is older than the process, or another user's. */
int jit_map_open(int tmp, const struct jit_owner *owner);
void jit_map_remove(int tmp, const struct jit_owner *owner);

/* Where the copy for a sample file lies. Free it. */
char *jit_map_kept_path(const char *samples_path);

/* The copy is for the recording that started then, since ids are reused. Failures are -errno. */
int jit_map_keep(int fd, const char *kept_path, uint64_t started_ns);
int jit_map_open_kept(const char *kept_path, uint64_t started_ns);

/* All zeros is empty. */
struct jit_map {
    /* The same entries twice. Where they overlap, the newest wins in one, the oldest in the other.
     */
    struct symbols newest, oldest;
};

/* Closes fd. */
void jit_map_read(struct jit_map *map, int fd);

/* The name that was given to the address last, or NULL; and whether it had another at first. */
const char *jit_map_find(const struct jit_map *map, uint64_t address, bool *was_reused);
void jit_map_free(struct jit_map *map);
