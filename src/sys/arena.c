#include "sys/arena.h"

#include <string.h>

#include "sys/syscall.h"

enum {
    SMALLEST_BLOCK = 16,
    LARGEST_BLOCK = SMALLEST_BLOCK << (ARENA_CLASSES - 1),
    CHUNK_SIZE = 256 * 1024,
};

static unsigned class_of(size_t size)
{
    unsigned size_class = 0;
    while ((size_t)SMALLEST_BLOCK << size_class < size)
        size_class++;
    return size_class;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > LARGEST_BLOCK)
        return sys_map_pages(size);
    unsigned size_class = class_of(size);
    void *block = arena->free_blocks[size_class];
    if (block) {
        arena->free_blocks[size_class] = *(void **)block;
        return memset(block, 0, size);
    }
    size_t rounded = (size_t)SMALLEST_BLOCK << size_class;
    if ((size_t)(arena->end - arena->next) < rounded) {
        char *chunk = sys_map_pages(CHUNK_SIZE);
        if (!chunk)
            return NULL;
        arena->next = chunk;
        arena->end = chunk + CHUNK_SIZE;
    }
    block = arena->next;
    arena->next += rounded;
    return block;
}

void arena_free(struct arena *arena, void *block, size_t size)
{
    if (!block)
        return;
    if (size > LARGEST_BLOCK) {
        sys_call(SYS_munmap, block, size);
        return;
    }
    unsigned size_class = class_of(size);
    *(void **)block = arena->free_blocks[size_class];
    arena->free_blocks[size_class] = block;
}

char *arena_copy_string(struct arena *arena, const char *string)
{
    size_t size = strlen(string) + 1;
    char *copy = arena_alloc(arena, size);
    return copy ? memcpy(copy, string, size) : NULL;
}
