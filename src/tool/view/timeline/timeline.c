/* timeline.c: Chrome's trace JSON, which Perfetto opens. Events are streamed, one a line. */
#include <inttypes.h>

#include "format/cell.h"
#include "tool/base/json.h"
#include "tool/view/report.h"
#include "tool/view/timeline/tracks.h"

/* The power counters of one host. */
struct machine {
    UT_hash_handle hh;
    uint64_t pid;
};

struct timeline {
    FILE *out;
    const struct amounts *amounts;
    const struct columns *columns;
    struct tracks tracks;
    struct machine *machines;
    bool has_events, names_hosts, names_runs;
    uint64_t timeless_rows;
};

/* Writes an event's common fields; the caller may add its own before close_event. */
static void open_event(struct timeline *timeline, char phase, uint64_t pid, uint64_t tid)
{
    fprintf(timeline->out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64,
            timeline->has_events ? "," : "", phase, pid, tid);
    timeline->has_events = true;
}

/* The format's unit is the microsecond. */
static void put_time(const struct timeline *timeline, const char *field, uint64_t ns)
{
    fprintf(timeline->out, ",\"%s\":%" PRIu64 ".%03" PRIu64, field, ns / NS_PER_US, ns % NS_PER_US);
}

static void put_moment(const struct timeline *timeline, uint64_t unix_ns)
{
    put_time(timeline, "ts", growth(timeline->tracks.zero_ns, unix_ns));
}

/* Takes over the args. */
static void close_event(const struct timeline *timeline, const char *category, const char *name,
                        json_t *args)
{
    json_t *rest = json_pack("{ss so so}", "cat", category, "name", json_text(name), "args", args);
    char *text = json_dumps(rest, JSON_COMPACT | JSON_REAL_PRECISION(9));
    fprintf(timeline->out, ",%s", text + 1); /* open_event has written the { */
    free(text);
    json_decref(rest);
}

static void write_name(struct timeline *timeline, const char *kind, uint64_t pid, uint64_t tid,
                       const char *name)
{
    open_event(timeline, 'M', pid, tid);
    close_event(timeline, "__metadata", kind, json_pack("{so}", "name", json_text(name)));
}

/* A process that execs is named after its last program. */
static void name_process(struct timeline *timeline, const struct image *image)
{
    const struct loaded_row *row = image->last;
    char storage[1024];
    struct text name = TEXT_OVER(storage);
    if (!row_is_rankless(row))
        text_format(&name, "rank %" PRIu64 ": ", row->number[COLUMN_RANK]);
    text_put(&name, image->is_remainder ? row_program(row) : row->text[COLUMN_PROGRAM]);
    if (timeline->names_hosts)
        text_format(&name, " on %s", row->text[COLUMN_HOST]);
    if (timeline->names_runs)
        text_format(&name, " in %s", row->text[COLUMN_RUN]);
    if (image->pid != row->number[COLUMN_PID] && !image->is_remainder)
        text_format(&name, " (pid %" PRIu64 ")", row->number[COLUMN_PID]);
    write_name(timeline, "process_name", image->pid, image->pid, name.data);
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

/* Adds the metrics that can be worked out from this one row. A counter that has ended goes to 0. */
static void set_metrics(const struct timeline *timeline, json_t *args, const struct loaded_row *row,
                        bool has_ended)
{
    struct group group = {0};
    FOR_EACH_COLUMN(column, timeline->columns) {
        if (!column->binding)
            continue;
        if (!group.rows)
            group_add_row(&group, row);
        struct datum datum = column_read(
            column, &(struct line){timeline->amounts, KEY_THREAD, &group, &group, false});
        if (datum.kind > DATUM_MISSING)
            set_arg(args, column->name, "", json_real(has_ended ? 0 : datum.number));
    }
    group_release(&group);
}

/* The row's cells under their columns' names. Perfetto drops nulls, so an empty cell is text. */
static json_t *args_of(const struct timeline *timeline, const struct loaded_row *row)
{
    static const enum fixed_column texts[] = {COLUMN_COMMAND, COLUMN_ENTRY, COLUMN_HOST,
                                              COLUMN_RUN,     COLUMN_END,   COLUMN_MODE,
                                              COLUMN_PARENT};
    json_t *args = json_pack("{so so so}", "pid", json_count(row->number[COLUMN_PID]), "tid",
                             json_count(row->number[COLUMN_TID]), "rank",
                             json_count(row->number[COLUMN_RANK]));
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        if (*row->text[texts[index]])
            set_arg(args, column_table[texts[index]].name, "", json_text(row->text[texts[index]]));
    for (int amount = 0; amount < row->amount_count; amount++) {
        struct loaded_count count = row->counts[amount];
        if ((count.measured || count.in_file) && !amount_is_raw(timeline->amounts, amount))
            set_arg(args, timeline->amounts->list[amount].name, "",
                    count.measured ? json_count(count.value) : json_string("not measured"));
    }
    set_metrics(timeline, args, row, false);
    if (row->notes)
        set_arg(args, "note", "", notes_of(row));
    return args;
}

static void write_thread(const struct loaded_row *row, void *context)
{
    struct timeline *timeline = context;
    struct track *track = row->start_ns ? tracks_add(&timeline->tracks, row) : NULL;
    if (!track) {
        timeline->timeless_rows++;
        return;
    }
    /* Slices on one track must not overlap, as rounding could make those of an exec do. */
    const struct image *image = track->image;
    track->end_ns = row_end_ns(row);
    if (image->next_start_ns)
        track->end_ns = MIN_OF(track->end_ns, image->next_start_ns);
    if (!image->next_start_ns || track->tid != image->pid)
        write_name(timeline, "thread_name", image->pid, track->tid, track->name);
    open_event(timeline, 'X', image->pid, track->tid);
    put_moment(timeline, row->start_ns);
    put_time(timeline, "dur", growth(row->start_ns, track->end_ns));
    close_event(timeline, scope_table[row->scope].name, track->name, args_of(timeline, row));
}

static void write_mark(struct timeline *timeline, uint64_t pid, uint64_t tid, uint64_t unix_ns,
                       const char *name, const struct loaded_row *row)
{
    open_event(timeline, 'i', pid, tid);
    fputs(",\"s\":\"t\"", timeline->out);
    put_moment(timeline, unix_ns);
    close_event(timeline, scope_table[row->scope].name, name, args_of(timeline, row));
}

/* A report has a region's totals and not its times, so it becomes a mark at its thread's end. */
static void write_region(const struct loaded_row *row, void *context)
{
    struct timeline *timeline = context;
    const struct track *track = tracks_find(&timeline->tracks, row);
    if (!track)
        return;
    char *name = must_format("total of %s", row->text[COLUMN_REGION]);
    write_mark(timeline, track->image->pid, track->tid, growth(1, track->end_ns), name, row);
    free(name);
}

/* A counter keeps its value until the next, and cannot be empty: a mark says where it is stale. */
static void write_rates(struct timeline *timeline, const struct track *track,
                        const struct loaded_row *row, bool has_ended)
{
    double wall_ns = (double)row_amount(row, AMOUNT_WALL_NS).value;
    json_t *rates = json_object();
    for (int amount = AMOUNT_CPU_NS; amount < row->amount_count; amount++) {
        const struct amount *column = &timeline->amounts->list[amount];
        if (!row->counts[amount].measured || amount_is_raw(timeline->amounts, amount))
            continue;
        double value = has_ended ? 0 : (double)row->counts[amount].value;
        const char *name = amount == AMOUNT_CPU_NS ? "CPU" : column->name;
        if (column->adding != ADDS_SUM) /* a level, such as resident memory, has no rate */
            set_arg(rates, name, "", json_real(value));
        else if (column->unit == UNIT_NS)
            set_arg(rates, name, " %", json_real(value * 100 / wall_ns));
        else
            set_arg(rates, name, "/s", json_real(value * 1e9 / wall_ns));
    }
    set_metrics(timeline, rates, row, has_ended);
    char *name = must_format("%s [%" PRIu64 "]", track->name, row->number[COLUMN_TID]);
    open_event(timeline, 'C', track->image->pid, track->tid);
    put_moment(timeline, has_ended ? MIN_OF(row_end_ns(row), track->end_ns) : row->start_ns);
    close_event(timeline, "interval", name, rates);
    free(name);
}

static bool has_hole(const struct loaded_row *row, uint64_t measured_before)
{
    for (int amount = 0; amount < MIN_OF(row->amount_count, 64); amount++)
        if (!row->counts[amount].measured && (measured_before >> amount & 1))
            return true;
    return false;
}

static void write_interval(const struct loaded_row *row, void *context)
{
    const uint64_t rounding_ns = 2 * NS_PER_US;
    struct timeline *timeline = context;
    struct track *track = tracks_find(&timeline->tracks, row);
    if (!track || !row->start_ns || !row_amount(row, AMOUNT_WALL_NS).value)
        return;
    write_rates(timeline, track, row, false);
    if (row_end_ns(row) + rounding_ns >= track->end_ns)
        write_rates(timeline, track, row, true);
    if (has_hole(row, track->counters))
        write_mark(timeline, track->image->pid, track->tid, row->start_ns, "not measured", row);
    for (int amount = 0; amount < MIN_OF(row->amount_count, 64); amount++)
        track->counters |= (uint64_t)row->counts[amount].measured << amount;
}

static uint64_t pid_of_machine(struct timeline *timeline, const char *host)
{
    struct machine *machine = HASH_GET_STR(timeline->machines, host);
    if (!machine->pid) {
        machine->pid = tracks_spare_number(&timeline->tracks);
        char *name = must_format("power of %s", host);
        write_name(timeline, "process_name", machine->pid, machine->pid, name);
        free(name);
    }
    return machine->pid;
}

static void write_power(const struct loaded_row *row, void *context)
{
    struct timeline *timeline = context;
    struct loaded_count energy = row_amount(row, AMOUNT_ENERGY_UJ),
                        wall = row_amount(row, AMOUNT_WALL_NS);
    if (!row->start_ns || !wall.value)
        return;
    uint64_t pid = pid_of_machine(timeline, row->text[COLUMN_HOST]);
    char *name = must_format("%s, socket %s%s", row->text[COLUMN_DOMAIN], row->text[COLUMN_SOCKET],
                             energy.measured ? "" : ": not measured");
    if (energy.measured) {
        open_event(timeline, 'C', pid, pid);
        put_moment(timeline, row->start_ns);
        close_event(timeline, "energy", name,
                    json_pack("{sf}", "W", (double)energy.value * 1e3 / (double)wall.value));
    } else {
        write_mark(timeline, pid, pid, row->start_ns, name, row);
    }
    free(name);
}

static bool write_events(struct timeline *timeline, const struct report *report)
{
    struct loader *loader = report->loader;
    json_t *findings = json_object();
    for (size_t index = 0; index < report->summary.run_count; index++)
        set_arg(findings, report->summary.runs[index]->id, "",
                findings_as_json(report->summary.runs[index], json_text));
    char *said = json_dumps(findings, JSON_COMPACT);
    char stamp[32];
    struct text zero = TEXT_OVER(stamp);
    cell_put_time(&zero, timeline->tracks.zero_ns);
    fprintf(timeline->out,
            "{\"displayTimeUnit\":\"ms\",\"otherData\":{\"version\":\"pcshim " PCSHIM_VERSION
            "\",\"start\":\"%s\",\"findings\":%s},\"traceEvents\":[",
            stamp, said);
    free(said);
    json_decref(findings);
    for (const struct image *image = timeline->tracks.images; image; image = image->hh.next)
        if (!image->next_start_ns)
            name_process(timeline, image);
    bool fine = loader_threads(loader, write_thread, timeline) &&
                loader_sums(loader, IN_REGIONS, write_region, timeline) &&
                loader_rows(loader, IN_INTERVALS, write_interval, timeline) &&
                loader_rows(loader, IN_ENERGY, write_power, timeline);
    fputs("\n]}\n", timeline->out);
    if (timeline->timeless_rows)
        complain("warning: the trace leaves out %" PRIu64 " row%s with no start time",
                 timeline->timeless_rows, timeline->timeless_rows == 1 ? "" : "s");
    return fine;
}

static bool print_timeline(const struct report *report, FILE *out)
{
    const struct summary *summary = &report->summary;
    struct timeline timeline = {.out = out,
                                .amounts = report->amounts,
                                .columns = &report->choice.all,
                                .names_runs = summary->run_count > 1};
    if (report->keys || report->choice.chosen.count || report->choice.sort)
        complain("warning: a trace always shows each thread in full, so --by, --columns and --sort "
                 "have no effect");
    for (size_t index = 0; index < summary->run_count; index++)
        timeline.names_hosts |= summary->runs[index]->total.hosts_differ;
    bool fine = loader_threads(report->loader, tracks_note, &timeline.tracks);
    tracks_settle(&timeline.tracks);
    fine = fine && write_events(&timeline, report);
    HASH_FREE_ALL(timeline.machines);
    tracks_release(&timeline.tracks);
    return fine;
}

REPORT_FORMAT(timeline_format) = {.name = "trace", .parts = WITH_POOLS, .print = print_timeline};
