/* generic.h: the hardware, software and cache events that the kernel itself names. */
#pragma once

#include "events/event.h"

struct generic_event {
    char name[24], alias[21];
    uint8_t type, config;
    uint8_t twin; /* enum event_twin */
};

/* The hardware events come first, each at the index of its config. */
extern const struct generic_event generic_table[];
extern const size_t generic_count;

enum { CACHE_NAME_COUNT = PERF_COUNT_HW_CACHE_MAX * PERF_COUNT_HW_CACHE_OP_MAX * 2 };

/* Writes the index'th cache event's name. False if that cache has no such operation. */
bool generic_cache_name(unsigned index, struct text *name);

struct generic_code {
    uint32_t type;
    uint64_t config;
    enum event_twin twin;
};

/* If name is a generic one, also appends its one spelling to spelling, unless that is NULL. */
bool generic_find(struct span name, struct generic_code *code, struct text *spelling);

/* The same for a column's name, such as cycles:u or cycles#2. It reads no file. */
static inline bool generic_find_column(const char *column, struct generic_code *code)
{
    return generic_find(span_until(column, ":#"), code, NULL);
}

/* r1c2 or r0x1c2. */
bool raw_code_parse(struct span name, uint64_t *code);

/* Sets what follows from the kernel's meaning of the first part's type and config. */
void event_classify(struct event *event);

/* Gives the event this only part, and classifies it. */
void event_encode(struct event *event, uint32_t type, uint64_t config);
