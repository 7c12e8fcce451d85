#include "tool/profile/process.h"

#include <fcntl.h>
#include <stdlib.h>

#include "record/perf_mappings.h"
#include "sys/file.h"
#include "tool/base/figure.h"
#include "tool/read/pool.h"

struct mapping {
    const struct mapping_record *record;
    uint64_t time;
    struct module *module; /* once it is needed */
};

struct anonymous_range {
    UT_hash_handle hh; /* keyed by its start and length */
    bool is_seen;
};

/* The kernel reuses a tid, so each has a list of lives, the newest first. */
struct thread_life {
    UT_hash_handle hh;
    const struct perf_event_header *first_record;
    const char *name;
    uint64_t named_at;
    const struct frame *pool;
    struct thread_life *earlier;
};

/* What an address meant for a time. */
struct place {
    UT_hash_handle hh;
    uint64_t address, from, until;
    const struct site *site;
    struct site jit_site;
};

static struct thread_life *life_of(struct process *process, uint32_t tid)
{
    return HASH_GET(process->threads, &tid, sizeof tid);
}

static void note_birth(struct process *process, const struct task_record *record)
{
    struct thread_life *life = life_of(process, record->tid);
    if (life->name)
        life->earlier = memcpy(must_alloc(1, sizeof *life), life, sizeof *life);
    life->first_record = &record->header;
    life->name = NULL;
    life->named_at = 0;
}

static void note_name(struct process *process, const struct name_record *record)
{
    const char *name = record_string(&record->header, sizeof *record);
    if (!name)
        return;
    struct thread_life *life = life_of(process, record->tid);
    process->pid = record->pid;
    if (record_time(&record->header) >= life->named_at) {
        life->named_at = record_time(&record->header);
        life->name = name;
    }
}

/* A JIT may change the protection of its memory thousands of times a second, and each time the
 * kernel tells of that memory again. */
static bool is_a_repeat(struct process *process, const struct mapping_record *record)
{
    if (!mapping_is_anonymous(record)) {
        HASH_FREE_ALL(process->anonymous);
        return false;
    }
    const uint64_t key[] = {record->start, record->length};
    struct anonymous_range *range = HASH_GET(process->anonymous, key, sizeof key);
    bool was_seen = range->is_seen;
    range->is_seen = true;
    return was_seen;
}

static void note_mapping(struct process *process, const struct mapping_record *record)
{
    if (!(record->header.misc & PERF_RECORD_MISC_MMAP_DATA) && !is_a_repeat(process, record))
        APPEND_TO(process->mappings, process->mapping_count) =
            (struct mapping){record, record_time(&record->header), NULL};
}

static void note_count(struct process *process, const struct read_record *record)
{
    count_add(&process->count,
              &(struct count){record->value, record->enabled_ns, record->running_ns});
}

static void survey_record(struct process *process, const struct perf_event_header *record)
{
    size_t size = growth(sizeof(struct sideband_trailer), record->size);
    if (record->type == PERF_RECORD_SAMPLE)
        process->samples++;
    else if (record->type == PERF_RECORD_THROTTLE)
        process->throttles++;
    else if (record->type == PERF_RECORD_LOST && size >= sizeof(struct lost_record))
        process->lost += ((const struct lost_record *)record)->count;
    else if (record->type == PERF_RECORD_LOST_SAMPLES && size >= 2 * sizeof(uint64_t))
        process->lost += *(const uint64_t *)(record + 1);
    else if (record->type == PERF_RECORD_READ && size >= sizeof(struct read_record))
        note_count(process, (const void *)record);
    else if (record->type == PERF_RECORD_FORK && size >= sizeof(struct task_record))
        note_birth(process, (const void *)record);
    else if (record->type == PERF_RECORD_COMM && size > sizeof(struct name_record))
        note_name(process, (const void *)record);
    else if (record->type == PERF_RECORD_MMAP2 &&
             record_string(record, sizeof(struct mapping_record)))
        note_mapping(process, (const void *)record);
}

void process_survey(struct process *process)
{
    const struct stream *stream = process->stream;
    for (const struct perf_event_header *record = NULL; (record = stream_next(stream, record));) {
        survey_record(process, record);
        process->is_cut = (const char *)record + record->size != stream->data + stream->size;
    }
    char boot[40];
    boot_id_read(boot);
    process->same_boot = *boot && strcmp(boot, stream->boot) == 0;
}

static struct thread_life *life_at(struct process *process, const struct perf_event_header *record,
                                   uint32_t tid)
{
    struct thread_life *life = life_of(process, tid);
    while (life->earlier && record < life->first_record)
        life = life->earlier;
    return life;
}

const struct frame *process_thread(struct process *process, const struct perf_event_header *record,
                                   uint32_t tid)
{
    const char *name = life_at(process, record, tid)->name;
    return tree_frame(process->modules->tree, FRAME_THREADS,
                      name && *name ? name : process->stream->program, figure_exact(tid).text);
}

const struct frame *process_pool(struct process *process, const struct perf_event_header *record,
                                 uint32_t tid)
{
    struct thread_life *life = life_at(process, record, tid);
    if (life->pool)
        return life->pool;
    /* A script's threads are named after it, and not after its interpreter. */
    const char *program = process->stream->program,
               *main_name = life_of(process, process->pid)->name;
    char pool[POOL_NAME_SIZE];
    const char *name = tid == process->pid ? MAIN_THREAD : UNNAMED_THREADS;
    bool as_main =
        life->name && main_name && tid != process->pid && strcmp(life->name, main_name) == 0;
    if (life->name && *life->name && !as_main && !thread_is_unnamed(life->name, program)) {
        pool_name(life->name, program, pool);
        name = pool;
    } else {
        life->pool =
            nameless_find(process->nameless, process->stream->run, program, process->pid, tid);
    }
    if (!life->pool)
        life->pool = tree_frame(process->modules->tree, FRAME_THREADS, name, "");
    return life->pool;
}

/* The last mapping of the address before that time. Failing that, the first one after it, since a
 * mapping that was noticed late bears a late time. Notes in place how long the answer holds. */
static struct mapping *find_mapping(struct process *process, struct place *place, uint64_t time)
{
    struct mapping *before = NULL, *after = NULL;
    for (size_t i = 0; i < process->mapping_count; i++) {
        struct mapping *mapping = &process->mappings[i];
        if (place->address - mapping->record->start >= mapping->record->length)
            continue;
        if (mapping->time <= time && (!before || mapping->time >= before->time))
            before = mapping;
        else if (mapping->time > time && (!after || mapping->time < after->time))
            after = mapping;
    }
    place->from = before ? before->time : 0;
    place->until = after ? after->time : UINT64_MAX;
    return before ? before : after;
}

static const char *path_of(const struct mapping *mapping)
{
    return (const char *)(mapping->record + 1);
}

static void read_jit_map(struct process *process)
{
    const struct stream *stream = process->stream;
    int fd = process->kept_map ? jit_map_open_kept(process->kept_map, stream->started_ns) : -1;
    if (fd < 0 && process->same_boot)
        fd = jit_map_open(
            AT_FDCWD, &(struct jit_owner){process->pid, process->owner,
                                          stream->born_ns ? stream->born_ns : stream->started_ns});
    if (fd >= 0)
        jit_map_read(&process->jit, fd);
    for (size_t i = 0; i < process->mapping_count; i++)
        process->is_jvm |= strcmp(base_name(path_of(&process->mappings[i])), "libjvm.so") == 0;
    process->has_read_jit = true;
}

static struct lack *uncertain_names(struct remarks *remarks, const char *what, const char *reason)
{
    struct lack *lack = remarks_lack(remarks, what, "%s", reason);
    if (lack)
        lack->is_hidden = true;
    return lack;
}

static struct lack *lack_of_jit_name(const struct process *process)
{
    struct remarks *remarks = process->modules->remarks;
    if (!process->jit.newest.count)
        return remarks_lack(remarks, "no names",
                            "they are in generated code that no map names. 'pcrun --jit' gets one "
                            "from Node, from Python 3.12, and from Java 17 as it exits");
    if (process->is_jvm)
        return uncertain_names(remarks, "no names",
                               "the JVM had discarded that code when it wrote its map. Other early "
                               "samples may bear the name of code that came later");
    return remarks_lack(remarks, "no names",
                        "they are in generated code that the JIT's map leaves out");
}

static struct site jit_site(struct process *process, uint64_t address)
{
    bool was_reused;
    const char *name = jit_map_find(&process->jit, address, &was_reused);
    struct site site = {
        .frame = tree_frame(process->modules->tree, FRAME_JIT, name ? name : "[jit]", "")};
    if (!name)
        site.lack = lack_of_jit_name(process);
    else if (was_reused)
        site.lack = uncertain_names(
            process->modules->remarks, "uncertain names",
            "a JIT has put several functions at their addresses, and its map does not "
            "say when. They are named after the last");
    return site;
}

/* NULL for a JIT's memory. */
static struct module *module_of(struct process *process, struct mapping *mapping)
{
    const struct mapping_record *record = mapping->record;
    bool has_id = record->header.misc & MISC_MMAP_BUILD_ID && record->build_id.size;
    if (!mapping->module && !mapping_is_anonymous(record))
        mapping->module = modules_find(process->modules, path_of(mapping),
                                       has_id ? &record->build_id : NULL, process->written_unix_ns);
    return mapping->module;
}

/* A program may copy its code onto huge pages at the same addresses. Only the program's own file,
 * which is mapped first, is sure not to have been unloaded: the kernel does not tell of that. */
static struct mapping *program_under(struct process *process, uint64_t address)
{
    const char *program = path_of(process->mappings);
    struct mapping *at = process->mappings, *end = at + process->mapping_count;
    for (; at < end && !path_is_library(program) && strcmp(path_of(at), program) == 0; at++)
        if (address - at->record->start < at->record->length)
            return module_of(process, at) ? at : NULL;
    return NULL;
}

static const struct site *find_site(struct process *process, struct place *place, uint64_t time)
{
    struct mapping *mapping = find_mapping(process, place, time);
    if (!mapping)
        return NULL;
    if (!module_of(process, mapping))
        mapping = program_under(process, place->address);
    if (!mapping) {
        if (!process->has_read_jit)
            read_jit_map(process);
        place->jit_site = jit_site(process, place->address);
        return &place->jit_site;
    }
    return module_site(process->modules, mapping->module,
                       place->address - mapping->record->start + mapping->record->offset);
}

const struct site *process_site(struct process *process, uint64_t address, uint64_t time)
{
    struct place *place = HASH_GET(process->places, &address, sizeof address);
    place->address = address;
    if (time < place->from || time >= place->until)
        place->site = find_site(process, place, time);
    return place->site;
}

void process_set_mappings(struct process *process, struct mapping_record *const *records,
                          size_t count)
{
    HASH_FREE_ALL(process->places);
    HASH_FREE_ALL(process->anonymous);
    process->mapping_count = 0;
    for (size_t i = 0; i < count; i++)
        note_mapping(process, records[i]);
}

bool process_has_code_at(struct process *process, uint64_t address)
{
    return find_mapping(process, &(struct place){.address = address}, 0) != NULL;
}

/* bias is an address in the process, less the same address in the file. */
static struct image *image_of(struct process *process, struct mapping *mapping, uint64_t *bias)
{
    struct module *module = module_of(process, mapping);
    struct image *image = module ? module_image(process->modules, module) : NULL;
    *bias = image ? mapping->record->start - mapping->record->offset - image_code_shift(image) : 0;
    return image;
}

const char *process_variable(struct process *process, uint64_t address, uint64_t *offset)
{
    struct mapping *nearest = NULL;
    for (size_t i = 0; i < process->mapping_count; i++) {
        uint64_t start = process->mappings[i].record->start;
        if (start <= address && (!nearest || start > nearest->record->start))
            nearest = &process->mappings[i];
    }
    uint64_t bias;
    struct image *image = nearest ? image_of(process, nearest, &bias) : NULL;
    return image ? image_variable(image, address - bias, offset) : NULL;
}

uint64_t process_variable_address(struct process *process, const char *files, const char *name)
{
    for (size_t i = 0; i < process->mapping_count; i++) {
        struct mapping *at = &process->mappings[i];
        uint64_t bias;
        struct image *image =
            list_has_match(files, base_name(path_of(at))) ? image_of(process, at, &bias) : NULL;
        uint64_t address = image ? image_variable_address(image, name) : 0;
        if (address)
            return address + bias;
    }
    return 0;
}

void process_free(struct process *process)
{
    for (struct thread_life *life = process->threads; life; life = life->hh.next) {
        while (life->earlier) {
            struct thread_life *earlier = life->earlier;
            life->earlier = earlier->earlier;
            free(earlier);
        }
    }
    HASH_FREE_ALL(process->threads);
    HASH_FREE_ALL(process->places);
    HASH_FREE_ALL(process->anonymous);
    jit_map_free(&process->jit);
    free(process->mappings);
}
