#include "format/row.h"

#include <string.h>

#include "format/cell.h"
#include "format/tick.h"

struct row row_of_interval(const struct thread_identity *thread, const struct timespan *span,
                           uint64_t interval_ns)
{
    return (struct row){.scope = SCOPE_INTERVAL,
                        .thread = thread,
                        .span = span,
                        .tick = tick_at(span->start_ns, interval_ns)};
}

static bool scope_has(enum scope scope, unsigned scopes)
{
    return scopes & 1U << scope;
}

static int event_count(enum scope scope, const struct layout *layout)
{
    return scope_has(scope, IN_COUNTED) ? layout->events->count : 0;
}

static void put_event_column(struct text *out, const char *event, const char *suffix)
{
    char storage[EVENT_NAME_SIZE + sizeof RAW_ENABLED_SUFFIX];
    struct text name = TEXT_OVER(storage);
    text_put(&name, event);
    text_put(&name, suffix);
    text_put_char(out, ',');
    cell_put_text(out, name.data);
}

void row_write_header(struct text *out, enum scope scope, const struct layout *layout)
{
    for (enum fixed_column column = 0; column < COLUMN_COUNT; column++) {
        if (!scope_has(scope, column_table[column].scopes))
            continue;
        if (column != COLUMN_SCOPE)
            text_put_char(out, ',');
        text_put(out, column_table[column].name);
    }
    for (int i = 0; i < event_count(scope, layout); i++) {
        const char *name = layout->events->events[i].name;
        put_event_column(out, name, "");
        if (layout->raw) {
            put_event_column(out, name, RAW_VALUE_SUFFIX);
            put_event_column(out, name, RAW_ENABLED_SUFFIX);
            put_event_column(out, name, RAW_RUNNING_SUFFIX);
        }
    }
    text_put_char(out, '\n');
}

static void put_name(struct text *out, const char *name)
{
    cell_put_text(out, *name ? name : "(unnamed)");
}

static void put_number_if(struct text *out, bool known, uint64_t number)
{
    if (known)
        text_put_unsigned(out, number);
}

/* Rounded down, so that 100 always means "never off its counter". */
static void put_counted_share(struct text *out, const struct timespan *span, int events)
{
    enum { WHOLE = 10000 };
    uint64_t lowest = UINT64_MAX;
    for (int i = 0; span->cells && i < events; i++) {
        const struct cell *cell = &span->cells[i];
        if (cell->has_raw && cell->raw.running_ns < cell->raw.enabled_ns)
            lowest = MIN_OF(lowest, (uint64_t)((unsigned __int128)cell->raw.running_ns * WHOLE /
                                               cell->raw.enabled_ns));
        else if (cell->measured)
            lowest = MIN_OF(lowest, (uint64_t)WHOLE);
    }
    if (lowest == WHOLE)
        text_put(out, "100");
    else if (lowest < WHOLE)
        text_format(out, "%lu.%02lu", lowest / 100, lowest % 100);
}

/* The columns that show one of the kernel's figures as it is. */
static const struct {
    uint8_t part, offset;
} usage_cells[COLUMN_COUNT] = {
    [COLUMN_CPU_NS] = {USAGE_CPU, offsetof(struct usage, cpu_ns)},
    [COLUMN_USER_NS] = {USAGE_SPLIT, offsetof(struct usage, user_ns)},
    [COLUMN_VOLUNTARY_SWITCHES] = {USAGE_SWITCHES, offsetof(struct usage, voluntary_switches)},
    [COLUMN_INVOLUNTARY_SWITCHES] = {USAGE_SWITCHES, offsetof(struct usage, involuntary_switches)},
};

uint64_t *usage_cell(const struct usage *usage, enum fixed_column column)
{
    return usage_cells[column].part ? (uint64_t *)((const char *)usage + usage_cells[column].offset)
                                    : NULL;
}

static void put_allowed_cpus(struct text *out, const struct seat *seat)
{
    size_t start = out->length;
    seat_put_allowed(out, seat);
    if (!memchr(out->data + start, ',', out->length - start))
        return;
    text_cut(out, start);
    text_put_char(out, '"');
    seat_put_allowed(out, seat);
    text_put_char(out, '"');
}

static const char end_names[][16] = {
    [END_CANCEL] = "cancel",   [END_RETURN] = "return",   [END_PTHREAD_EXIT] = "pthread_exit",
    [END_EXIT] = "exit",       [END_EXEC] = "exec",       [END_SIGNAL] = "signal",
    [END_DAEMON] = "daemon",   [END_SECCOMP] = "seccomp", [END_DETACH] = "detach",
    [END_UNKNOWN] = "unknown",
};

/* With no default, so that the compiler warns of a column that has no case. */
static void put_cell(struct text *out, const struct row *row, enum fixed_column column,
                     const struct layout *layout)
{
    const struct process_identity *process = row->process;
    const struct thread_identity *thread = row->thread;
    const struct timespan *span = row->span;
    switch (column) {
    case COLUMN_SCOPE:
        return text_put(out, scope_table[row->scope].name);
    case COLUMN_RUN:
        return put_name(out, process->run);
    case COLUMN_HOST:
        return put_name(out, process->host);
    case COLUMN_RANK:
        return text_put_unsigned(out, process->placement.rank);
    case COLUMN_RANKS:
        return text_put_unsigned(out, process->placement.ranks);
    case COLUMN_PROCESS_ID:
        return identity_put_process_id(out, process);
    case COLUMN_THREAD_ID:
        return text_format(out, "t%016lx-%lu", process->id, thread->serial);
    case COLUMN_PID:
        return text_put_unsigned(out, (uint64_t)process->pid);
    case COLUMN_PPID:
        return text_put_unsigned(out, (uint64_t)process->ppid);
    case COLUMN_TID:
        return text_put_unsigned(out, (uint64_t)thread->tid);
    case COLUMN_PROGRAM:
        return put_name(out, process->program);
    case COLUMN_COMMAND:
        return put_name(out, process->command);
    case COLUMN_NAME:
        return put_name(out, thread->name);
    case COLUMN_ENTRY:
        return put_name(out, thread->entry);
    case COLUMN_REGION:
        return put_name(out, row->region);
    case COLUMN_PARENT:
        return cell_put_text(out, row->parent);
    case COLUMN_DEPTH:
        return text_put_unsigned(out, row->depth);
    case COLUMN_CALLS:
        return text_put_unsigned(out, row->calls);
    case COLUMN_TICK:
        return put_number_if(out, row->tick != 0, row->tick);
    case COLUMN_SOCKET:
        return text_put_unsigned(out, row->socket);
    case COLUMN_DOMAIN:
        return cell_put_text(out, row->domain);
    case COLUMN_SOURCE:
        return cell_put_text(out, row->source);
    case COLUMN_START:
        return cell_put_time(out, span->start_ns);
    case COLUMN_WALL_NS:
        return text_put_unsigned(out, span->wall_ns);
    case COLUMN_CPU_NS:
    case COLUMN_USER_NS:
    case COLUMN_VOLUNTARY_SWITCHES:
    case COLUMN_INVOLUNTARY_SWITCHES:
        return put_number_if(out, span->usage.known & usage_cells[column].part,
                             *usage_cell(&span->usage, column));
    case COLUMN_SYSTEM_NS:
        return put_number_if(out, span->usage.known & USAGE_SPLIT,
                             span->usage.cpu_ns - span->usage.user_ns);
    case COLUMN_ENERGY_UJ:
        return put_number_if(out, !row->energy_missing, row->energy_uj);
    case COLUMN_END:
        return text_put(out, end_names[row->end]);
    case COLUMN_MODE:
        return text_put(out,
                        layout->events->user_only || thread->user_only ? "user" : "user+kernel");
    case COLUMN_COUNTED_PCT:
        return put_counted_share(out, span, layout->events->count);
    case COLUMN_TITLE:
        return cell_put_text(out, process->title);
    case COLUMN_ROUTINE:
        return cell_put_text(out, thread->routine);
    case COLUMN_LAST_CPU:
        return put_number_if(out, thread->seat.knows_last_cpu, thread->seat.last_cpu);
    case COLUMN_ALLOWED_CPUS:
        return put_allowed_cpus(out, &thread->seat);
    case COLUMN_PEAK_RSS_BYTES:
    case COLUMN_RSS_BYTES:
        return put_number_if(out, span->memory_bytes != 0, span->memory_bytes);
    case COLUMN_WAIT:
        return text_put(out, row->wait.kind);
    case COLUMN_OBJECT:
        return cell_put_text(out, row->wait.object);
    case COLUMN_SITE:
        return cell_put_text(out, row->wait.site);
    case COLUMN_STACK:
        return cell_put_text(out, row->wait.stack);
    case COLUMN_WAIT_NS:
        return text_put_unsigned(out, row->wait.ns);
    case COLUMN_SAMPLES:
        return text_put_unsigned(out, row->wait.samples);
    case COLUMN_HOLDER:
        return cell_put_text(out, row->wait.holder);
    case COLUMN_HELD_SAMPLES:
        return put_number_if(out, *row->wait.holder, row->wait.held_samples);
    case COLUMN_JOB:
        return cell_put_text(out, process->placement.job);
    case COLUMN_NOTE:
        return notes_write(out, span->notes);
    case COLUMN_COUNT:
        break;
    }
}

static void put_event(struct text *out, const struct cell *cell, bool raw)
{
    const uint64_t raw_figures[] = {cell->raw.value, cell->raw.enabled_ns, cell->raw.running_ns};
    text_put_char(out, ',');
    put_number_if(out, cell->measured, cell->value);
    for (size_t i = 0; raw && i < COUNT_OF(raw_figures); i++) {
        text_put_char(out, ',');
        /* A counter that never ran has times, but no count. */
        put_number_if(out, cell->has_raw && (i > 0 || cell->measured), raw_figures[i]);
    }
}

void row_write(struct text *out, const struct row *row, const struct layout *layout)
{
    static const struct cell empty;
    for (enum fixed_column column = 0; column < COLUMN_COUNT; column++) {
        if (!scope_has(row->scope, column_table[column].scopes))
            continue;
        if (column != COLUMN_SCOPE)
            text_put_char(out, ',');
        put_cell(out, row, column, layout);
    }
    for (int i = 0; i < event_count(row->scope, layout); i++)
        put_event(out, row->span->cells ? &row->span->cells[i] : &empty, layout->raw);
    text_put_char(out, '\n');
}
