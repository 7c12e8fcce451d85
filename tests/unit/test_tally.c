#include "record/tally.h"
#include "unit.h"

enum { CYCLES, MISSES, SWITCHES, EVENTS };

static struct event_set set = {
    .count = EVENTS,
    .events = {{.name = "cycles", .hardware = true, .never_idle = true},
               {.name = "cache-misses", .hardware = true},
               {.name = "context-switches", .twin = TWIN_SWITCHES, .from_twin = true}}};
static struct count counts[EVENTS];
static uint8_t faults[EVENTS];
static struct cell cells[EVENTS];
static struct timespan span = {.cells = cells};
static struct observation now = {
    .counts = counts, .faults = faults, .usage.known = USAGE_CPU | USAGE_SWITCHES};
static struct tally *tally;

static void begin(bool paused)
{
    tally = calloc(1, tally_size(&set));
    tally_start(tally, &set, 0, &now.usage, paused);
}

static void take_row(void)
{
    tally_take_span(tally, &set, &now, true, &span);
    tally_take_row(tally, &set, &now, &span);
}

START_TEST(subtracts_before_it_scales)
{
    begin(false);
    counts[CYCLES] = (struct count){1000, 100, 100};
    take_row();
    ck_assert_uint_eq(span.notes & NOTE_MULTIPLEXED, 0);
    counts[CYCLES] = (struct count){1000 + (UINT64_C(1) << 60), 100 + 4 * NS_PER_S, 100 + NS_PER_S};
    take_row();
    ck_assert_uint_eq(cells[CYCLES].value, UINT64_C(1) << 62);
    ck_assert(span.notes & NOTE_MULTIPLEXED);
}
END_TEST

START_TEST(what_never_ran_is_empty_and_a_sleeper_is_zero)
{
    begin(false);
    counts[CYCLES] = (struct count){5, 100, 100};
    counts[MISSES] = (struct count){0, 100, 0};
    take_row();
    ck_assert(!cells[MISSES].measured && span.notes & NOTE_NEVER_RAN);
    take_row();
    ck_assert(cells[CYCLES].measured && cells[CYCLES].value == 0);
}
END_TEST

START_TEST(a_hypervisors_zeros_are_empty)
{
    begin(false);
    counts[CYCLES] = counts[MISSES] = (struct count){0, NS_PER_S, NS_PER_S};
    take_row();
    ck_assert(!cells[CYCLES].measured && !cells[MISSES].measured && cells[SWITCHES].measured);
    ck_assert(span.notes & NOTE_STUCK_ZERO);
}
END_TEST

START_TEST(a_twin_pauses_too)
{
    begin(true);
    now.usage.voluntary_switches = 10;
    take_row();
    ck_assert(!cells[SWITCHES].measured && !cells[CYCLES].measured && span.notes & NOTE_PAUSED);
    now.usage.voluntary_switches = 30;
    tally_set_paused(tally, &set, &now.usage, false);
    now.usage.voluntary_switches = 37;
    tally_set_paused(tally, &set, &now.usage, true);
    now.usage.voluntary_switches = 100;
    take_row();
    ck_assert_uint_eq(cells[SWITCHES].value, 7);
    ck_assert_uint_eq(span.usage.voluntary_switches, 90);
}
END_TEST

/* The true rate is 3 a nanosecond, however the counter comes and goes. */
START_TEST(spans_add_up_to_their_row)
{
    uint64_t seed = 7;
    begin(false);
    for (int row = 0; row < 2000; row++) {
        uint64_t cycles = 0, cpu_ns = 0, wall_ns = 0;
        for (uint64_t left = 1 + random_below(&seed, 6); left > 0; left--) {
            uint64_t enabled = random_below(&seed, 1000),
                     running = random_below(&seed, 3) * enabled / 2;
            counts[CYCLES].value += 3 * running;
            counts[CYCLES].enabled_ns += enabled;
            counts[CYCLES].running_ns += running;
            now.usage.cpu_ns += enabled;
            now.unix_ns += 1000;
            tally_take_span(tally, &set, &now, left == 1, &span);
            cycles += cells[CYCLES].measured ? cells[CYCLES].value : 0;
            cpu_ns += span.usage.cpu_ns;
            wall_ns += span.wall_ns;
        }
        tally_take_row(tally, &set, &now, &span);
        ck_assert(span.usage.cpu_ns == cpu_ns && span.wall_ns == wall_ns);
        ck_assert_uint_eq(cells[CYCLES].value, cycles);
        ck_assert(!cells[CYCLES].measured || cycles == 3 * cpu_ns);
    }
}
END_TEST

UNIT_MAIN("tally", subtracts_before_it_scales, what_never_ran_is_empty_and_a_sleeper_is_zero,
          a_hypervisors_zeros_are_empty, a_twin_pauses_too, spans_add_up_to_their_row)
