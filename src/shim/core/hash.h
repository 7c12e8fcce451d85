/* hash.h: uthash on the shim's arena. After HASH_ADD, a NULL hh.tbl means that memory ran out. */
#pragma once

#include "shim/core/shim.h"

#define HASH_NONFATAL_OOM 1
#define uthash_malloc(size) arena_alloc(&shim.arena, size)
#define uthash_free(block, size) arena_free(&shim.arena, block, size)
#include <uthash.h>
