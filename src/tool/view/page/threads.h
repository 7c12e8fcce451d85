/* threads.h: a run's busiest threads, and the pools and processes that they belong to. */
#pragma once

#include "tool/view/page/listing.h"

struct kept_thread {
    struct loaded_row *row;
    const struct group *pool, *process;
    json_t *strip; /* set by series.c, or NULL */
};

struct page_threads {
    const struct run_summary *run;
    size_t limit;
    struct kept_thread *list; /* after threads_settle, the busiest first */
    size_t count;
    uint64_t left_out;
};

/* Keeps at most limit threads. */
struct page_threads threads_create(const struct run_summary *run, size_t limit);
void threads_add(struct page_threads *threads, const struct loaded_row *row);
void threads_settle(struct page_threads *threads);
void threads_release(struct page_threads *threads);

/* Sets a Run's threads, pools and processes. */
void threads_describe(const struct page_threads *threads, const struct report *report, json_t *run);
