/* samples.c: any bytes as a sample file, as the records of one, and as its JIT's map. The first
 * byte chooses how, so that the fuzzer need not find the start of a file by itself. */
#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "perf/sampler.h"
#include "record/perf_mappings.h"
#include "tool/profile/profile.h"
#include "tool/profile/unwind.h"
#include "tool/read/kinds.h"

enum {
    HAS_START = 1,
    HAS_STACKS = 2,
    HAS_OWN_CODE = 4,
    IS_MAP = 8,
    LEAVES_ONLY = 16,
    BY_THREAD = 32,
    FITS_SIZES = 64,
};

#define OWN_CODE_START 0x10000

static int memory_file(const void *bytes, size_t size)
{
    int fd = memfd_create("input", 0);
    assert(pwrite(fd, bytes, size, 0) == (ssize_t)size);
    return fd;
}

static void as_a_map(const uint8_t *data, size_t size)
{
    struct jit_map map = {0};
    jit_map_read(&map, memory_file(data, size));
    for (size_t i = 0; i < map.newest.count; i++) {
        const struct symbol *at = &map.newest.list[i];
        bool was_reused;
        assert(jit_map_find(&map, at->start, &was_reused) || !at->size);
        assert(!at->size || symbols_around(&map.newest, at->start)->layer >= at->layer);
        free(symbol_fitted(at->name, 20));
    }
    jit_map_free(&map);
}

static void put_start(struct perf_writer *writer, unsigned how)
{
    struct perf_event_attr attr = {.sample_period = 5};
    sideband_request(&attr);
    attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (how & HAS_STACKS) {
        attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr.sample_regs_user = SAMPLED_REGISTERS;
    }
    perf_put_stream_header(writer, &attr, "cycles", &(struct process_identity){.program = "fuzz"},
                           (struct recording_origin){.started_ns = 1});
    struct mapping_record code = {
        .header.type = PERF_RECORD_MMAP2, .start = OWN_CODE_START, .length = 1 << 20};
    if (how & HAS_OWN_CODE)
        perf_put_record(writer, &code, sizeof code, "[vdso]", 1, 0);
    code.start = 0;
    code.length = OWN_CODE_START;
    if (how & HAS_OWN_CODE)
        perf_put_record(writer, &code, sizeof code, "//anon", 1, 0);
}

/* Makes each record's type and size likely ones, so that the reader gets past the first. */
static void fit_sizes(char *at, const char *end)
{
    while (end - at >= (ptrdiff_t)sizeof(struct perf_event_header)) {
        struct perf_event_header *header = (void *)at;
        header->type %= PERF_RECORD_MAX;
        header->size = (uint16_t)MIN_OF(8 + (header->size & 0x3f8), (end - at) / 8 * 8);
        at += header->size;
    }
}

/* In a block of its own, whose end the sanitizer knows; it does not know a mapped file's. */
static void read_records(const char *bytes, size_t size, const struct profile_request *request)
{
    char *copy = memcpy(must_alloc(size, 1), bytes, size);
    struct tree tree = {0};
    struct modules modules = {.request = request, .tree = &tree};
    struct stream stream;
    struct process process = {
        .stream = &stream, .modules = &modules, .written_unix_ns = UINT64_MAX};
    kind_other_than_ours("input", copy, size);
    if (stream_start(&stream, copy, size)) {
        static struct stack stack;
        struct sample sample;
        process_survey(&process);
        for (const struct perf_event_header *at = NULL; (at = stream_next(&stream, at));) {
            if (at->type != PERF_RECORD_SAMPLE || !stream_sample(&stream, at, &sample))
                continue;
            unwind_sample(&stack, &process, &sample);
            assert(stack.depth > 0 && process_pool(&process, at, sample.tid));
        }
    }
    process_free(&process);
    modules_free(&modules);
    tree_free(&tree);
    free(copy);
}

static void load_file(const char *bytes, size_t size, struct profile_request request)
{
    struct found_file file = {.path = "/dev/null",
                              .role.kind = FILE_SAMPLES,
                              .size = size,
                              .copy_fd = memory_file(bytes, size),
                              .scopes = 1};
    request.files = &(struct files){&file, 1};
    struct profile profile;
    if (profile_load(&profile, &request) && profile.event) {
        assert(profile.partial <= profile.tree.root.samples);
        free(profile_summary(&profile));
    }
    profile_free(&profile);
    close(file.copy_fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint64_t buffer[2 * RECORD_SIZE_MAX / sizeof(uint64_t)];
    if (size == 0 || size > RECORD_SIZE_MAX)
        return 0;
    unsigned how = *data++;
    size--;
    if (how & IS_MAP) {
        as_a_map(data, size);
        return 0;
    }
    struct perf_writer writer = {.buffer = (char *)buffer, .capacity = sizeof buffer, .pid = 1};
    if (how & HAS_START)
        put_start(&writer, how);
    char *boot = memmem(buffer, writer.length, "boot=", strlen("boot="));
    if (boot) /* of another boot, since the kernel's symbols take long to read */
        boot[strlen("boot=")] = '?';
    char *records = memcpy(perf_writer_extend(&writer, size), data, size);
    if (how & HAS_START && how & FITS_SIZES)
        fit_sizes(records, records + size);
    struct profile_request request = {.leaves_only = how & LEAVES_ONLY,
                                      .by_thread = how & BY_THREAD,
                                      .lines = true,
                                      .quiet = true};
    read_records(writer.buffer, writer.length, &request);
    load_file(writer.buffer, writer.length, request);
    return 0;
}
