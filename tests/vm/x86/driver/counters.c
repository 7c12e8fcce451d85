/* counters.c: each CPU's counters: who is on which, what they count, and when they overflow.
 * The perf core calls all of this on the event's CPU, with interrupts off. */
#include <asm/irq_regs.h>
#include <linux/sched/clock.h>
#include <linux/sched/task_stack.h>

#include "stand_in.h"

#define COUNTER_MASK (BIT_ULL(COUNTER_BITS) - 1)
#define LONGEST_PERIOD (COUNTER_MASK >> 1)

enum { SHORTEST_TIMER_NS = 2000 };

struct cpu_events {
    struct counted *events[EVENTS_AT_ONCE_MAX];
    int count;
};

static DEFINE_PER_CPU(struct cpu_events, cpu_events);
static typeof(perf_event_overflow) *report_overflow;

static int first_free_counter(const struct counted *counted, u64 taken)
{
    u64 available = counted->allowed & ~taken;
    if (counted->paired)
        available &= ~taken >> 1;
    if (available >> FIRST_FIXED)
        return FIRST_FIXED + __ffs64(available >> FIRST_FIXED);
    return available ? __ffs64(available) : -1;
}

/* The events with the fewest choices choose first, and a fixed counter goes before a general one.
 */
bool counters_assign(struct counted *const *events, int count, int *counters)
{
    u8 choices[EVENTS_AT_ONCE_MAX];
    u64 taken = 0, sizes = 0;
    for (int i = 0; i < count; i++) {
        choices[i] = hweight64(events[i]->allowed);
        sizes |= BIT_ULL(choices[i]);
    }
    for (; sizes; sizes &= sizes - 1)
        for (int i = 0; i < count; i++) {
            if (choices[i] != __ffs64(sizes))
                continue;
            counters[i] = first_free_counter(events[i], taken);
            if (counters[i] < 0)
                return false;
            taken |= (events[i]->paired ? 3ULL : 1ULL) << counters[i];
        }
    return true;
}

struct counted *counter_user(int counter)
{
    struct cpu_events *cpu = this_cpu_ptr(&cpu_events);
    for (int i = 0; i < cpu->count; i++)
        if (cpu->events[i]->counter == counter)
            return cpu->events[i];
    return NULL;
}

static bool is_stopped(const struct counted *counted)
{
    return counted->event->hw.state & PERF_HES_STOPPED;
}

/* From the whole time on a counter, so that rounding does not add up. */
static u64 growth_until(const struct counted *counted, u64 now_ns)
{
    u64 before_ns = counted->on_counter_ns, after_ns = before_ns + now_ns - counted->updated_ns;
    return after_ns * counted->per_us / NSEC_PER_USEC - before_ns * counted->per_us / NSEC_PER_USEC;
}

u64 counter_register(const struct counted *counted)
{
    u64 growth = is_stopped(counted) ? 0 : growth_until(counted, local_clock());
    return (local64_read(&counted->event->hw.prev_count) + growth) & COUNTER_MASK;
}

static void counter_read(struct perf_event *event)
{
    struct counted *counted = counted_of(event);
    struct hw_perf_event *hw = &event->hw;
    if (is_stopped(counted))
        return;
    u64 now_ns = local_clock(), growth = growth_until(counted, now_ns);
    counted->on_counter_ns += now_ns - counted->updated_ns;
    counted->updated_ns = now_ns;
    local64_set(&hw->prev_count, (local64_read(&hw->prev_count) + growth) & COUNTER_MASK);
    local64_add(growth, &event->count);
    local64_sub(growth, &hw->period_left);
}

/* A counter starts below zero by what is left of its period. */
static void load_period(struct perf_event *event)
{
    struct hw_perf_event *hw = &event->hw;
    s64 left = local64_read(&hw->period_left), period = hw->sample_period;
    if (left <= 0) {
        left = left <= -period ? period : left + period;
        local64_set(&hw->period_left, left);
        hw->last_period = period;
    }
    local64_set(&hw->prev_count, -min_t(s64, left, LONGEST_PERIOD));
    perf_event_update_userpage(event);
}

static void await_overflow(struct counted *counted)
{
    if (!is_sampling_event(counted->event) || !counted->per_us)
        return;
    u64 left = clamp_t(s64, local64_read(&counted->event->hw.period_left), 0, LONGEST_PERIOD);
    u64 ns = max_t(u64, DIV_ROUND_UP(left * NSEC_PER_USEC, counted->per_us), SHORTEST_TIMER_NS);
    hrtimer_start(&counted->overflow, ns, HRTIMER_MODE_REL_PINNED_HARD);
}

static void counter_start(struct perf_event *event, int flags)
{
    struct counted *counted = counted_of(event);
    event->hw.state = 0;
    counted->updated_ns = local_clock();
    load_period(event);
    await_overflow(counted);
}

static void counter_stop(struct perf_event *event, int flags)
{
    counter_read(event);
    event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
    hrtimer_try_to_cancel(&counted_of(event)->overflow);
}

/* Time in the kernel is counted as the user's, so its samples go to where the user entered it. */
static void take_sample(struct perf_event *event)
{
    struct pt_regs *regs = get_irq_regs();
    struct perf_sample_data data;
    perf_sample_data_init(&data, 0, event->hw.last_period);
    load_period(event);
    if (regs && event->attr.exclude_kernel && !user_mode(regs))
        regs = current->mm ? task_pt_regs(current) : NULL;
    if (regs && report_overflow(event, &data, regs))
        counter_stop(event, 0);
}

static enum hrtimer_restart on_overflow(struct hrtimer *timer)
{
    struct counted *counted = container_of(timer, struct counted, overflow);
    counter_read(counted->event);
    if (!is_stopped(counted) && local64_read(&counted->event->hw.period_left) <= 0)
        take_sample(counted->event);
    counter_read(counted->event);
    if (!is_stopped(counted))
        await_overflow(counted);
    return HRTIMER_NORESTART;
}

static int counter_add(struct perf_event *event, int flags)
{
    struct cpu_events *cpu = this_cpu_ptr(&cpu_events);
    int counters[EVENTS_AT_ONCE_MAX];
    if (cpu->count == EVENTS_AT_ONCE_MAX)
        return -EINVAL;
    cpu->events[cpu->count] = counted_of(event);
    if (!counters_assign(cpu->events, cpu->count + 1, counters))
        return -EINVAL;
    for (int i = 0; i < cpu->count; i++) {
        struct counted *other = cpu->events[i];
        if (other->counter == counters[i])
            continue;
        other->counter = counters[i];
        if (!is_stopped(other)) {
            counter_stop(other->event, 0);
            counter_start(other->event, 0);
        }
    }
    counted_of(event)->counter = counters[cpu->count++];
    if (flags & PERF_EF_START)
        counter_start(event, 0);
    return 0;
}

static void counter_del(struct perf_event *event, int flags)
{
    struct cpu_events *cpu = this_cpu_ptr(&cpu_events);
    int kept = 0;
    counter_stop(event, 0);
    for (int i = 0; i < cpu->count; i++)
        if (cpu->events[i]->event != event)
            cpu->events[kept++] = cpu->events[i];
    cpu->count = kept;
    perf_event_update_userpage(event);
}

void counted_init(struct counted *counted)
{
    struct hw_perf_event *hw = &counted->event->hw;
    hw->state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
    if (!is_sampling_event(counted->event)) {
        hw->sample_period = hw->last_period = LONGEST_PERIOD;
        local64_set(&hw->period_left, LONGEST_PERIOD);
    }
    hrtimer_init(&counted->overflow, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
    counted->overflow.function = on_overflow;
}

void counters_attach(struct pmu *pmu)
{
    pmu->add = counter_add;
    pmu->del = counter_del;
    pmu->start = counter_start;
    pmu->stop = counter_stop;
    pmu->read = counter_read;
}

int counters_setup(void)
{
    report_overflow = kernel_symbol("perf_event_overflow");
    return report_overflow ? 0 : -ENOENT;
}
