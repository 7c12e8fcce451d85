#include "shim/collectors/regions/stopwatch.h"

enum {
    STRETCH_TICKS = 1 << 18, /* 0.1 ms at 2.6 GHz */
    LONGEST_READING_TICKS = STRETCH_TICKS / 64,
};

uint64_t stopwatch_set(struct stopwatch *watch, struct user_reader *reader)
{
    uint64_t before = cpu_ticks(), ns = true_wall_ns(reader), taken = cpu_ticks() - before;
    uint64_t ticks = before + taken / 2, since = ticks - watch->ticks;
    /* An interrupted reading does not tell which tick it belongs to. */
    if (taken > LONGEST_READING_TICKS || since < STRETCH_TICKS)
        return ns;
    bool has_rate = watch->ns && ticks > watch->ticks;
    *watch = (struct stopwatch){
        .ticks = ticks,
        .ns = ns,
        .rate = scale_by(growth(watch->ns, ns), UINT64_C(1) << STOPWATCH_RATE_SHIFT, since),
        .stretch = has_rate ? STRETCH_TICKS : 0};
    return ns;
}
