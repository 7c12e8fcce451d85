/* arena.h: memory that never comes from the host's allocator. The caller does any locking. */
#pragma once

#include "sys/base.h"

enum { ARENA_CLASSES = 12 };

/* All zeros is an empty arena. next and end may be set to zeroed, aligned memory to use first. */
struct arena {
    char *next, *end;
    void *free_blocks[ARENA_CLASSES];
};

/* Zeroed and 16-byte aligned, or NULL. Large blocks cost memory only where they are touched. */
void *arena_alloc(struct arena *arena, size_t size);

/* size is the one that the block was allocated with. block may be NULL. */
void arena_free(struct arena *arena, void *block, size_t size);

char *arena_copy_string(struct arena *arena, const char *string);
