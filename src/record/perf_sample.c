#include "record/perf_sample.h"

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

/* The words: header, ip, pid and tid, time, cpu, [period], the callchain's length, the callchain,
 * the registers' ABI, the registers, the stack's size, the stack, and how much of it is filled. */
void perf_put_sample(struct perf_writer *writer, const struct ring *ring,
                     struct perf_event_header header, const struct perf_event_attr *attr,
                     uint64_t stack_end)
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
    uint64_t stack_pointer = ring_word(ring, abi + 1 + SAMPLED_STACK_POINTER);
    if (stack_pointer < stack_end)
        filled = MIN_OF(filled, stack_end - stack_pointer);
    filled -= filled % WORD;

    header.size = (uint16_t)(stack * WORD + (filled ? filled + WORD : 0));
    char *to = perf_writer_extend(writer, header.size);
    ring_copy(ring, 0, to, stack * WORD + filled);
    memcpy(to, &header, sizeof header);
    memcpy(to + (stack - 1) * WORD, &filled, WORD);
    memcpy(to + header.size - WORD, &filled, WORD);
}
