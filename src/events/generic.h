/* generic.h: the hardware, software and cache events that the kernel itself names. */
#pragma once

#include "events/event.h"

struct generic_event {
    char name[24], alias[21];
    uint8_t type, config;
    uint8_t twin; /* enum event_twin */
};

extern const struct generic_event generic_table[];
extern const size_t generic_count;

enum {
    CACHE_NAME_COUNT = PERF_COUNT_HW_CACHE_MAX * PERF_COUNT_HW_CACHE_OP_MAX * 2
};

/* Writes the index'th cache event's name. False if that cache has no such operation. */
bool generic_cache_name(unsigned index, struct text *name);

/* If word is a generic name, sets the event up and appends its one spelling to name. */
bool generic_resolve(struct event *event, const char *word, size_t length, struct text *name);

/* Sets the event's only part, and what follows from the kernel's meaning of type and config. */
void event_encode(struct event *event, uint32_t type, uint64_t config);
