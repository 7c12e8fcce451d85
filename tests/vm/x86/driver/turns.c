/* turns.c: lets the second CPU run.
 *
 * While it counts instructions, QEMU 7.2 runs CPU 1 only when CPU 0 halts or pauses, and then until
 * the next timer. So CPU 1 cannot even be started at boot: pmu-vm starts it once this timer runs.
 */
#include <linux/hrtimer.h>

#include "stand_in.h"

enum { TURN_NS = 1000000 };

static enum hrtimer_restart end_turn(struct hrtimer *timer)
{
    static bool gives_way;
    gives_way = !gives_way;
    if (gives_way)
        cpu_relax();
    hrtimer_forward_now(timer, TURN_NS);
    return HRTIMER_RESTART;
}

void turns_start(void)
{
    static struct hrtimer timer;
    if (num_present_cpus() == 1)
        return;
    hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
    timer.function = end_turn;
    hrtimer_start(&timer, TURN_NS, HRTIMER_MODE_REL_PINNED_HARD);
}
