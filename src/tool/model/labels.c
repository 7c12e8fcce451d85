/* labels.c: what a group has in the columns that never add up. */
#include "tool/model/columns.h"

#include "format/cell.h"
#include "tool/model/coverage.h"
#include "tool/read/pool.h"

static char storage[NOTE_COUNT * sizeof note_table[0].code + POOL_NAME_SIZE];

bool label_is_settled(enum fixed_column label, unsigned keys)
{
    enum { IN_A_PROCESS = KEY_PROCESS | KEY_THREAD };
    static const unsigned settling_keys[] = {
        [OF_HOST] = KEY_HOST | KEY_RANK | IN_A_PROCESS,
        [OF_RANK] = KEY_RANK | IN_A_PROCESS,
        [OF_PROGRAM] = KEY_PROGRAM | KEY_POOL | IN_A_PROCESS,
        [OF_PROCESS] = IN_A_PROCESS,
        [OF_NAME] = KEY_NAME | KEY_POOL | KEY_THREAD,
        [OF_POOL] = KEY_POOL | KEY_THREAD,
        [OF_THREAD] = KEY_THREAD,
        [OF_REGION] = KEY_REGION,
        [OF_WAIT] = KEY_WAIT,
    };
    enum owner owner = column_table[label].owner;
    if (label == COLUMN_SCOPE)
        return keys_keep_threads(keys);
    if (label == COLUMN_RUN)
        return !keys_join_runs(keys);
    return owner == OF_RUN || owner == OF_ROW || (keys & settling_keys[owner]);
}

/* The rows' own, and those that only merging can give. */
static const char *notes_of(const struct line *line)
{
    const struct group *group = line->group;
    unsigned scopes = keys_scopes(line->keys);
    bool partial = false, absent = false;
    for (int amount = 0; amount < line->amounts->count; amount++) {
        if (!(line->amounts->list[amount].scopes & scopes))
            continue;
        partial |= amount != AMOUNT_WALL_NS && group_is_partial(group, amount);
        absent |= amount >= AMOUNT_FIRST_EVENT && !group_sum(group, amount)->rows &&
                  !row_amount(group->first, amount).in_file;
    }
    struct text notes = TEXT_OVER(storage);
    notes_write(&notes, group->notes);
    if (partial)
        text_format(&notes, "%spartial", notes.length ? " " : "");
    if (absent)
        text_format(&notes, "%sno-column", notes.length ? " " : "");
    if (group->from_intervals)
        text_format(&notes, "%sfrom-intervals", notes.length ? " " : "");
    return storage;
}

static const char *program_of(const struct line *line)
{
    const struct loaded_row *row = line->group->first;
    if (line->keys & (KEY_PROCESS | KEY_THREAD))
        return row->text[COLUMN_PROGRAM];
    /* One pool holds every program's unattributed time. */
    return !(line->keys & KEY_PROGRAM) && (row->notes & NOTE_NO_THREAD) ? row->text[COLUMN_NAME]
                                                                        : row_program(row);
}

static const char *text_of(enum fixed_column label, const struct line *line)
{
    const struct group *group = line->group;
    const char *const *text = group->first->text;
    struct text start = TEXT_OVER(storage);
    switch (label) {
    case COLUMN_SCOPE:
        return scope_table[group->first->scope].name;
    case COLUMN_HOST:
        return group->hosts_differ ? "(several)" : text[label];
    case COLUMN_JOB:
        if (group->jobs_differ)
            return "(several)";
        return *text[label] ? text[label] : NULL;
    case COLUMN_PROGRAM:
        return program_of(line);
    case COLUMN_NAME:
        if (!group->names_differ)
            return text[label];
        pool_name(text[label], text[COLUMN_PROGRAM], storage);
        return storage;
    case COLUMN_START:
        cell_put_time(&start, group->start_ns);
        return group->start_ns ? storage : NULL;
    case COLUMN_MODE:
        return group->modes_differ ? "mixed" : text[label];
    case COLUMN_WAIT:
        return wait_kind_name(wait_kind_named(text[label]));
    case COLUMN_HOLDER:
        return group->holder_count ? group->holders->name : "";
    case COLUMN_ALLOWED_CPUS:
        return *text[label] ? text[label] : NULL;
    case COLUMN_NOTE:
        return notes_of(line);
    default:
        return text[label];
    }
}

struct datum label_read(const struct column *column, const struct line *line)
{
    const struct group *group = line->group;
    if (line->is_sum && column_table[column->label].owner != OF_ROW)
        return (struct datum){.kind = DATUM_BLANK};
    if (column->label == COLUMN_COUNTED_PCT)
        return datum_real(group->counted_pct);
    uint64_t number = group->first->number[column->label];
    if (column->label == COLUMN_HELD_SAMPLES)
        number = group->holder_count ? group->holders->samples : NO_NUMBER;
    if (number == NO_NUMBER && column->label >= COLUMN_LAST_CPU)
        return (struct datum){.kind = DATUM_MISSING};
    if (column->unit == UNIT_ID)
        return datum_whole(number);
    const char *text = text_of(column->label, line);
    return (struct datum){.kind = text ? DATUM_TEXT : DATUM_MISSING, .text = text};
}
