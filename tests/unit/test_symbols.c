/* Ranges that overlap, against a search of all of them; and any text as a JIT's map. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sys/text.h"
#include "tool/profile/jit_map.h"
#include "unit.h"

enum { ADDRESSES = 200, MOST_ENTRIES = 40 };

static struct jit_map map_of(const char *text)
{
    struct jit_map map = {0};
    int fd = memfd_create("map", 0);
    ck_assert(pwrite(fd, text, strlen(text), 0) >= 0);
    jit_map_read(&map, fd);
    return map;
}

START_TEST(the_last_entry_for_an_address_wins)
{
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        char storage[MOST_ENTRIES * 16];
        struct text text = TEXT_OVER(storage);
        int last[2 * ADDRESSES] = {0}, entries[2 * ADDRESSES] = {0};
        for (int entry = 1; entry <= round % MOST_ENTRIES; entry++) {
            uint64_t start = random_below(&seed, ADDRESSES), size = random_below(&seed, 60);
            text_format(&text, "%lx %lx %d\n", start, size, entry);
            for (uint64_t at = start; at < start + size; at++) {
                last[at] = entry;
                entries[at]++;
            }
        }
        struct jit_map map = map_of(storage);
        for (uint64_t at = 0; at < COUNT_OF(last); at++) {
            bool was_reused;
            const char *name = jit_map_find(&map, at, &was_reused);
            if ((name ? strtol(name, NULL, 10) : 0) != last[at] || was_reused != (entries[at] > 1))
                ck_abort_msg("%s at %lx in\n%s", name, at, storage);
        }
        jit_map_free(&map);
    }
}
END_TEST

START_TEST(any_text_gives_only_whole_entries)
{
    static const char *const pieces[] = {" ", " ", "\n", "\t", "0x", "10", "ffffffffffffffff",
                                         "-", "g"};
    uint64_t seed = 2;
    for (int round = 0; round < 3000; round++) {
        char storage[1024];
        struct text text = TEXT_OVER(storage);
        for (int i = 0; i < 40; i++)
            text_put(&text, pieces[random_below(&seed, COUNT_OF(pieces))]);
        struct jit_map map = map_of(storage);
        for (size_t i = 0; i < map.newest.count; i++) {
            const struct symbol *entry = &map.newest.list[i];
            if (!*entry->name || strchr(entry->name, '\n') ||
                (entry->size && !symbols_find(&map.newest, entry->start + entry->size - 1)))
                ck_abort_msg("%s", storage);
        }
        jit_map_free(&map);
    }
}
END_TEST

UNIT_MAIN("symbols", the_last_entry_for_an_address_wins, any_text_gives_only_whole_entries)
