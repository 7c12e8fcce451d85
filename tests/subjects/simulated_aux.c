/* Linked into a copy of the shim with --wrap=aux_map, this stands in for Intel PT's hardware. It
 * fills each buffer as the PMU would: $SIMULATED_BLOCKS blocks, in each of which traced_function
 * runs once and the time stamp is the block's number. */
#include <stdlib.h>
#include <string.h>

#include "perf/aux.h"
#include "sys/syscall.h"

int __wrap_aux_map(struct aux *aux, const struct ring *ring, int fd, size_t size);

__asm__(".text\n"
        ".type traced_function, @function\n"
        "traced_function: nop; jmp traced_callee\n"
        ".size traced_function, . - traced_function\n"
        ".type traced_callee, @function\n"
        "traced_callee: nop; ret\n"
        ".size traced_callee, . - traced_callee");
extern const char traced_function[] __attribute__((visibility("hidden")));

struct tape {
    char *data;
    size_t size, written;
};

static void put(struct tape *tape, uint64_t bytes, int count)
{
    for (; count > 0; count--, bytes >>= 8)
        tape->data[tape->written++ % tape->size] = (char)bytes;
}

static void put_block(struct tape *tape, uint64_t number)
{
    for (int i = 0; i < 8; i++)
        put(tape, 0x8202, 2);                            /* PSB */
    put(tape, number << 8 | 0x19, 8);                    /* TSC */
    put(tape, 0x0199, 2);                                /* MODE.Exec, 64 bits */
    put(tape, 0x2302, 2);                                /* PSBEND */
    put(tape, (uint64_t)traced_function << 8 | 0x71, 7); /* TIP.PGE */
    put(tape, 0x01, 1);                                  /* TIP.PGD, at the return */
}

int __wrap_aux_map(struct aux *aux, const struct ring *ring, int fd, size_t size)
{
    (void)ring, (void)fd;
    __u64 *head = sys_map_pages(sizeof *head);
    struct tape tape = {sys_map_pages(size), size, 0};
    const char *blocks = getenv("SIMULATED_BLOCKS");
    if (!head || !tape.data || !blocks)
        abort();
    for (long block = 1; block <= atol(blocks); block++)
        put_block(&tape, block);
    *head = tape.written % size; /* as Intel PT reports it */
    *aux = (struct aux){tape.data, size, head};
    return 0;
}
