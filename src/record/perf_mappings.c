#include "record/perf_mappings.h"

#include <elf.h>
#include <sys/auxv.h>

#include "record/perf_sample.h"
#include "sys/syscall.h"

bool build_id_find(struct build_id *id, const char *elf, size_t size)
{
    size_t length;
    const char *value = elf_find_note(elf, size, "GNU", NT_GNU_BUILD_ID, &length);
    if (!value || length == 0 || length > BUILD_ID_MAX)
        return false;
    *id = (struct build_id){.size = (uint8_t)length};
    memcpy(id->bytes, value, length);
    return true;
}

/* From the file, since the host may unmap its memory at any moment. root is the process's. */
static bool read_build_id(struct mapping_record *record, int root, const char *path,
                          struct mapping_scan *scan)
{
    const char *vdso = (const char *)getauxval(AT_SYSINFO_EHDR);
    if (strcmp(path, "[vdso]") == 0)
        return vdso && build_id_find(&record->build_id, vdso, ELF_START_SIZE);
    if (!record->file.inode || after_prefix(path, "/dev/"))
        return false;
    const char *below_root = root == AT_FDCWD ? path : path + 1;
    int fd =
        (int)sys_call(SYS_openat, root, below_root, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return false;
    long size = sys_call(SYS_pread64, fd, scan->elf_start, sizeof scan->elf_start, 0);
    sys_close(fd);
    return size > 0 && build_id_find(&record->build_id, scan->elf_start, (size_t)size);
}

/* A number, and the one character that follows it. */
static bool scan_field(const char **at, unsigned base, uint64_t *value)
{
    if (!scan_unsigned(at, base, value))
        return false;
    if (**at)
        ++*at;
    return true;
}

/* start-end rwxp offset major:minor inode path. Returns the path. */
static const char *parse_line(struct mapping_record *record, const char *at)
{
    uint64_t end, major, minor;
    if (!scan_field(&at, 16, &record->start) || !scan_field(&at, 16, &end) || strlen(at) < 5)
        return NULL;
    record->length = end - record->start;
    record->protection = (at[0] == 'r' ? PROT_READ : 0U) | (at[1] == 'w' ? PROT_WRITE : 0U) |
                         (at[2] == 'x' ? PROT_EXEC : 0U);
    record->flags = at[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
    at += 5;
    if (!scan_field(&at, 16, &record->offset) || !scan_field(&at, 16, &major) ||
        !scan_field(&at, 16, &minor) || !scan_field(&at, 10, &record->file.inode))
        return NULL;
    record->file.major = (uint32_t)major;
    record->file.minor = (uint32_t)minor;
    while (*at == ' ')
        at++;
    return *at && !after_prefix(at, "[anon:") ? at : "//anon";
}

bool path_is_library(const char *path)
{
    for (const char *at = base_name(path); *at; at++)
        if (after_prefix(at, ".so"))
            return true;
    return false;
}

/* Returns whether it is new. A scan must not repeat the kernel's record under an earlier time. */
static bool remember(struct mapping_scan *scan, const struct mapping_record *record,
                     const char *path)
{
    const uint64_t mixer = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (record->start * mixer ^ record->length) * mixer;
    while (*path)
        hash = (hash ^ (unsigned char)*path++) * mixer;
    uint64_t *slot = &scan->written[(hash >> 32) % COUNT_OF(scan->written)], before = *slot;
    *slot = hash;
    return before != hash;
}

bool mapping_is_anonymous(const struct mapping_record *record)
{
    static const char *const starts[] = {"//anon", "/memfd:", "/anon_hugepage", "/dev/zero",
                                         "/SYSV",  "[anon",   "[heap]",         "[stack"};
    if (record->header.misc & MISC_MMAP_BUILD_ID && record->build_id.size)
        return false;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (after_prefix((const char *)(record + 1), starts[i]))
            return true;
    return false;
}

bool mapping_is_needed(const struct mapping_record *record)
{
    return record->header.size > sizeof *record + sizeof(struct sideband_trailer) &&
           (!(record->header.misc & PERF_RECORD_MISC_MMAP_DATA) ||
            record->header.misc & MISC_MMAP_BUILD_ID ||
            path_is_library((const char *)(record + 1)));
}

void perf_put_mapping_from_ring(struct perf_writer *writer, struct mapping_scan *scan,
                                const struct ring *ring, size_t size)
{
    const struct mapping_record *record = perf_put_from_ring(writer, ring, size);
    if (!mapping_is_needed(record))
        writer->length -= record->header.size;
    else if (!(record->header.misc & PERF_RECORD_MISC_MMAP_DATA))
        remember(scan, record, (const char *)(record + 1));
}

static void put_mapping(struct perf_writer *writer, struct mapping_record record,
                        const struct mapping_record *code, const char *path, uint64_t time)
{
    record.header.misc = code->header.misc;
    record.build_id = code->build_id;
    if (!(record.protection & PROT_EXEC))
        record.header.misc |= PERF_RECORD_MISC_MMAP_DATA;
    perf_put_record(writer, &record, sizeof record, path, (pid_t)writer->pid, time);
}

struct maps_visit {
    struct perf_writer *writer;
    struct mapping_scan *scan;
    int root;
    uint64_t time;
    struct mapping_record previous, code;
    uint64_t code_inode;
};

/* perf's unwinder also needs the data around a file's code: its header and its tables. */
static bool visit_maps_line(const char *line, void *context)
{
    struct maps_visit *visit = context;
    struct mapping_record record = {.header = {PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0},
                                    .pid = visit->writer->pid,
                                    .tid = visit->writer->pid};
    const char *path = parse_line(&record, line);
    uint64_t inode = record.file.inode, code_inode = visit->code_inode;
    visit->code_inode = 0;
    if (path && record.protection & PROT_EXEC && remember(visit->scan, &record, path)) {
        visit->code = record;
        visit->code_inode = inode;
        if (read_build_id(&visit->code, visit->root, path, visit->scan))
            visit->code.header.misc |= MISC_MMAP_BUILD_ID;
        if (inode && visit->previous.file.inode == inode && visit->previous.protection == PROT_READ)
            put_mapping(visit->writer, visit->previous, &visit->code, path, visit->time);
        put_mapping(visit->writer, record, &visit->code, path, visit->time);
    } else if (path && inode && inode == code_inode && record.protection == PROT_READ) {
        put_mapping(visit->writer, record, &visit->code, path, visit->time);
    }
    visit->previous = record;
    return true;
}

/* Calls visit with each line, until it returns false. */
static bool visit_lines(const char *path, struct mapping_scan *scan,
                        bool (*visit)(const char *line, void *context), void *context)
{
    int fd = sys_open(path, O_RDONLY, 0);
    if (fd < 0)
        return false;
    size_t held = 0;
    bool more = true;
    for (long got;
         more && (got = sys_read(fd, scan->lines + held, sizeof scan->lines - held)) > 0;) {
        char *line = scan->lines, *end = line + held + got;
        for (char *newline; more && (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            more = visit(line, context);
        }
        held = (size_t)(end - line) % sizeof scan->lines; /* a line that fills it is dropped */
        memmove(scan->lines, line, held);
    }
    sys_close(fd);
    return true;
}

static bool visit_maps_of(pid_t pid, struct maps_visit *visit)
{
    char path[32];
    visit->root = sys_open(TEXT_PRINT(path, "/proc/%d/root", pid), O_PATH, 0);
    if (visit->root < 0)
        return false;
    TEXT_PRINT(path, "/proc/%d/maps", pid);
    bool is_read = visit_lines(path, visit->scan, visit_maps_line, visit);
    sys_close(visit->root);
    return is_read;
}

bool perf_put_mappings(struct perf_writer *writer, struct mapping_scan *scan, pid_t pid,
                       uint64_t time)
{
    struct maps_visit visit = {.writer = writer, .scan = scan, .root = AT_FDCWD, .time = time};
    if (pid)
        return visit_maps_of(pid, &visit);
    /* /proc/self/maps is empty once the main thread has ended. */
    return visit_lines("/proc/thread-self/maps", scan, visit_maps_line, &visit) ||
           visit_lines("/proc/self/maps", scan, visit_maps_line, &visit);
}

struct kernel_search {
    uint64_t start;
    int lines_left; /* only per-CPU variables come before it, and the whole list takes long */
};

static bool visit_symbol_line(const char *line, void *context)
{
    struct kernel_search *search = context;
    uint64_t address;
    if (!scan_unsigned(&line, 16, &address) || strcmp(line, " T _stext") != 0)
        return --search->lines_left > 0;
    search->start = address;
    return false;
}

void perf_put_kernel_mapping(struct perf_writer *writer, struct mapping_scan *scan)
{
    struct kernel_search search = {.lines_left = 2000};
    visit_lines("/proc/kallsyms", scan, visit_symbol_line, &search);
    struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        uint64_t start, length, symbol_address;
    } record = {.header = {PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, 0},
                .pid = UINT32_MAX,
                .start = search.start,
                .length = ~search.start,
                .symbol_address = search.start};
    if (search.start)
        perf_put_record(writer, &record, sizeof record, "[kernel.kallsyms]_stext", -1, 0);
}
