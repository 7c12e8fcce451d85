#include "record/energy_series.h"

#include <errno.h>

#include "format/tick.h"

/* A daemon's parent leaves at once, and a worker's hardly ever, so the wait between tries grows. */
#define FIRST_WAIT_NS NS_PER_MS
#define LONGEST_WAIT_NS (250 * NS_PER_MS)

/* RAPL moves about every millisecond. */
#define LONGEST_STANDSTILL_NS (50 * NS_PER_MS)

/* Hypervisors offer counters that stay at 0. Only a graphics unit can truly use nothing. */
static bool is_stuck(const struct energy_meter *meter, const struct energy_account *account)
{
    for (int i = 0; account->domain == ENERGY_UNCORE && i < meter->account_count; i++)
        if (meter->accounts[i].has_moved)
            return false;
    return !account->has_moved;
}

static uint32_t notes_of(const struct energy_meter *meter, const struct energy_account *account)
{
    switch (account->gap) {
    case GAP_NONE:
        return is_stuck(meter, account) ? NOTE_STUCK_ZERO : 0;
    case GAP_DESCRIPTOR_LOST:
        return NOTE_FD_CLOSED;
    case GAP_WRAPPED:
        return NOTE_WRAPPED;
    default:
        return NOTE_OPEN_FAILED;
    }
}

static void start_row(struct energy_series *series, int index, uint64_t now_ns)
{
    struct energy_account *account = &series->meter.accounts[index];
    series->row_starts_ns[index] = now_ns;
    account->microjoules = 0;
    if (account->gap == GAP_WRAPPED)
        account->gap = GAP_NONE;
}

static void add_rows(struct energy_series *series, uint64_t now_ns, bool is_flush)
{
    struct energy_meter *meter = &series->meter;
    uint64_t interval_ns = series->settings->interval_ns;
    for (int i = 0; i < meter->account_count; i++) {
        struct energy_account *account = &meter->accounts[i];
        struct timespan span = {.start_ns = series->row_starts_ns[i],
                                .wall_ns = growth(series->row_starts_ns[i], now_ns),
                                .notes = notes_of(meter, account)};
        bool may_yet_move = span.notes == NOTE_STUCK_ZERO && span.wall_ns < LONGEST_STANDSTILL_NS;
        if (!is_flush && (account->gap == GAP_UNREAD || may_yet_move))
            continue; /* the next row covers this time too */
        series->add_row(&(struct row){.scope = SCOPE_ENERGY,
                                      .span = &span,
                                      .tick = interval_ns ? tick_at(span.start_ns, interval_ns) : 0,
                                      .socket = account->socket,
                                      .domain = energy_domain_name(account->domain),
                                      .source = energy_source_name(meter->source),
                                      .energy_uj = account->microjoules,
                                      .energy_missing = span.notes != 0});
        start_row(series, i, now_ns);
    }
}

static void schedule(struct energy_series *series, uint64_t now_ns)
{
    uint64_t interval_ns = series->settings->interval_ns, poll_ns = series->meter.poll_period_ns;
    series->row_due_ns = interval_ns ? tick_end_ns(now_ns, interval_ns) : UINT64_MAX;
    series->due_ns = MIN_OF(series->row_due_ns, poll_ns ? now_ns + poll_ns : UINT64_MAX);
}

static void give_up(struct energy_series *series)
{
    series->role = ENERGY_FAILED;
    series->due_ns = UINT64_MAX;
}

bool energy_series_stand_by(struct energy_series *series)
{
    return series->meter.counter_count > 0 ||
           energy_open(&series->meter, series->settings->sysfs, !series->perf_forbidden);
}

/* What the meter has gathered so far was another reader's to report. */
static void start_reading(struct energy_series *series)
{
    struct energy_meter *meter = &series->meter;
    energy_poll(meter);
    uint64_t now_ns = series->now_ns();
    for (int i = 0; i < meter->account_count; i++)
        start_row(series, i, now_ns);
    series->role = ENERGY_READING;
    schedule(series, now_ns);
}

/* A process that cannot open the meter keeps its claim, so that the others do not warn too. */
static bool try_to_read(struct energy_series *series)
{
    series->claim_error = -energy_claim_try(&series->claim);
    if (series->claim_error == EAGAIN) {
        series->wait_ns = MIN_OF(MAX_OF(2 * series->wait_ns, FIRST_WAIT_NS), LONGEST_WAIT_NS);
        series->due_ns = series->now_ns() + series->wait_ns;
        return true;
    }
    if (series->claim_error || !energy_series_stand_by(series)) {
        give_up(series);
        return false;
    }
    start_reading(series);
    return true;
}

static void read_meter(struct energy_series *series, bool is_flush)
{
    energy_poll(&series->meter);
    uint64_t now_ns = series->now_ns();
    /* If the host has closed the claim's descriptor, another process may be reading by now. */
    bool is_deposed = !kept_fd_intact(&series->claim.fd);
    for (int i = 0; is_deposed && i < series->meter.account_count; i++)
        series->meter.accounts[i].gap = GAP_DESCRIPTOR_LOST;
    if (is_flush || is_deposed || now_ns >= series->row_due_ns)
        add_rows(series, now_ns, is_flush || is_deposed);
    if (is_deposed)
        give_up(series);
    else
        schedule(series, now_ns);
}

bool energy_series_advance(struct energy_series *series)
{
    if (series->now_ns() < series->due_ns)
        return true;
    if (series->role == ENERGY_READING)
        read_meter(series, false);
    return series->role != ENERGY_WAITING || try_to_read(series);
}

void energy_series_flush(struct energy_series *series)
{
    if (series->role == ENERGY_READING)
        read_meter(series, true);
}

void energy_series_forked(struct energy_series *series)
{
    energy_claim_drop(&series->claim);
    series->role = ENERGY_WAITING;
    series->due_ns = series->wait_ns = 0;
}

void energy_series_explain(const struct energy_series *series, struct text *out)
{
    text_put(out, "cannot measure energy: ");
    if (series->claim_error)
        text_format(out, "the lock on /dev/full that picks one reader failed: %s",
                    error_text(series->claim_error));
    else
        energy_explain(&series->meter, out);
}
