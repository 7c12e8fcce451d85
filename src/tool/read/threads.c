/* threads.c: one row for each thread, from whichever rows tell of it. */
#include "tool/read/load.h"

#include "tool/read/deltas.h"

/* A thread that has intervals, and how far its rows in the main report reach. */
struct series {
    UT_hash_handle hh;
    uint64_t last_start_ns, reported_until_ns;
    bool reported;
};

struct thread_pass {
    struct deltas deltas;
    struct series *series;
    struct lookup_key key;
};

static struct series *series_of(struct thread_pass *pass, const struct loaded_row *row)
{
    struct series *series;
    deltas_key_of(row, &pass->key);
    HASH_FIND(hh, pass->series, pass->key.bytes, pass->key.length, series);
    return series;
}

static void note_series(const struct loaded_row *row, void *context)
{
    struct thread_pass *pass = context;
    deltas_key_of(row, &pass->key);
    struct series *series = HASH_GET(pass->series, pass->key.bytes, pass->key.length);
    series->last_start_ns = MAX_OF(series->last_start_ns, row->start_ns);
}

static void add_main_row(const struct loaded_row *row, void *context)
{
    struct thread_pass *pass = context;
    struct series *series = pass->series ? series_of(pass, row) : NULL;
    if (series) {
        /* After these two ends the thread runs on, so its later intervals are not in this row. */
        const char *end = row->text[COLUMN_END];
        bool goes_on = strcmp(end, "exec") == 0 || strcmp(end, "seccomp") == 0;
        series->reported = true;
        series->reported_until_ns =
            MAX_OF(series->reported_until_ns, goes_on ? row_end_ns(row) : UINT64_MAX);
    }
    deltas_add(&pass->deltas, row);
}

static bool is_reported(const struct series *series, uint64_t start_ns)
{
    const uint64_t rounding_ns = 2 * NS_PER_US;
    return series && series->reported && start_ns + rounding_ns < series->reported_until_ns;
}

static void add_unreported_interval(const struct loaded_row *row, void *context)
{
    struct thread_pass *pass = context;
    if (pass->series && is_reported(series_of(pass, row), row->start_ns))
        return;
    struct loaded_row delta = *row;
    bool is_thread =
        row->number[COLUMN_TID] || strcmp(row->text[COLUMN_NAME], UNATTRIBUTED_NAME) != 0;
    delta.scope = is_thread ? SCOPE_THREAD : SCOPE_UNATTRIBUTED;
    delta.from_intervals = true;
    deltas_add(&pass->deltas, &delta);
}

/* Returns whether some intervals are in no thread's row. */
static bool has_unreported_intervals(const struct thread_pass *pass)
{
    for (const struct series *series = pass->series; series; series = series->hh.next)
        if (!is_reported(series, series->last_start_ns))
            return true;
    return false;
}

bool loader_threads(struct loader *loader, row_visitor *visit, void *context)
{
    bool has_window = loader_has_window(loader);
    if (!has_window && !loader_has(loader, IN_INTERVALS))
        return loader_sums(loader, IN_MAIN, visit, context);
    struct thread_pass pass = {
        .deltas = {.visit = visit, .context = context, .limit = OPEN_SUMS_MAX}};
    bool fine = has_window || (loader_rows(loader, IN_INTERVALS, note_series, &pass) &&
                               loader_rows(loader, IN_MAIN, add_main_row, &pass));
    pass.deltas.limit = 0;
    if (fine && (has_window || has_unreported_intervals(&pass)))
        fine = loader_rows(loader, IN_INTERVALS, add_unreported_interval, &pass);
    deltas_finish(&pass.deltas);
    HASH_FREE_ALL(pass.series);
    free(pass.key.bytes);
    return fine;
}
