#include "tool/read/runs.h"

#include "tool/read/reader.h"

#define BARE_SHIM_RUN "local" /* which says nothing of what belongs together */

/* A process of another run. */
struct stranger {
    UT_hash_handle hh;
};

const struct run_span *spans_find(const struct run_span *spans, const char *run)
{
    const struct run_span *span;
    HASH_FIND_STR(spans, run, span);
    return span;
}

static void widen(struct run_span **spans, const char *run, uint64_t start_ns, uint64_t end_ns)
{
    struct run_span *span = HASH_GET_STR(*spans, run);
    span->start_ns = span->start_ns ? MIN_OF(span->start_ns, start_ns) : start_ns;
    span->end_ns = MAX_OF(span->end_ns, end_ns);
}

void spans_widen(const struct loaded_row *row, void *spans)
{
    if (row->start_ns)
        widen(spans, row->text[COLUMN_RUN], row->start_ns, row_end_ns(row));
}

/* job.r0.csv and job.1.csv may be left from other runs than job.csv's. Narrows the span that a row
 * of theirs has to start in; false if there is none. Under the bare shim a launcher has no id in
 * common with its ranks, which are known by starting while it ran. */
static bool allowed_span(const struct own_runs *own, const char *run, enum kinship kinship,
                         uint64_t *start_ns, uint64_t *end_ns)
{
    const struct run_span *same = spans_find(own->spans, run),
                          *bare = spans_find(own->spans, BARE_SHIM_RUN);
    if (same && same != bare) {
        *start_ns = same->start_ns;
        return true;
    }
    if (!bare || kinship != KIN_RANK)
        return false;
    *start_ns = bare->start_ns;
    *end_ns = bare->end_ns;
    return true;
}

/* pcrun starts a report afresh, and leaves the pieces of earlier runs where they are. */
static bool goes_on_in_live_files(const struct own_runs *own, const char *run)
{
    return own->takes_any_piece || (!own->spans && !own->live) || spans_find(own->spans, run) ||
           spans_find(own->live, run);
}

bool own_runs_exclude(struct own_runs *own, const struct loaded_row *row, enum kinship kinship)
{
    uint64_t start_ns = own->not_before_ns, end_ns = UINT64_MAX;
    if (kinship == KIN_ROTATED && !goes_on_in_live_files(own, row->text[COLUMN_RUN]))
        return true;
    if (kinship > KIN_ROTATED && own->spans &&
        !allowed_span(own, row->text[COLUMN_RUN], kinship, &start_ns, &end_ns))
        return true;
    if (row->start_ns >= start_ns && row->start_ns <= end_ns)
        return false;
    /* Region rows have no start, so they go by what their process's other rows have shown. */
    const char *id = row->text[COLUMN_PROCESS_ID];
    struct stranger *stranger;
    if (row->start_ns)
        stranger = HASH_GET_STR(own->strangers, id);
    else
        HASH_FIND_STR(own->strangers, id, stranger);
    return stranger != NULL;
}

struct trial {
    struct own_runs *own;
    struct reader *reader;
    bool found;
};

static void stop_at_own_row(const struct loaded_row *row, void *context)
{
    struct trial *trial = context;
    trial->found = !own_runs_exclude(trial->own, row, trial->reader->file->role.kinship);
    trial->reader->has_enough = trial->found;
}

static void stop_at_first_row(const struct loaded_row *row, void *context)
{
    struct trial *trial = context;
    widen(&trial->own->live, row->text[COLUMN_RUN], 0, 0);
    trial->reader->has_enough = true;
}

/* The real reading is still to come, with its warnings. */
static bool look_into(struct reader *reader, struct found_file *file, row_visitor *visit,
                      void *context)
{
    bool is_read = reader_read(reader, file, visit, context);
    file->read_before = false;
    file->scopes = 0;
    return is_read;
}

static bool has_rows_of(const struct found_file *file, enum kinship kinship)
{
    return file->role.kind == FILE_ROWS && file->role.kinship == kinship;
}

/* A file with a rotated name that was only found in a folder may be a backup, and not a piece. */
static bool is_found_piece(const struct found_file *file)
{
    return has_rows_of(file, KIN_OWN) && !file->named && file_name_is_piece(file->path);
}

static bool needs_trial(const struct found_file *file)
{
    return is_found_piece(file) || (file->role.kind == FILE_ROWS && file->role.kinship != KIN_OWN);
}

/* A piece that cannot be read stays, so that it gets its error. */
static bool is_wanted(struct own_runs *own, struct reader *reader, struct found_file *file)
{
    struct trial trial = {own, reader, false};
    bool is_read = look_into(reader, file, stop_at_own_row, &trial);
    if (file->role.kinship > KIN_ROTATED)
        return trial.found;
    bool is_own = trial.found || file->role.kinship == KIN_OWN;
    return !is_read || (is_own && !reader->warned_of_copy);
}

void own_runs_find(struct own_runs *own, struct files *files, const struct load_request *request,
                   const struct outcome *last)
{
    *own = (struct own_runs){.not_before_ns = request->not_before_ns};
    own->takes_any_piece = run_is_named(request->run) && !own->not_before_ns;
    struct found_file *end = files->list + files->count;
    bool has_kin = false, has_pieces = false;
    for (const struct found_file *file = files->list; file < end; file++) {
        has_kin |= needs_trial(file);
        has_pieces |= has_rows_of(file, KIN_ROTATED) || is_found_piece(file);
    }
    if (!has_kin)
        return;
    struct load_request quietly = {.quiet = true};
    struct reader *reader = reader_create(&quietly);
    if (own->not_before_ns)
        widen(&own->spans, request->run, own->not_before_ns, UINT64_MAX);
    else if (last)
        widen(&own->spans, last->run, last->start_ns, last->start_ns + last->wall_ns);
    for (struct found_file *file = files->list; file < end && !own->not_before_ns; file++) {
        if (!has_rows_of(file, KIN_OWN) || is_found_piece(file))
            continue;
        if (file->role.scope == SCOPE_THREAD)
            look_into(reader, file, spans_widen, &own->spans);
        else if (has_pieces)
            look_into(reader, file, stop_at_first_row, &(struct trial){own, reader, false});
    }
    for (struct found_file *file = files->list; file < end; file++)
        if (needs_trial(file) && !is_wanted(own, reader, file))
            file->role.kind = FILE_UNWANTED;
    reader_destroy(reader);
}

void own_runs_release(struct own_runs *own)
{
    HASH_FREE_ALL(own->spans);
    HASH_FREE_ALL(own->live);
    HASH_FREE_ALL(own->strangers);
}
