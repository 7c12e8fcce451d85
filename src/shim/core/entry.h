/* entry.h: names a thread's start routine. */
#pragma once

#include "format/identity.h"

/* Where a routine lies. path is "" for the program itself, and lasts while the module is loaded. */
struct entry_place {
    const char *path;
    uintptr_t offset;
};

/* Spells it as module+0xoffset. Without the lock. */
struct entry_place entry_describe(char entry[ENTRY_SIZE], void *routine);

/* Keeps what entry_put_routine needs. NULL if there are too many. Call both under the lock. */
struct known_entry *entry_remember(const char *entry, struct entry_place place);

/* The first call for an entry reads its file, so make it after the thread's counts are read. */
void entry_put_routine(char routine[ROUTINE_SIZE], struct known_entry *known);
