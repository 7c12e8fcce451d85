/* tree.c: a thread's table of regions. */
#include <string.h>
#include <sys/auxv.h>

#include "shim/collectors/regions/state.h"
#include "shim/core/output.h"

struct key {
    struct region *parent;
    char name[REGION_NAME_MAX + 1];
};

/* The arrays follow the name, and so are also the padding that region_is_named needs. */
static size_t arrays_offset(size_t name_size)
{
    size_t alignment = sizeof(slot_pair);
    return (sizeof(struct region) + name_size + alignment - 1) / alignment * alignment;
}

static size_t region_size(const struct thread_regions *regions, size_t name_size)
{
    return arrays_offset(name_size) + 3 * regions->pairs * sizeof(slot_pair);
}

static struct region *allocate(const struct thread_regions *regions, const char *name)
{
    size_t name_size = strlen(name) + 1;
    struct region *region = arena_alloc(&shim.arena, region_size(regions, name_size));
    if (!region)
        return NULL;
    region->name_size = name_size;
    memcpy(region->name, name, name_size);
    region->closed = (uint64_t *)((char *)region + arrays_offset(name_size));
    region->opened = region->closed + 2 * regions->pairs;
    region->reported = region->opened + 2 * regions->pairs;
    return region;
}

static void release(const struct thread_regions *regions, struct region *region)
{
    if (region)
        arena_free(&shim.arena, region, region_size(regions, region->name_size));
}

bool tree_plant(struct thread_regions *regions)
{
    regions->root = allocate(regions, "");
    regions->phase_root = allocate(regions, "");
    if (!regions->root || !regions->phase_root)
        return false;
    regions->root->parent = regions->phase_root; /* so that no path finds it in the cache */
    regions->top = regions->open;
    *regions->top = (struct open_region){regions->root, regions->root, 0};
    for (size_t i = 0; i < REGION_CACHE_SIZE; i++)
        regions->cache[i] = regions->root;
    return true;
}

void tree_free(struct thread_regions *regions)
{
    struct region *region = regions->table;
    HASH_CLEAR(hh, regions->table);
    for (struct region *next; region; region = next) {
        next = region->hh.next;
        release(regions, region);
    }
    release(regions, regions->root);
    release(regions, regions->phase_root);
}

int tree_check_name(const char *name)
{
    if (!name || !*name)
        return -EINVAL;
    return memchr(name, '\0', REGION_NAME_MAX + 1) ? 0 : -ENAMETOOLONG;
}

static bool is_read_only_in(struct segments module, const char *name)
{
    uintptr_t offset = (uintptr_t)name - module.base;
    for (size_t i = 0; i < module.count; i++) {
        const Elf64_Phdr *segment = &module.list[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz)
            return !(segment->p_flags & PF_W);
    }
    return false;
}

/* The program and the adapter, unlike other libraries, are never unloaded. */
static bool is_literal(const char *name)
{
    struct segments program = {0, (const Elf64_Phdr *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
    if (!program.count || program.list->p_type != PT_PHDR)
        return false;
    program.base = (uintptr_t)program.list - program.list->p_vaddr;
    return is_read_only_in(program, name) || is_read_only_in(mpi_adapter_segments, name);
}

static struct region *add(struct thread_regions *regions, struct region *parent, const char *name)
{
    output_open(SCOPE_REGION);
    struct region *region = allocate(regions, name);
    if (!region)
        return NULL;
    region->parent = parent;
    region->literal = is_literal(name) ? name : NULL;
    region->only_timed = !regions->has_events;
    region->is_mpi_call = after_prefix(name, "MPI_");
    region->depth = (uint16_t)(parent->depth + 1);
    region->path_size = (uint16_t)(parent->path_size + region->name_size);
    HASH_ADD_KEYPTR(hh, regions->table, &region->parent, sizeof parent + region->name_size, region);
    if (region->hh.tbl)
        return region;
    release(regions, region);
    return NULL;
}

struct region *tree_child(struct thread_regions *regions, struct region *parent, const char *name,
                          bool has_lock)
{
    size_t name_size = strlen(name) + 1;
    struct key key;
    key.parent = parent;
    memcpy(key.name, name, name_size);
    struct region *region;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the key is filled that far
    HASH_FIND(hh, regions->table, &key, sizeof parent + name_size, region);
    if (region || !parent || parent->depth == REGION_DEPTH_MAX ||
        parent->path_size + name_size > REGION_TEXT_MAX ||
        HASH_COUNT(regions->table) == REGIONS_MAX)
        return region;
    if (has_lock)
        return add(regions, parent, name);
    if (!shim_owns_process() || !shim_lock())
        return NULL;
    region = add(regions, parent, name);
    shim_unlock();
    return region;
}

void tree_put_path(struct text *out, const struct region *region)
{
    for (unsigned depth = 1; depth <= region->depth; depth++) {
        const struct region *ancestor = region;
        while (ancestor->depth > depth)
            ancestor = ancestor->parent;
        text_format(out, "%s%s", depth > 1 ? "/" : "", ancestor->name);
    }
}
