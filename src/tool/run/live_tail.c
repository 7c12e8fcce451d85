#include "tool/run/live_tail.h"

#include <stdlib.h>

#include "format/cell.h"
#include "sys/syscall.h"
#include "tool/load/records.h"
#include "tool/run/files.h"

enum { NO_FIELD = -1 };

struct followed {
    UT_hash_handle hh;
    ino_t inode;
    uint64_t offset;
    size_t field_count; /* 0 until the header is read */
    int16_t column_fields[COLUMN_COUNT], event_fields[EVENTS_MAX];
    char path[];
};

static struct followed *files;
static struct records *records;
/* A thread that ends just after a tick writes its row before the frame for that tick is taken. */
static struct activity *in_frame, *in_next_frame;

static struct followed *follow(const char *path)
{
    struct followed *file;
    HASH_FIND_STR(files, path, file);
    if (!file) {
        file = must_alloc(1, sizeof *file + strlen(path) + 1);
        memcpy(file->path, path, strlen(path) + 1);
        HASH_ADD_STR(files, path, file);
    }
    return file;
}

static int16_t field_named(const char *name)
{
    for (size_t field = 0; field < records->field_count; field++)
        if (strcmp(records->fields[field], name) == 0)
            return (int16_t)field;
    return NO_FIELD;
}

static bool read_header(const struct run *run, struct followed *file, int fd)
{
    records_seek(records, fd, 0, 1);
    if (records_peek(records) != RECORD_WHOLE)
        return false;
    file->field_count = records->field_count;
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        file->column_fields[column] = field_named(column_table[column].name);
    for (int i = 0; i < run->events->count; i++)
        file->event_fields[i] = field_named(run->events->events[i].name);
    records_skip_record(records);
    file->offset = MAX_OF(file->offset, records_offset(records));
    return true;
}

static const char *cell(int field)
{
    return field == NO_FIELD ? "" : records->fields[field];
}

/* Without the guard against formulas. */
static const char *text(int field)
{
    const char *guarded = cell(field);
    return guarded + (guarded[0] == '\'' && cell_starts_formula(guarded[1]));
}

static uint64_t number(int field)
{
    uint64_t value;
    return parse_unsigned(cell(field), &value) ? value : 0;
}

static struct activity *new_activity(const struct run *run)
{
    return must_alloc(1, sizeof(struct activity) + (size_t)run->events->count * sizeof(uint64_t));
}

static void add_row(const struct run *run, const struct followed *file, struct activity **table)
{
    const int16_t *fields = file->column_fields;
    struct activity *thread;
    HASH_FIND_STR(*table, cell(fields[COLUMN_THREAD_ID]), thread);
    if (!thread) {
        thread = new_activity(run);
        snprintf(thread->thread_id, sizeof thread->thread_id, "%s", cell(fields[COLUMN_THREAD_ID]));
        HASH_ADD_STR(*table, thread_id, thread);
    }
    snprintf(thread->name, sizeof thread->name, "%s", text(fields[COLUMN_NAME]));
    thread->tid = number(fields[COLUMN_TID]);
    thread->wall_ns += number(fields[COLUMN_WALL_NS]);
    thread->cpu_ns += number(fields[COLUMN_CPU_NS]);
    for (int i = 0; i < run->events->count; i++) {
        thread->counts[i] += number(file->event_fields[i]);
        thread->unmeasured |= (uint64_t) !*cell(file->event_fields[i]) << i;
    }
}

static void read_rows(const struct run *run, struct followed *file, int fd, uint64_t end_tick)
{
    records_seek(records, fd, file->offset, 1);
    for (enum record_state state; (state = records_peek(records)) != RECORD_NONE;) {
        size_t length;
        const char *line = records_line(records, &length);
        if (length == 0 || line[length - 1] != '\n') /* it is still being written */
            break;
        if (state != RECORD_WHOLE || records->field_count != file->field_count) {
            records_skip_line(records);
            continue;
        }
        bool is_over = number(file->column_fields[COLUMN_TICK]) < end_tick;
        if (strcmp(text(file->column_fields[COLUMN_RUN]), run->process.run) == 0)
            add_row(run, file, is_over ? &in_frame : &in_next_frame);
        records_skip_record(records);
    }
    file->offset = records_offset(records);
}

/* With an end_tick of 0, it only skips to the files' ends. */
static void catch_up(const struct run *run, uint64_t end_tick)
{
    size_t count;
    char **paths = files_find(run, scope_table[SCOPE_INTERVAL].file_suffix, &count);
    for (char **path = paths; *path; path++) {
        struct followed *file = follow(*path);
        struct stat status;
        if (stat(*path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        uint64_t size = (uint64_t)status.st_size;
        if (status.st_ino != file->inode || size < file->offset) /* it has been rotated */
            file->offset = file->field_count = 0;
        file->inode = status.st_ino;
        file->offset = end_tick ? file->offset : size;
        int fd = size > file->offset ? sys_open(*path, O_RDONLY, 0) : -1;
        if (fd < 0)
            continue;
        if (file->field_count || read_header(run, file, fd))
            read_rows(run, file, fd, end_tick);
        sys_close(fd);
    }
    files_free_list(paths);
}

void live_tail_start(const struct run *run)
{
    records = records_create();
    records->dialect = (struct dialect){.delimiter = ',', .line_end = '\n'};
    catch_up(run, 0);
}

static int busiest_first(const void *left, const void *right)
{
    const struct activity *a = *(struct activity *const *)left;
    const struct activity *b = *(struct activity *const *)right;
    if (a->cpu_ns != b->cpu_ns)
        return a->cpu_ns < b->cpu_ns ? 1 : -1;
    return (a->tid > b->tid) - (a->tid < b->tid);
}

void live_tail_take(const struct run *run, uint64_t end_tick, struct live_frame *frame)
{
    catch_up(run, end_tick);
    frame->count = 0;
    frame->threads = must_alloc(HASH_COUNT(in_frame) + 1, sizeof(struct activity *));
    frame->total = new_activity(run);
    for (struct activity *thread = in_frame; thread; thread = thread->hh.next) {
        frame->threads[frame->count++] = thread;
        frame->total->cpu_ns += thread->cpu_ns;
        frame->total->wall_ns = MAX_OF(frame->total->wall_ns, thread->wall_ns);
        frame->total->unmeasured |= thread->unmeasured;
        for (int i = 0; i < run->events->count; i++)
            frame->total->counts[i] += thread->counts[i];
    }
    qsort(frame->threads, frame->count, sizeof(struct activity *), busiest_first);
    HASH_CLEAR(hh, in_frame);
    in_frame = in_next_frame;
    in_next_frame = NULL;
}

void live_frame_free(struct live_frame *frame)
{
    for (size_t i = 0; i < frame->count; i++)
        free(frame->threads[i]);
    free(frame->threads);
    free(frame->total);
}
