/* A sample file of this very program, read whole, cut short and damaged. */
#include <string.h>

#include "perf/sampler.h"
#include "record/perf_mappings.h"
#include "tool/profile/unwind.h"
#include "unit.h"

enum { SAMPLES = 8, PID = 7 };

static uint64_t file[16384];

__attribute__((noinline)) void sampled_function(void)
{
    __asm__ volatile("nop; nop");
}

static size_t make_file(void)
{
    static struct mapping_scan scan;
    struct perf_writer writer = {.buffer = (char *)file, .capacity = sizeof file, .pid = PID};
    struct perf_event_attr attr = {.sample_period = 5};
    sideband_request(&attr);
    attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = SAMPLED_REGISTERS;
    perf_put_stream_header(&writer, &attr, "cycles",
                           &(struct process_identity){.run = "r", .program = "test"},
                           (struct recording_origin){.started_ns = 1});
    perf_put_mappings(&writer, &scan, 0, 0);
    perf_put_task(&writer, PERF_RECORD_FORK, PID + 1, 1);
    perf_put_name(&writer, PID + 1, "pool-3", 1);
    perf_put_lost(&writer, PID, 11, 1);
    for (int i = 0; i < SAMPLES; i++) {
        uint64_t ip = (uint64_t)sampled_function;
        uint64_t words[64] = {PERF_RECORD_SAMPLE | (uint64_t)PERF_RECORD_MISC_USER << 32,
                              ip,
                              PID | (uint64_t)(PID + 1) << 32,
                              2,
                              0,
                              0,
                              PERF_SAMPLE_REGS_ABI_64};
        size_t count = 7;
        for (int left = __builtin_popcountll(SAMPLED_REGISTERS); left; left--)
            words[count++] = ip;
        words[count] = words[count + 5] = 32;
        perf_put_record(&writer, words, (count + 6) * sizeof *words, NULL, 0, 0);
    }
    return writer.length;
}

/* Returns how many samples were in sampled_function and in its pool. */
static int read_copy(struct modules *modules, size_t size, uint64_t *seed)
{
    char *copy = memcpy(malloc(size), file, size); /* so that the sanitizer knows its end */
    for (int i = 0; seed && i < 12; i++)
        copy[random_below(seed, size)] = (char)random_next(seed);
    struct stream stream;
    struct process process = {.stream = &stream, .modules = modules, .written_unix_ns = UINT64_MAX};
    int found = 0;
    if (stream_start(&stream, copy, size)) {
        process_survey(&process);
        static struct stack stack;
        struct sample sample;
        for (const struct perf_event_header *at = NULL; (at = stream_next(&stream, at));) {
            if (at->type != PERF_RECORD_SAMPLE || !stream_sample(&stream, at, &sample))
                continue;
            unwind_sample(&stack, &process, &sample);
            found += strcmp(process_pool(&process, at, sample.tid)->name, "pool-*") == 0 &&
                     strcmp(stack.frames[0]->name, "sampled_function") == 0 && process.lost == 11;
        }
    }
    process_free(&process);
    free(copy);
    return found;
}

START_TEST(any_cut_or_damage_is_survived)
{
    struct tree tree = {0};
    struct modules modules = {.request = &(struct profile_request){.quiet = true}, .tree = &tree};
    size_t size = make_file();
    ck_assert_int_eq(read_copy(&modules, size, NULL), SAMPLES);
    ck_assert_int_eq(read_copy(&modules, size - 1, NULL), SAMPLES - 1);
    for (size_t cut = 1, before = 0; cut < size; cut += 5) {
        size_t found = (size_t)read_copy(&modules, cut, NULL);
        ck_assert(found == before || found == before + 1);
        before = found;
    }
    uint64_t seed = 5;
    for (int round = 0; round < 2000; round++)
        ck_assert_int_le(read_copy(&modules, size, &seed), SAMPLES);
    modules_free(&modules);
    tree_free(&tree);
}

UNIT_MAIN("sample stream", any_cut_or_damage_is_survived)
