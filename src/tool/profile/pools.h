/* pools.h: what a pool is called in a profile, where its program is the frame above it. */
#pragma once

#include "tool/profile/tree.h"
#include "tool/read/load.h"

#define MAIN_THREAD "main thread"
#define UNNAMED_THREADS "unnamed threads"

const struct frame *pool_frame(struct tree *tree, const struct loaded_row *row);

/* The pools of unnamed threads, from their rows. A sample cannot tell, since it has neither its
 * thread's start routine nor its process's title. */
struct nameless;
struct nameless *nameless_load(struct loader *rows, struct tree *tree);
void nameless_free(struct nameless *table);

/* NULL unless one pool had this thread. */
const struct frame *nameless_find(const struct nameless *table, const char *run,
                                  const char *program, uint64_t pid, uint64_t tid);
