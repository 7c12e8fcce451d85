#include "tool/load/load.h"

#include "tool/load/deltas.h"
#include "tool/load/reader.h"
#include "tool/load/window.h"

enum {
    /* A thread's deltas lie in one file, and seldom far apart. This bound keeps memory flat; past
     * it the sums are still right, and a thread is counted as two. */
    OPEN_SUMS_MAX = 8192,
};

struct run_span {
    UT_hash_handle hh;
    uint64_t start_ns, end_ns;
    char id[];
};

/* A process whose rows start before not_before_ns. */
struct old_process {
    UT_hash_handle hh;
    char id[];
};

struct loader {
    bool progress_hidden;
    struct old_process *old_processes;
    struct load_request request;
    struct sources sources;
    struct reader *reader;
    const char *run; /* the one that is wanted, or NULL */
    struct window window;
    struct run_span *spans; /* known only for "latest" and for a window */
};

struct pass {
    struct loader *loader;
    unsigned scopes;
    row_visitor *visit;
    void *context;
    struct deltas *finish_after_each_file;
};

const struct metrics *loader_metrics(const struct loader *loader)
{
    return &loader->reader->metrics;
}

void loader_hide_progress(struct loader *loader)
{
    loader->progress_hidden = true;
}

size_t loader_source_count(const struct loader *loader)
{
    return loader->sources.count;
}

const char *loader_source_path(const struct loader *loader, size_t index)
{
    return loader->sources.list[index].path;
}

bool loader_has(const struct loader *loader, unsigned scopes)
{
    for (size_t index = 0; index < loader->sources.count; index++)
        if (loader->sources.list[index].scopes & scopes)
            return true;
    return false;
}

bool loader_has_window(const struct loader *loader)
{
    return loader->request.from || loader->request.to;
}

static struct run_span *find_span(const struct loader *loader, const char *run)
{
    struct run_span *span;
    HASH_FIND_STR(loader->spans, run, span);
    return span;
}

uint64_t loader_run_start(const struct loader *loader, const char *run)
{
    const struct run_span *span = find_span(loader, run);
    return span ? span->start_ns : 0;
}

/* A row belongs where its middle lies, so windows that touch share no row and lose none. */
static bool in_window(const struct loader *loader, const struct loaded_row *row)
{
    const struct run_span *span = find_span(loader, row->text[COLUMN_RUN]);
    uint64_t middle = row->start_ns + row_count(row, METRIC_WALL_NS).value / 2;
    return span && middle >= moment_in_run(loader->window.from, span->start_ns, span->end_ns) &&
           middle < moment_in_run(loader->window.to, span->start_ns, span->end_ns);
}

/* Region rows have no start, so they go by what their process's other rows have shown. */
static bool is_too_old(struct loader *loader, const struct loaded_row *row)
{
    if (row->start_ns >= loader->request.not_before_ns)
        return false;
    const char *id = row->text[COLUMN_PROCESS_ID];
    struct old_process *old;
    HASH_FIND_STR(loader->old_processes, id, old);
    if (!old && row->start_ns) {
        old = must_alloc(1, sizeof *old + strlen(id) + 1);
        memcpy(old->id, id, strlen(id));
        HASH_ADD_STR(loader->old_processes, id, old);
    }
    return old != NULL;
}

static void filter_row(const struct loaded_row *row, void *context)
{
    const struct pass *pass = context;
    struct loader *loader = pass->loader;
    if ((pass->scopes & 1U << row->scope) &&
        (!loader->run || strcmp(row->text[COLUMN_RUN], loader->run) == 0) &&
        !is_too_old(loader, row) && (!loader_has_window(loader) || in_window(loader, row)))
        pass->visit(row, pass->context);
}

static bool read_files(struct pass *pass, row_visitor *visit)
{
    struct sources *sources = &pass->loader->sources;
    struct reader *reader = pass->loader->reader;
    uint64_t total = 0;
    for (size_t index = 0; index < sources->count; index++)
        total += sources->list[index].scopes & pass->scopes ? sources->list[index].size : 0;
    progress_start(&reader->progress, "reading reports", pass->loader->progress_hidden ? 0 : total);
    reader->bytes_done = 0;
    bool fine = true;
    for (size_t index = 0; fine && index < sources->count; index++) {
        if (sources->list[index].scopes & pass->scopes)
            fine = reader_read(reader, &sources->list[index], visit, pass);
        if (pass->finish_after_each_file)
            deltas_finish(pass->finish_after_each_file);
    }
    reader_end_pass(reader);
    return fine;
}

static bool run_pass(struct pass pass)
{
    if (loader_has_window(pass.loader))
        pass.scopes &= IN_INTERVALS | IN_ENERGY;
    return read_files(&pass, filter_row);
}

bool loader_rows(struct loader *loader, unsigned scopes, row_visitor *visit, void *context)
{
    return run_pass((struct pass){loader, scopes, visit, context, NULL});
}

static void add_delta(const struct loaded_row *row, void *deltas)
{
    deltas_add(deltas, row);
}

bool loader_regions(struct loader *loader, row_visitor *visit, void *context)
{
    struct deltas deltas = {.visit = visit, .context = context, .limit = OPEN_SUMS_MAX};
    return run_pass((struct pass){loader, IN_REGIONS, add_delta, &deltas, &deltas});
}

/* A thread that has intervals, and how far its rows in the main report reach. */
struct series {
    UT_hash_handle hh;
    uint64_t last_start_ns, reported_until_ns;
    bool reported;
    char key[];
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
    struct series *series = series_of(pass, row);
    if (!series) {
        series = must_alloc(1, sizeof *series + pass->key.length);
        memcpy(series->key, pass->key.bytes, pass->key.length);
        HASH_ADD_KEYPTR(hh, pass->series, series->key, pass->key.length, series);
    }
    series->last_start_ns = MAX_OF(series->last_start_ns, row->start_ns);
}

static void add_main_row(const struct loaded_row *row, void *context)
{
    struct thread_pass *pass = context;
    struct series *series = pass->series ? series_of(pass, row) : NULL;
    if (series) {
        /* Only these leave a thread running, with intervals that a later row should have summed. */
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
    bool is_thread = row->tid || strcmp(row->text[COLUMN_NAME], "(unattributed)") != 0;
    delta.scope = is_thread ? SCOPE_THREAD : SCOPE_UNATTRIBUTED;
    delta.from_intervals = true;
    deltas_add(&pass->deltas, &delta);
}

bool loader_threads(struct loader *loader, row_visitor *visit, void *context)
{
    struct thread_pass pass = {.deltas = {.visit = visit, .context = context}};
    bool fine = true, needs_intervals = true;
    if (!loader_has_window(loader)) {
        pass.deltas.limit = OPEN_SUMS_MAX;
        fine = loader_rows(loader, IN_INTERVALS, note_series, &pass) &&
               run_pass((struct pass){loader, IN_MAIN, add_main_row, &pass,
                                      pass.series ? NULL : &pass.deltas});
        needs_intervals = false;
        for (const struct series *series = pass.series; series; series = series->hh.next)
            needs_intervals |= !is_reported(series, series->last_start_ns);
        pass.deltas.limit = 0;
    }
    if (fine && needs_intervals)
        fine = loader_rows(loader, IN_INTERVALS, add_unreported_interval, &pass);
    deltas_finish(&pass.deltas);
    HASH_FREE_ALL(pass.series);
    free(pass.key.bytes);
    return fine;
}

static void widen_span(const struct loaded_row *row, void *context)
{
    struct loader *loader = ((struct pass *)context)->loader;
    if (!row->start_ns || row->start_ns < loader->request.not_before_ns)
        return;
    struct run_span *span = find_span(loader, row->text[COLUMN_RUN]);
    if (!span) {
        size_t length = strlen(row->text[COLUMN_RUN]);
        span = must_alloc(1, sizeof *span + length + 1);
        memcpy(span->id, row->text[COLUMN_RUN], length);
        span->start_ns = row->start_ns;
        HASH_ADD_KEYPTR(hh, loader->spans, span->id, (unsigned)length, span);
    }
    span->start_ns = MIN_OF(span->start_ns, row->start_ns);
    span->end_ns = MAX_OF(span->end_ns, row_end_ns(row));
}

/* The latest run is the one that started last. */
static bool choose_run(struct loader *loader)
{
    loader->run = loader->request.run;
    bool latest = loader->run && strcmp(loader->run, "latest") == 0;
    if (!latest && !loader_has_window(loader))
        return true;
    struct pass pass = {.loader = loader, .scopes = IN_MAIN | IN_INTERVALS | IN_ENERGY};
    if (!read_files(&pass, widen_span))
        return false;
    const struct run_span *last = loader->spans;
    for (const struct run_span *span = last; span; span = span->hh.next)
        if (span->start_ns >= last->start_ns)
            last = span;
    if (latest)
        loader->run = last ? last->id : NULL;
    return true;
}

struct loader *loader_open(const struct load_request *request)
{
    struct loader *loader = must_alloc(1, sizeof *loader);
    loader->request = *request;
    loader->progress_hidden = request->quiet;
    loader->reader = reader_create(&loader->request);
    bool fine = window_parse(&loader->window, request->from, request->to) &&
                sources_find(&loader->sources, request);
    for (size_t index = 0; fine && index < loader->sources.count; index++)
        fine = reader_inspect(loader->reader, &loader->sources.list[index]);
    reader_end_pass(loader->reader);
    if (fine && choose_run(loader))
        return loader;
    loader_close(loader);
    return NULL;
}

void loader_close(struct loader *loader)
{
    if (!loader)
        return;
    HASH_FREE_ALL(loader->spans);
    HASH_FREE_ALL(loader->old_processes);
    sources_free(&loader->sources);
    reader_destroy(loader->reader);
    free(loader);
}
