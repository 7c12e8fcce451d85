#include "events/generic.h"

#include <string.h>

enum {
    SW_BPF_OUTPUT = 10,
    SW_CGROUP_SWITCHES = 11, /* since Linux 5.13 */
};

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, TWIN_NONE
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

const struct generic_event generic_table[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", "", HARDWARE(INSTRUCTIONS)},
    {"cache-references", "", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", "", HARDWARE(CACHE_MISSES)},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", "", HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", "", HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"ref-cycles", "", HARDWARE(REF_CPU_CYCLES)},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), TWIN_FAULTS},
    {"minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN), TWIN_MINOR_FAULTS},
    {"major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ), TWIN_MAJOR_FAULTS},
    {"task-clock", "", SOFTWARE(TASK_CLOCK), TWIN_NONE},
    {"cpu-clock", "", SOFTWARE(CPU_CLOCK), TWIN_NONE},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), TWIN_SWITCHES},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), TWIN_NONE},
    {"cgroup-switches", "", PERF_TYPE_SOFTWARE, SW_CGROUP_SWITCHES, TWIN_NONE},
    {"alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS), TWIN_NONE},
    {"emulation-faults", "", SOFTWARE(EMULATION_FAULTS), TWIN_NONE},
    {"dummy", "", SOFTWARE(DUMMY), TWIN_NONE},
    {"bpf-output", "", PERF_TYPE_SOFTWARE, SW_BPF_OUTPUT, TWIN_NONE},
    {"runqueue-wait", "", SOFTWARE(DUMMY), TWIN_RUNQUEUE_WAIT},
    {"read-bytes", "", SOFTWARE(DUMMY), TWIN_READ_BYTES},
    {"write-bytes", "", SOFTWARE(DUMMY), TWIN_WRITE_BYTES},
    {"disk-read-bytes", "", SOFTWARE(DUMMY), TWIN_DISK_READ_BYTES},
    {"disk-write-bytes", "", SOFTWARE(DUMMY), TWIN_DISK_WRITE_BYTES},
};

const size_t generic_count = COUNT_OF(generic_table);

/* A cache event is CACHE[-OPERATION][-RESULT]. Each word has several spellings; ours is first. */
typedef char spellings[4][22];

static const spellings caches[PERF_COUNT_HW_CACHE_MAX] = {
    {"L1-dcache", "l1-d", "l1d", "L1-data"},
    {"L1-icache", "l1-i", "l1i", "L1-instruction"},
    {"LLC"}, /* perf also takes L2 for this, which on most CPUs is another cache */
    {"dTLB", "d-tlb", "Data-TLB"},
    {"iTLB", "i-tlb", "Instruction-TLB"},
    {"branch", "bpu", "btb", "bpc"},
    {"node"},
};

static const spellings operations[PERF_COUNT_HW_CACHE_OP_MAX] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};

static const spellings results[] = {{"refs", "Reference", "ops", "access"}, {"misses", "miss"}};

static bool cache_has_operation(int cache, int operation)
{
    if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
        return operation == PERF_COUNT_HW_CACHE_OP_READ;
    return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static void put_cache_name(struct text *name, int cache, int operation, bool miss)
{
    if (miss)
        text_format(name, "%s-%s-misses", caches[cache][0], operations[operation][0]);
    else
        text_format(name, "%s-%s", caches[cache][0], operations[operation][1]); /* the plural */
}

bool generic_cache_name(unsigned index, struct text *name)
{
    int cache = (int)index / 2 / PERF_COUNT_HW_CACHE_OP_MAX;
    int operation = (int)index / 2 % PERF_COUNT_HW_CACHE_OP_MAX;
    if (!cache_has_operation(cache, operation))
        return false;
    put_cache_name(name, cache, operation, index % 2);
    return true;
}

/* The row that is spelled at *cursor, which moves past it and its dash; or -1. */
static int take_word(const char **cursor, const char *end, const spellings *rows, size_t row_count)
{
    size_t left = (size_t)(end - *cursor);
    for (size_t row = 0; row < row_count; row++)
        for (size_t i = 0; i < COUNT_OF(rows[row]) && rows[row][i][0]; i++) {
            size_t length = strlen(rows[row][i]);
            bool ends_here = length == left || (length + 1 < left && (*cursor)[length] == '-');
            if (ends_here && word_is(*cursor, length, rows[row][i])) {
                *cursor += MIN_OF(length + 1, left);
                return (int)row;
            }
        }
    return -1;
}

static bool find_cache(struct span name, struct generic_code *code, struct text *spelling)
{
    const char *at = name.start, *end = span_end(name);
    int cache = take_word(&at, end, caches, COUNT_OF(caches));
    if (cache < 0)
        return false;
    int operation = take_word(&at, end, operations, COUNT_OF(operations));
    bool miss = take_word(&at, end, results, COUNT_OF(results)) == 1;
    if (operation < 0)
        operation = take_word(&at, end, operations, COUNT_OF(operations));
    operation = MAX_OF(operation, PERF_COUNT_HW_CACHE_OP_READ);
    if (at != end || !cache_has_operation(cache, operation))
        return false;
    *code = (struct generic_code){PERF_TYPE_HW_CACHE,
                                  (uint64_t)(cache | operation << 8 | miss << 16), TWIN_NONE};
    if (spelling)
        put_cache_name(spelling, cache, operation, miss);
    return true;
}

bool generic_find(struct span name, struct generic_code *code, struct text *spelling)
{
    for (size_t i = 0; i < generic_count && name.length > 0; i++) {
        const struct generic_event *known = &generic_table[i];
        if (word_is(name.start, name.length, known->name) ||
            word_is(name.start, name.length, known->alias)) {
            *code = (struct generic_code){known->type, known->config, known->twin};
            if (spelling)
                text_put(spelling, known->name);
            return true;
        }
    }
    return find_cache(name, code, spelling);
}

bool raw_code_parse(struct span name, uint64_t *code)
{
    if (name.length < 2 || name.start[0] != 'r')
        return false;
    const char *at = name.start + (after_prefix(name.start, "r0x") ? 3 : 1);
    return scan_unsigned(&at, 16, code) && at == span_end(name);
}

static bool happens_all_the_time(uint32_t type, uint64_t config)
{
    if (type == PERF_TYPE_HW_CACHE)
        return config == PERF_COUNT_HW_CACHE_L1D;
    return type == PERF_TYPE_HARDWARE && config != PERF_COUNT_HW_CACHE_REFERENCES &&
           config != PERF_COUNT_HW_CACHE_MISSES && config != PERF_COUNT_HW_BRANCH_MISSES;
}

void event_classify(struct event *event)
{
    uint32_t type = event->parts->type;
    uint64_t config = event->parts->config;
    event->hardware =
        type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
    event->any_core = event->hardware;
    event->never_idle = happens_all_the_time(type, config);
    event->kernel_only = type == PERF_TYPE_TRACEPOINT;
    if (type == PERF_TYPE_SOFTWARE)
        event->kernel_only = config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                             config == PERF_COUNT_SW_CPU_MIGRATIONS || config == SW_CGROUP_SWITCHES;
}

void event_encode(struct event *event, uint32_t type, uint64_t config)
{
    event->only_part =
        (struct perf_event_attr){.size = sizeof event->only_part, .type = type, .config = config};
    event->parts = &event->only_part;
    event->part_count = 1;
    event_classify(event);
}
