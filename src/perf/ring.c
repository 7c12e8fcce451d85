#include "perf/ring.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "sys/file.h"
#include "sys/syscall.h"

size_t ring_page_size(void)
{
    return getauxval(AT_PAGESZ);
}

static size_t usable_cpus(void)
{
    uint64_t mask[16] = {0};
    if (sys_call(SYS_sched_getaffinity, 0, sizeof mask, mask) < 0)
        return 8 * sizeof mask;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(mask); i++)
        for (uint64_t bits = mask[i]; bits; bits &= bits - 1)
            count++;
    return count;
}

size_t ring_allowance(void)
{
    long kilobytes_per_cpu = 516;
    file_read_integer("/proc/sys/kernel/perf_event_mlock_kb", &kilobytes_per_cpu);
    struct rlimit limit = {0};
    sys_call(SYS_prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
    return (size_t)MAX_OF(kilobytes_per_cpu, 0) * 1024 * usable_cpus() + limit.rlim_cur / 2;
}

int ring_map(struct ring *ring, int fd, size_t size)
{
    size_t page_size = ring_page_size();
    long address =
        sys_call(SYS_mmap, 0, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (sys_failed(address))
        return address == -EAGAIN ? -EPERM : (int)address; /* EAGAIN: under mlockall */
    *ring = (struct ring){
        .page = (void *)address, .data = (const char *)address + page_size, .size = size};
    return 0;
}

void ring_unmap(struct ring *ring)
{
    if (ring->page)
        sys_call(SYS_munmap, ring->page, ring_page_size() + ring->size);
    *ring = (struct ring){0};
}

size_t ring_refresh(struct ring *ring)
{
    ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    return ring->head - ring->tail;
}

bool ring_peek(struct ring *ring, struct perf_event_header *header)
{
    size_t unread = ring->head - ring->tail;
    if (unread == 0)
        return false;
    ring_copy(ring, 0, header, sizeof *header);
    if (unread <= ring->size && header->size >= sizeof *header && header->size <= unread &&
        header->size % sizeof(uint64_t) == 0)
        return true;
    ring_consume(ring, unread);
    return false;
}

uint64_t ring_word(const struct ring *ring, size_t index)
{
    uint64_t word;
    memcpy(&word, ring->data + ((ring->tail + index * sizeof word) & (ring->size - 1)),
           sizeof word);
    return word;
}

void ring_copy(const struct ring *ring, size_t offset, void *to, size_t length)
{
    size_t start = (ring->tail + offset) & (ring->size - 1);
    size_t before_end = MIN_OF(length, ring->size - start);
    memcpy(to, ring->data + start, before_end);
    memcpy((char *)to + before_end, ring->data, length - before_end);
}

void ring_consume(struct ring *ring, size_t length)
{
    ring->tail += length;
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}
