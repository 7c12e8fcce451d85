#include "shim/core/entry.h"

#include <link.h>
#include <string.h>

#include "shim/core/next.h"
#include "shim/core/shim.h"
#include "sys/elf_symbol.h"

struct module {
    uintptr_t address, base;
    const char *path;
};

/* The start of glibc 2.35's struct dl_find_object, with room for the rest. */
struct found_object {
    uint64_t flags;
    void *start, *end;
    struct link_map *map;
    uint64_t rest[12];
};

static int note_if_inside(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct module *module = context;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            module->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            module->base = info->dlpi_addr;
            module->path = info->dlpi_name;
            return 1;
        }
    }
    return 0;
}

/* Not dladdr: it waits for any dlopen, whose constructors may be waiting for this thread. */
struct entry_place entry_describe(char entry[ENTRY_SIZE], void *routine)
{
    struct module module = {.address = (uintptr_t)routine, .path = "(anonymous)"};
    int (*find_object)(void *, struct found_object *) = next_symbol(NEXT__dl_find_object);
    struct found_object found;
    if (find_object && find_object(routine, &found) == 0) {
        module.base = found.map->l_addr;
        module.path = found.map->l_name;
    } else {
        dl_iterate_phdr(note_if_inside, &module);
    }
    text_print(entry, ENTRY_SIZE, "%.*s+0x%lx", ENTRY_SIZE - 20,
               *module.path ? base_name(module.path) : shim.process.program,
               module.address - module.base);
    return (struct entry_place){module.path, module.address - module.base};
}

struct known_entry {
    struct known_entry *next;
    char entry[ENTRY_SIZE], routine[ROUTINE_SIZE];
    struct entry_place unread; /* its path is NULL once the file has been read */
};

struct known_entry *entry_remember(const char *entry, struct entry_place place)
{
    enum { MOST_KNOWN = 256 };
    static struct known_entry *list;
    int count = 0;
    for (struct known_entry *known = list; known; known = known->next, count++)
        if (strcmp(known->entry, entry) == 0)
            return known;
    struct known_entry *known = count < MOST_KNOWN ? arena_alloc(&shim.arena, sizeof *known) : NULL;
    if (!known)
        return NULL;
    memcpy(known->entry, entry, strlen(entry));
    known->unread.path =
        *place.path ? arena_copy_string(&shim.arena, place.path) : "/proc/thread-self/exe";
    known->unread.offset = place.offset;
    known->next = list;
    __atomic_store_n(&list, known, __ATOMIC_RELEASE); /* a fork may come at any moment */
    return known;
}

LARGE_STATIC char symbol_scratch[ELF_SYMBOL_SCRATCH_SIZE];

void entry_put_routine(char routine[ROUTINE_SIZE], struct known_entry *known)
{
    if (known->unread.path)
        elf_function_name(known->routine, ROUTINE_SIZE, known->unread.path, known->unread.offset,
                          symbol_scratch);
    known->unread.path = NULL;
    memcpy(routine, known->routine, ROUTINE_SIZE);
}
