#include "tool/read/load.h"

#include <stdlib.h>

#include "tool/read/deltas.h"
#include "tool/read/reader.h"
#include "tool/read/region_names.h"
#include "tool/read/runs.h"
#include "tool/read/window.h"

struct loader {
    struct load_request request;
    struct files files;
    struct outcomes outcomes;
    struct reader *reader;
    const char *run; /* the one that is wanted, or NULL */
    struct window window;
    struct run_span *spans; /* known only for "latest" and for a window */
    struct own_runs own;
    bool is_narrowed; /* rows outside the window are left out; false until the spans are known */
    bool progress_hidden;
};

struct pass {
    struct loader *loader;
    unsigned scopes;
    row_visitor *visit;
    void *context;
    struct deltas *finish_after_each_file;
};

const struct amounts *loader_amounts(const struct loader *loader)
{
    return &loader->reader->amounts;
}

const struct files *loader_files(const struct loader *loader)
{
    return &loader->files;
}

const struct outcome *loader_outcome(const struct loader *loader, const char *run)
{
    return outcomes_find(&loader->outcomes, run ? run : loader->run);
}

void loader_hide_progress(struct loader *loader)
{
    loader->progress_hidden = true;
}

bool loader_has(const struct loader *loader, unsigned scopes)
{
    for (size_t index = 0; index < loader->files.count; index++)
        if (loader->files.list[index].scopes & scopes)
            return true;
    return false;
}

bool loader_has_window(const struct loader *loader)
{
    return loader->request.from || loader->request.to;
}

uint64_t loader_run_start(const struct loader *loader, const char *run)
{
    const struct run_span *span = spans_find(loader->spans, run);
    return span ? span->start_ns : 0;
}

/* A row belongs where its middle lies, so windows that touch share no row and lose none. */
static bool in_window(const struct loader *loader, const struct loaded_row *row)
{
    const struct run_span *span = spans_find(loader->spans, row->text[COLUMN_RUN]);
    uint64_t middle = row->start_ns + row_amount(row, AMOUNT_WALL_NS).value / 2;
    return span && middle >= moment_in_run(loader->window.from, span->start_ns, span->end_ns) &&
           middle < moment_in_run(loader->window.to, span->start_ns, span->end_ns);
}

static void visit_region(const struct pass *pass, const struct loaded_row *row)
{
    const struct outcome *saved = loader_outcome(pass->loader, row->text[COLUMN_RUN]);
    char *name = region_name_improved(
        saved ? saved->region_names : pass->loader->request.region_names, row->text[COLUMN_REGION]);
    struct loaded_row renamed = *row;
    if (name)
        renamed.text[COLUMN_REGION] = name;
    pass->visit(&renamed, pass->context);
    free(name);
}

static void filter_row(const struct loaded_row *row, void *context)
{
    const struct pass *pass = context;
    struct loader *loader = pass->loader;
    bool is_wanted = (pass->scopes & 1U << row->scope) &&
                     (!loader->run || strcmp(row->text[COLUMN_RUN], loader->run) == 0) &&
                     !own_runs_exclude(&loader->own, row, loader->reader->file->role.kinship) &&
                     (!loader->is_narrowed || in_window(loader, row));
    if (is_wanted && row->scope == SCOPE_REGION)
        visit_region(pass, row);
    else if (is_wanted)
        pass->visit(row, pass->context);
}

static bool read_files(struct pass pass)
{
    struct files *files = &pass.loader->files;
    struct reader *reader = pass.loader->reader;
    uint64_t total = 0;
    if (pass.loader->is_narrowed)
        pass.scopes &= IN_INTERVALS | IN_ENERGY;
    for (size_t index = 0; index < files->count; index++)
        total += files->list[index].scopes & pass.scopes ? files->list[index].size : 0;
    progress_start(&reader->progress, "reading reports", pass.loader->progress_hidden ? 0 : total);
    reader->bytes_done = 0;
    bool fine = true;
    for (size_t index = 0; fine && index < files->count; index++) {
        if (files->list[index].scopes & pass.scopes)
            fine = reader_read(reader, &files->list[index], filter_row, &pass);
        if (pass.finish_after_each_file && !files->list[index].is_continued)
            deltas_finish(pass.finish_after_each_file);
    }
    reader_end_pass(reader);
    return fine;
}

bool loader_rows(struct loader *loader, unsigned scopes, row_visitor *visit, void *context)
{
    return read_files((struct pass){loader, scopes, visit, context, NULL});
}

static void add_delta(const struct loaded_row *row, void *deltas)
{
    deltas_add(deltas, row);
}

bool loader_sums(struct loader *loader, unsigned scopes, row_visitor *visit, void *context)
{
    struct deltas deltas = {.visit = visit, .context = context, .limit = OPEN_SUMS_MAX};
    return read_files((struct pass){loader, scopes, add_delta, &deltas, &deltas});
}

/* The latest run is the one that started last. */
static bool choose_run(struct loader *loader)
{
    const char *wanted = loader->request.run;
    bool latest = run_is_latest(wanted) && !loader->request.not_before_ns;
    if ((latest || loader_has_window(loader)) &&
        !read_files((struct pass){loader, IN_MAIN | IN_INTERVALS | IN_ENERGY, spans_widen,
                                  &loader->spans, NULL}))
        return false;
    const struct run_span *last = loader->spans;
    for (const struct run_span *span = last; span; span = span->hh.next)
        if (span->start_ns >= last->start_ns)
            last = span;
    if (!latest)
        loader->run = wanted;
    else if (last)
        loader->run = last->hh.key;
    loader->is_narrowed = loader_has_window(loader);
    return true;
}

struct loader *loader_open(const struct load_request *request)
{
    struct loader *loader = must_alloc(1, sizeof *loader);
    loader->request = *request;
    loader->progress_hidden = request->quiet;
    /* pcrun knows its own outcome. */
    unsigned kinds =
        FILE_ROWS | FILE_SAMPLES | (request->files.pattern || request->quiet ? 0 : FILE_OUTCOME);
    bool fine = window_parse(&loader->window, request->from, request->to) &&
                files_find(&loader->files, &request->files, kinds);
    if (fine) {
        outcomes_load(&loader->outcomes, &loader->files);
        own_runs_find(&loader->own, &loader->files, request, loader_outcome(loader, NULL));
    }
    loader->reader = reader_create(&loader->request);
    for (size_t index = 0; fine && index < loader->files.count; index++)
        if (loader->files.list[index].role.kind == FILE_ROWS)
            fine = reader_inspect(loader->reader, &loader->files.list[index]);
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
    own_runs_release(&loader->own);
    outcomes_release(&loader->outcomes);
    files_free(&loader->files);
    reader_destroy(loader->reader);
    free(loader);
}
