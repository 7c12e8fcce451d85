/* window.h: the ends of a stretch of time, as --from and --to take them. */
#pragma once

#include "sys/base.h"

struct moment {
    enum {
        MOMENT_AFTER_START, /* 90s, 1.5m, 500ms, 2h */
        MOMENT_BEFORE_END,  /* -10s */
        MOMENT_ABSOLUTE,    /* 2026-01-31T09:15:02Z */
    } kind;
    uint64_t ns;
};

struct window {
    struct moment from, to;
};

/* Either text may be NULL, for an open end. Complains and returns false if one is bad. */
bool window_parse(struct window *window, const char *from, const char *to);

/* The moment as Unix time, in a run with this start and end. */
uint64_t moment_in_run(struct moment moment, uint64_t start_ns, uint64_t end_ns);
