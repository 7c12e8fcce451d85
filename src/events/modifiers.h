/* modifiers.h: what may follow an event's name: perf's letters and libpfm4's :name=value. */
#pragma once

#include "events/event.h"

/* All zeros is none. */
struct modifiers {
    unsigned letters; /* a bit for each */
    unsigned precise;
    uint64_t period, frequency;
};

/* Adds those in text, such as ":uk:period=1000"; the first colon is optional. Returns NULL, or the
 * place that it does not understand, and then adds nothing. */
const char *modifiers_add(struct modifiers *modifiers, const char *text);

void modifiers_apply(const struct modifiers *modifiers, struct event *event);

/* Appends their one spelling, with its colon. */
void modifiers_write(const struct modifiers *modifiers, struct text *out);
