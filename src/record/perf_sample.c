#include "record/perf_sample.h"

#include <elf.h>

#include "perf/sampler.h"

enum { WORD = sizeof(uint64_t) };

void *perf_put_from_ring(struct perf_writer *writer, const struct ring *ring, size_t size)
{
    struct perf_event_header *header = perf_writer_extend(writer, size + writer->id_size);
    ring_copy(ring, 0, header, size);
    memset((char *)header + size, 0, writer->id_size);
    header->size = (uint16_t)(size + writer->id_size);
    return header;
}

/* At the top of the first thread's stack, the auxiliary vector lies just below the strings. Every
 * kernel puts these two entries into it, in a row. Returns how many bytes come before them. */
static size_t size_below_strings(const char *stack, size_t size, size_t word_size)
{
    const uint64_t page_size = ring_page_size(), wide[] = {AT_PAGESZ, page_size, AT_CLKTCK};
    const uint32_t narrow[] = {AT_PAGESZ, (uint32_t)page_size, AT_CLKTCK};
    const void *sign = word_size == WORD ? (const void *)wide : narrow;
    for (size_t at = 0; at + 3 * word_size <= size; at += word_size)
        if (stack[at] == AT_PAGESZ && memcmp(stack + at, sign, 3 * word_size) == 0)
            return at;
    return size;
}

/* The words: header, ip, pid and tid, time, cpu, [period], the callchain's length, the callchain,
 * the registers' ABI, the registers, the stack's size, the stack, and how much of it is filled. */
void perf_put_sample(struct perf_writer *writer, const struct ring *ring,
                     struct perf_event_header header, const struct perf_event_attr *attr)
{
    size_t words = header.size / WORD, chain = attr->sample_type & PERF_SAMPLE_PERIOD ? 6 : 5;
    size_t abi = chain + 1 + MIN_OF(ring_word(ring, chain), words);
    size_t stack = abi + 2 + (size_t)__builtin_popcountll(SAMPLED_REGISTERS);
    if (!(attr->sample_type & PERF_SAMPLE_STACK_USER) || stack >= words ||
        ring_word(ring, abi) == PERF_SAMPLE_REGS_ABI_NONE ||
        ring_word(ring, stack - 1) != (words - stack - 1) * WORD) {
        perf_put_from_ring(writer, ring, header.size);
        return;
    }
    uint64_t filled = MIN_OF(ring_word(ring, words - 1), ring_word(ring, stack - 1));
    char *to = perf_writer_extend(writer, header.size);
    writer->length -= header.size;
    ring_copy(ring, 0, to, stack * WORD + filled);
    bool is_narrow = ring_word(ring, abi) == PERF_SAMPLE_REGS_ABI_32;
    filled = size_below_strings(to + stack * WORD, filled, is_narrow ? WORD / 2 : WORD);
    filled -= filled % WORD;

    header.size = (uint16_t)(stack * WORD + (filled ? filled + WORD : 0));
    writer->length += header.size;
    memcpy(to, &header, sizeof header);
    memcpy(to + (stack - 1) * WORD, &filled, WORD);
    memcpy(to + header.size - WORD, &filled, WORD);
}
