/* The ring and AUX readers, against a model of the kernel's side. */
#include <elf.h>
#include <string.h>

#include "perf/aux.h"
#include "perf/sampler.h"
#include "perf/tsc.h"
#include "record/perf_sample.h"
#include "unit.h"

enum { WORD = sizeof(uint64_t) };

static struct perf_event_mmap_page page;

static struct ring make_ring(size_t size, uint64_t start)
{
    page.data_head = page.data_tail = start;
    return (struct ring){&page, calloc(size, 1), size, start, start};
}

static bool kernel_writes(const struct ring *ring, const uint64_t *words, size_t size)
{
    if (page.data_head + size - page.data_tail > ring->size)
        return false;
    for (size_t i = 0; i < size / WORD; i++, page.data_head += WORD)
        memcpy((char *)ring->data + page.data_head % ring->size, &words[i], WORD);
    return true;
}

static uint64_t header_word(uint32_t type, size_t size)
{
    return type | (uint64_t)size << 48;
}

/* Each record's size and contents follow from its number. */
static size_t make_record(uint64_t *words, uint32_t number, size_t ring_size)
{
    uint64_t seed = (number + 1) * UINT64_C(0x9e3779b97f4a7c15);
    size_t most = MIN_OF(ring_size, RECORD_SIZE_MAX) / WORD;
    size_t count = number % 7 == 0 ? most : 1 + random_below(&seed, number % 2 ? most : 8);
    words[0] = header_word(number, count * WORD);
    for (size_t i = 1; i < count; i++)
        words[i] = random_next(&seed);
    return count * WORD;
}

START_TEST(records_come_out_whole_and_in_order)
{
    static uint64_t expected[8192], got[8192];
    uint64_t seed = 1;
    for (int round = 0; round < 60; round++) {
        size_t size = (size_t)64 << round % 12;
        /* Half of the rounds also take the position past 2^64. */
        struct ring ring = make_ring(size, (round % 2 ? -random_below(&seed, size) : seed) * WORD);
        uint32_t written = 0, read = 0;
        while (read < 100) {
            for (uint64_t n = random_below(&seed, 6);
                 n && kernel_writes(&ring, expected, make_record(expected, written, size)); n--)
                written++;
            ck_assert_uint_eq(ring_refresh(&ring), page.data_head - page.data_tail);
            struct perf_event_header header;
            for (uint64_t n = random_below(&seed, 6); n && read < written; n--) {
                size_t length = make_record(expected, read++, size);
                ck_assert(ring_peek(&ring, &header) && header.size == length);
                ring_copy(&ring, 0, got, length);
                ck_assert(memcmp(got, expected, length) == 0);
                ck_assert(ring_word(&ring, length / WORD - 1) == expected[length / WORD - 1]);
                ring_consume(&ring, length);
            }
            ck_assert(ring_peek(&ring, &header) == (read < written));
        }
        free((void *)ring.data);
    }
}

START_TEST(a_damaged_record_empties_the_ring)
{
    const size_t bad_sizes[] = {0, 4, 12, 24};
    for (size_t i = 0; i < COUNT_OF(bad_sizes); i++) {
        struct ring ring = make_ring(64, 56);
        kernel_writes(&ring, (uint64_t[]){header_word(9, bad_sizes[i]), 0}, 2 * WORD);
        ring_refresh(&ring);
        ck_assert(!ring_peek(&ring, &(struct perf_event_header){0}));
        ck_assert(page.data_tail == page.data_head);
        free((void *)ring.data);
    }
}

START_TEST(a_sample_keeps_only_its_filled_stack)
{
    const struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_STACK_USER};
    static uint64_t words[400], stored[8192];
    uint64_t seed = 2;
    for (int round = 0; round < 2000; round++) {
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = random_next(&seed);
        size_t abi = 6 + (words[5] = random_below(&seed, 20));
        size_t stack = abi + 2 + (size_t)__builtin_popcountll(SAMPLED_REGISTERS);
        size_t reserved = 1 + random_below(&seed, 200), size = (stack + reserved + 1) * WORD;
        size_t filled = random_below(&seed, reserved + 1), allowed = 1 + random_below(&seed, 300);
        words[0] = header_word(PERF_RECORD_SAMPLE, size);
        words[abi] = PERF_SAMPLE_REGS_ABI_64;
        if (allowed + 3 <= filled)
            memcpy(words + stack + allowed, (uint64_t[]){AT_PAGESZ, ring_page_size(), AT_CLKTCK},
                   3 * WORD);
        words[stack - 1] = reserved * WORD;
        words[stack + reserved] = filled * WORD;
        struct ring ring = make_ring(4096, random_next(&seed) * WORD);
        kernel_writes(&ring, words, size);
        ring_refresh(&ring);
        struct perf_event_header header;
        ck_assert(ring_peek(&ring, &header));
        struct perf_writer writer = {.buffer = (char *)stored, .capacity = sizeof stored};
        perf_put_sample(&writer, &ring, header, &attr);

        size_t kept = allowed + 3 <= filled ? allowed : filled;
        words[0] = header_word(PERF_RECORD_SAMPLE, (stack + kept + (kept > 0)) * WORD);
        words[stack - 1] = words[stack + kept] = kept * WORD;
        ck_assert_uint_eq(writer.length, words[0] >> 48);
        ck_assert(memcmp(stored, words, writer.length) == 0);
        free((void *)ring.data);
    }
}

/* Like a trace, it has runs of zeros, but no long ones. */
static char trace_byte(uint64_t position)
{
    return position % 64 >= 40 && position % 64 < 56 ? 0 : (char)(1 + position % 251);
}

START_TEST(aux_gives_the_newest_bytes_oldest_first)
{
    uint64_t seed = 3;
    for (int round = 0; round < 400; round++) {
        size_t size = (size_t)4096 << round % 4;
        uint64_t total = round % 5 ? random_below(&seed, 3 * size) : size * random_below(&seed, 3);
        char *data = calloc(size, 1);
        for (uint64_t at = 0; at < total; at++)
            data[at % size] = trace_byte(at);
        __u64 head = round % 3 ? total % size : total; /* PMUs report one or the other */
        struct aux_contents contents = aux_newest(&(struct aux){data, size, &head});
        uint64_t at = total - MIN_OF(total, size), wrong = 0;
        for (int part = 0; part < 2; part++)
            for (size_t i = 0; i < contents.parts[part].size; i++)
                wrong += contents.parts[part].data[i] != trace_byte(at++);
        ck_assert_msg(at == total && !wrong, "%lu bytes in %zu", total, size);
        free(data);
    }
}

START_TEST(ticks_convert_without_overflow)
{
    struct tsc_conversion half = {.shift = 31, .multiplier = 1U << 30, .zero = (uint64_t)-5};
    ck_assert_uint_eq(tsc_to_ns(&half, UINT64_C(1) << 62), (UINT64_C(1) << 61) - 5);
    struct tsc_conversion narrow = {
        .multiplier = 10, .base_ticks = 0x1f0, .tick_mask = 0xff, .is_short = true};
    ck_assert_uint_eq(tsc_to_ns(&narrow, 0x05), 0x205 * 10);
}

UNIT_MAIN("ring", records_come_out_whole_and_in_order, a_damaged_record_empties_the_ring,
          a_sample_keeps_only_its_filled_stack, aux_gives_the_newest_bytes_oldest_first,
          ticks_convert_without_overflow)
