/* What the shim and the watcher agree on: a thread's share, and the watcher's duties. */
#include <string.h>

#include "format/duties.h"
#include "record/share.h"
#include "unit.h"

static struct event_set set = {.count = 1, .events = {{.name = "cycles", .hardware = true}}};
static struct count total;

static struct account new_account(void)
{
    return (struct account){&set, calloc(1, tally_size(&set)), calloc(1, sizeof(struct counters))};
}

/* The counter is on for a random part of the time, so that each span is scaled differently. */
static void run_thread(uint64_t *seed)
{
    uint64_t running_ns = 1 + random_below(seed, 1000);
    count_add(&total, &(struct count){random_below(seed, 9999), 1000, running_ns});
}

static uint64_t take(struct account account, bool ends_row, uint64_t *row)
{
    struct cell cell;
    struct timespan span = {.cells = &cell};
    struct observation now = {total.enabled_ns, {0}, &total, account.counters->faults};
    tally_take_span(account.tally, &set, &now, ends_row, &span);
    uint64_t value = cell.value;
    if (ends_row) {
        tally_take_row(account.tally, &set, &now, &span);
        *row += cell.value;
    }
    return value;
}

START_TEST(intervals_add_up_to_the_rows_in_any_order_of_steps)
{
    struct share *share = calloc(1, share_size(&set));
    struct account shim = new_account(), watcher = new_account();
    uint64_t seed = 3, intervals = 0, rows = 0, version = 0, pending = 0, commits = 0, misses = 0;
    bool is_held = true;
    ck_assert_uint_eq(share_copy(share, watcher), 0);
    for (int step = 0; step < 100000; step++) {
        run_thread(&seed);
        if (random_below(&seed, 4) == 0) {
            if (is_held)
                share_release(share, shim);
            else
                share_hold(share, shim);
            is_held = !is_held;
            intervals += is_held && random_below(&seed, 2) ? take(shim, true, &rows) : 0;
        } else if (!version) {
            version = share_copy(share, watcher);
            ck_assert(!version == is_held);
            pending = version ? take(watcher, false, NULL) : 0;
        } else {
            bool counts = share_commit(share, version, watcher);
            intervals += counts ? pending : 0;
            commits += counts;
            misses += !counts;
            version = 0;
        }
    }
    share_hold(share, shim);
    intervals += take(shim, true, &rows);
    ck_assert(intervals == rows && commits > 1000 && misses > 1000);

    share_end(share);
    share_release(share, shim);
    ck_assert(share_has_ended(share) && !share_copy(share, watcher));
    void *blocks[] = {share, shim.tally, shim.counters, watcher.tally, watcher.counters};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
}
END_TEST

START_TEST(a_duty_holds_only_for_its_own_settings)
{
    char storage[200];
    const char *path,
        *values[SETTING_COUNT] = {
            [SETTING_OUTPUT] = "/r.csv", [SETTING_INTERVAL] = "1s", [SETTING_WATCHER] = storage};
    struct text text = TEXT_OVER(storage);
    duties_write(&text, DUTY_ROWS | DUTY_INTERVALS, values, "/tmp/a,b-");
    ck_assert_uint_eq(duties_read(values, &path), DUTY_ROWS | DUTY_INTERVALS);
    ck_assert_str_eq(path, "/tmp/a,b-");
    values[SETTING_INTERVAL] = "2s";
    ck_assert_uint_eq(duties_read(values, &path), DUTY_ROWS);

    char whole[sizeof storage];
    uint64_t seed = 4;
    memcpy(whole, storage, sizeof whole);
    for (int round = 0; round < 20000; round++) {
        memcpy(storage, whole, sizeof storage);
        storage[random_below(&seed, text.length)] = ",0fx"[random_below(&seed, 5)];
        unsigned duties = duties_read(values, &path);
        ck_assert(!duties || (duties == DUTY_ROWS && path <= storage + strlen(storage)));
    }
    memcpy(storage, whole, sizeof storage);
    values[SETTING_OUTPUT] = "/other.csv";
    ck_assert_uint_eq(duties_read(values, &path), 0);
}
END_TEST

UNIT_MAIN("share", intervals_add_up_to_the_rows_in_any_order_of_steps,
          a_duty_holds_only_for_its_own_settings)
