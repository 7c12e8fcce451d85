/* threads.h: a run's busiest threads, and the groups that all its threads fall into. */
#pragma once

#include "tool/page/cells.h"

struct kept_thread {
    struct loaded_row *row;
    const struct group *pool, *process;
    json_t *strip; /* set by series.c, or NULL */
};

struct page_threads {
    size_t limit;
    struct kept_thread *list; /* after threads_settle, the busiest first */
    size_t count;
    uint64_t left_out;
    struct grouping *pools, *processes, *hosts;
    struct groups sorted_pools;
};

/* Keeps at most limit threads. */
struct page_threads threads_create(size_t limit);
void threads_add(struct page_threads *threads, const struct loaded_row *row);
void threads_settle(struct page_threads *threads);
void threads_release(struct page_threads *threads);

/* Sets a Run's threads, pools, processes and hosts. Times count from zero_ns. */
void threads_describe(const struct page_threads *threads, const struct page_columns *columns,
                      uint64_t zero_ns, json_t *run);
