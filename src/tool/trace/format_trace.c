/* format_trace.c: Chrome's trace JSON, which Perfetto opens. Events are streamed, one a line. */
#include <inttypes.h>
#include <unistd.h>

#include "format/cell.h"
#include "tool/merge/measure.h"
#include "tool/report/format.h"
#include "tool/report/json.h"
#include "tool/trace/tracks.h"

/* The power counters of one host. */
struct machine {
    UT_hash_handle hh;
    uint64_t pid;
    char host[];
};

struct trace {
    FILE *out;
    const struct metrics *metrics;
    struct tracks tracks;
    struct machine *machines;
    bool has_events, names_hosts, names_runs;
    uint64_t timeless_rows;
};

/* Writes an event's common fields; the caller may add its own before close_event. */
static void open_event(struct trace *trace, char phase, uint64_t pid, uint64_t tid)
{
    fprintf(trace->out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64,
            trace->has_events ? "," : "", phase, pid, tid);
    trace->has_events = true;
}

/* The format's unit is the microsecond. */
static void put_time(const struct trace *trace, const char *field, uint64_t ns)
{
    fprintf(trace->out, ",\"%s\":%" PRIu64 ".%03" PRIu64, field, ns / NS_PER_US, ns % NS_PER_US);
}

static void put_moment(const struct trace *trace, uint64_t unix_ns)
{
    put_time(trace, "ts", growth(trace->tracks.zero_ns, unix_ns));
}

/* Takes the args. */
static void close_event(const struct trace *trace, const char *category, const char *name,
                        json_t *args)
{
    json_t *rest = json_pack("{ss so so}", "cat", category, "name", json_text(name), "args", args);
    char *text = json_dumps(rest, JSON_COMPACT | JSON_REAL_PRECISION(9));
    fprintf(trace->out, ",%s", text + 1);
    free(text);
    json_decref(rest);
}

static void write_name(struct trace *trace, const char *kind, uint64_t pid, uint64_t tid,
                       const char *name)
{
    open_event(trace, 'M', pid, tid);
    close_event(trace, "__metadata", kind, json_pack("{so}", "name", json_text(name)));
}

/* A process that execs is named after its last program. */
static void name_process(struct trace *trace, const struct image *image)
{
    const struct loaded_row *row = image->last;
    char storage[1024];
    struct text name = TEXT_OVER(storage);
    if (!row_is_rankless(row))
        text_format(&name, "rank %" PRIu64 ": ", row->rank);
    text_put(&name, row->text[COLUMN_PROGRAM]);
    if (trace->names_hosts)
        text_format(&name, " on %s", row->text[COLUMN_HOST]);
    if (trace->names_runs)
        text_format(&name, " in %s", row->text[COLUMN_RUN]);
    if (image->pid != row->pid)
        text_format(&name, " (pid %" PRIu64 ")", row->pid);
    write_name(trace, "process_name", image->pid, image->pid, name.data);
}

static void set_arg(json_t *args, const char *name, const char *suffix, json_t *value)
{
    char *joined = must_format("%s%s", name, suffix);
    json_t *key = json_text(joined);
    json_object_set_new(args, json_string_value(key), value);
    json_decref(key);
    free(joined);
}

static json_t *notes_of(const struct loaded_row *row)
{
    char storage[NOTE_COUNT * sizeof note_table->code];
    struct text notes = TEXT_OVER(storage);
    notes_write(&notes, row->notes);
    return json_string(notes.data);
}

/* The row's cells under their columns' names. Perfetto drops nulls, so an empty cell is text. */
static json_t *args_of(const struct trace *trace, const struct loaded_row *row)
{
    static const enum column texts[] = {COLUMN_COMMAND, COLUMN_ENTRY, COLUMN_HOST,  COLUMN_RUN,
                                        COLUMN_END,     COLUMN_MODE,  COLUMN_PARENT};
    json_t *args = json_pack("{so so so}", "pid", json_count(row->pid), "tid", json_count(row->tid),
                             "rank", json_count(row->rank));
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        if (*row->text[texts[index]])
            set_arg(args, column_table[texts[index]].name, "", json_text(row->text[texts[index]]));
    for (int metric = 0; metric < row->metric_count; metric++) {
        struct loaded_count count = row->counts[metric];
        if ((count.measured || count.in_file) && !trace->metrics->list[metric].raw)
            set_arg(args, trace->metrics->list[metric].name, "",
                    count.measured ? json_count(count.value) : json_string("not measured"));
    }
    if (row->notes)
        set_arg(args, "note", "", notes_of(row));
    return args;
}

static void write_thread(const struct loaded_row *row, void *context)
{
    struct trace *trace = context;
    struct track *track = row->start_ns ? tracks_add(&trace->tracks, row) : NULL;
    if (!track) {
        trace->timeless_rows++;
        return;
    }
    /* Slices on one track must not overlap, as rounding could make those of an exec do. */
    const struct image *image = track->image;
    track->end_ns = row_end_ns(row);
    if (image->next_start_ns)
        track->end_ns = MIN_OF(track->end_ns, image->next_start_ns);
    if (!image->next_start_ns || track->tid != image->pid)
        write_name(trace, "thread_name", image->pid, track->tid, track->name);
    open_event(trace, 'X', image->pid, track->tid);
    put_moment(trace, row->start_ns);
    put_time(trace, "dur", growth(row->start_ns, track->end_ns));
    close_event(trace, scope_table[row->scope].name, track->name, args_of(trace, row));
}

static void write_mark(struct trace *trace, uint64_t pid, uint64_t tid, uint64_t unix_ns,
                       const char *name, const struct loaded_row *row)
{
    open_event(trace, 'i', pid, tid);
    fputs(",\"s\":\"t\"", trace->out);
    put_moment(trace, unix_ns);
    close_event(trace, scope_table[row->scope].name, name, args_of(trace, row));
}

/* A report has a region's totals and not its times, so it becomes a mark at its thread's end. */
static void write_region(const struct loaded_row *row, void *context)
{
    struct trace *trace = context;
    const struct track *track = tracks_find(&trace->tracks, row);
    if (!track)
        return;
    char *name = must_format("total of %s", row->text[COLUMN_REGION]);
    write_mark(trace, track->image->pid, track->tid, growth(1, track->end_ns), name, row);
    free(name);
}

/* A counter keeps its value until the next, and cannot be empty: a mark says where it is stale. */
static void write_rates(struct trace *trace, const struct track *track,
                        const struct loaded_row *row, bool has_ended)
{
    double wall_ns = (double)row_count(row, METRIC_WALL_NS).value;
    json_t *rates = json_object();
    for (int metric = METRIC_CPU_NS; metric < row->metric_count; metric++) {
        const struct metric *column = &trace->metrics->list[metric];
        bool is_time = metric_is_time(trace->metrics, metric);
        double rate = (double)row->counts[metric].value * (is_time ? 100 : 1e9) / wall_ns;
        if (row->counts[metric].measured && !column->raw)
            set_arg(rates, metric == METRIC_CPU_NS ? "CPU" : column->name, is_time ? " %" : "/s",
                    json_real(has_ended ? 0 : rate));
    }
    char *name = must_format("%s [%" PRIu64 "]", track->name, row->tid);
    open_event(trace, 'C', track->image->pid, track->tid);
    put_moment(trace, has_ended ? MIN_OF(row_end_ns(row), track->end_ns) : row->start_ns);
    close_event(trace, "interval", name, rates);
    free(name);
}

static bool has_hole(const struct loaded_row *row, uint64_t measured_before)
{
    for (int metric = 0; metric < MIN_OF(row->metric_count, 64); metric++)
        if (!row->counts[metric].measured && (measured_before >> metric & 1))
            return true;
    return false;
}

static void write_interval(const struct loaded_row *row, void *context)
{
    const uint64_t rounding_ns = 2 * NS_PER_US;
    struct trace *trace = context;
    struct track *track = tracks_find(&trace->tracks, row);
    if (!track || !row->start_ns || !row_count(row, METRIC_WALL_NS).value)
        return;
    write_rates(trace, track, row, false);
    if (row_end_ns(row) + rounding_ns >= track->end_ns)
        write_rates(trace, track, row, true);
    if (has_hole(row, track->counters))
        write_mark(trace, track->image->pid, track->tid, row->start_ns, "not measured", row);
    for (int metric = 0; metric < MIN_OF(row->metric_count, 64); metric++)
        track->counters |= (uint64_t)row->counts[metric].measured << metric;
}

static uint64_t pid_of_machine(struct trace *trace, const char *host)
{
    struct machine *machine;
    HASH_FIND_STR(trace->machines, host, machine);
    if (!machine) {
        machine = must_alloc(1, sizeof *machine + strlen(host) + 1);
        machine->pid = tracks_spare_number(&trace->tracks);
        stpcpy(machine->host, host);
        HASH_ADD_KEYPTR(hh, trace->machines, machine->host, (unsigned)strlen(host), machine);
        char *name = must_format("power of %s", host);
        write_name(trace, "process_name", machine->pid, machine->pid, name);
        free(name);
    }
    return machine->pid;
}

static void write_power(const struct loaded_row *row, void *context)
{
    struct trace *trace = context;
    struct loaded_count energy = row_count(row, METRIC_ENERGY_UJ),
                        wall = row_count(row, METRIC_WALL_NS);
    if (!row->start_ns || !wall.value)
        return;
    uint64_t pid = pid_of_machine(trace, row->text[COLUMN_HOST]);
    char *name = must_format("%s, socket %s%s", row->text[COLUMN_DOMAIN], row->text[COLUMN_SOCKET],
                             energy.measured ? "" : ": not measured");
    if (energy.measured) {
        open_event(trace, 'C', pid, pid);
        put_moment(trace, row->start_ns);
        close_event(trace, "energy", name,
                    json_pack("{sf}", "W", (double)energy.value * 1e3 / (double)wall.value));
    } else {
        write_mark(trace, pid, pid, row->start_ns, name, row);
    }
    free(name);
}

static bool write_events(struct trace *trace, struct loader *loader)
{
    char stamp[32];
    struct text zero = TEXT_OVER(stamp);
    cell_put_time(&zero, trace->tracks.zero_ns);
    fprintf(trace->out,
            "{\"displayTimeUnit\":\"ms\",\"otherData\":{\"version\":\"pcshim " PCSHIM_VERSION
            "\",\"start\":\"%s\"},\"traceEvents\":[",
            stamp);
    for (const struct image *image = trace->tracks.images; image; image = image->hh.next)
        if (!image->next_start_ns)
            name_process(trace, image);
    bool fine = loader_threads(loader, write_thread, trace) &&
                loader_regions(loader, write_region, trace) &&
                loader_rows(loader, IN_INTERVALS, write_interval, trace) &&
                loader_rows(loader, IN_ENERGY, write_power, trace);
    fputs("\n]}\n", trace->out);
    if (trace->timeless_rows)
        complain("warning: the trace leaves out %" PRIu64 " row%s with no start time",
                 trace->timeless_rows, trace->timeless_rows == 1 ? "" : "s");
    return fine;
}

static bool print_trace(const struct report *report, FILE *out)
{
    struct summary summary;
    struct trace trace = {.out = out, .metrics = loader_metrics(report->loader)};
    json_start();
    if (isatty(fileno(out)))
        loader_hide_progress(report->loader);
    if (report->keys)
        complain("warning: a trace always shows each thread, so --by has no effect");
    bool fine = report_summarize(report, 0, 0, &summary) &&
                loader_threads(report->loader, tracks_note, &trace.tracks);
    if (fine) {
        report_warn_of_gaps(&summary);
        tracks_settle(&trace.tracks);
        trace.names_runs = summary.run_count > 1;
        for (size_t index = 0; index < summary.run_count; index++)
            trace.names_hosts |= summary.runs[index]->total.hosts_differ;
        fine = write_events(&trace, report->loader);
    }
    HASH_FREE_ALL(trace.machines);
    tracks_release(&trace.tracks);
    summary_release(&summary);
    return fine;
}

REPORT_FORMAT(trace_format) = {.name = "trace", .print = print_trace};
