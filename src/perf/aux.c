#include "perf/aux.h"

#include "sys/syscall.h"

enum { WRAP_PROBE = 4096 };

bool aux_size_is_valid(uint64_t size)
{
    return size >= ring_page_size() && (size & (size - 1)) == 0;
}

int aux_map(struct aux *aux, const struct ring *ring, int fd, size_t size)
{
    if (!aux_size_is_valid(size))
        return -EINVAL;
    ring->page->aux_offset = ring_page_size() + ring->size;
    ring->page->aux_size = size;
    /* Mapping it read-only is what asks the kernel to overwrite. */
    long address = sys_call(SYS_mmap, 0, size, PROT_READ, MAP_SHARED, fd, ring->page->aux_offset);
    if (sys_failed(address))
        return (int)address;
    *aux = (struct aux){(const char *)address, size, &ring->page->aux_head};
    return 0;
}

void aux_unmap(struct aux *aux)
{
    if (aux->data)
        sys_call(SYS_munmap, aux->data, aux->size);
    *aux = (struct aux){0};
}

/* Intel PT reports only a position within the buffer. But the buffer began as zeros, and a trace
 * has no long run of them, so anything past the head is from an earlier lap. */
static bool has_wrapped(const struct aux *aux, uint64_t head)
{
    if (head >= aux->size)
        return true;
    for (size_t at = head; at < MIN_OF(head + WRAP_PROBE, aux->size); at++)
        if (aux->data[at])
            return true;
    return false;
}

struct aux_contents aux_newest(const struct aux *aux)
{
    uint64_t head = __atomic_load_n(aux->head, __ATOMIC_ACQUIRE);
    size_t position = head & (aux->size - 1);
    return (struct aux_contents){
        {{aux->data + position, has_wrapped(aux, head) ? aux->size - position : 0},
         {aux->data, position}}};
}
