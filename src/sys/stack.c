#include "sys/stack.h"

#include "sys/lock.h"
#include "sys/syscall.h"

enum { STACK_SIZE = 256 * 1024 };

/* Not swapcontext: sanitizers intercept it, and other libcs lack it. */
__attribute__((visibility("hidden"))) void call_on_stack(void *context, void (*work)(void *),
                                                         void *top);
/* clang-format off */
__asm__(".pushsection .text; .balign 4\n"
        ".globl call_on_stack; .hidden call_on_stack; .type call_on_stack, %function\n"
        "call_on_stack:\n"
#if defined(__x86_64__)
        "push %rbp; mov %rsp, %rbp; mov %rdx, %rsp\n"
        "call *%rsi\n"
        "leave; ret\n"
#elif defined(__aarch64__)
        "stp x29, x30, [sp, -16]!; mov x29, sp; mov sp, x2\n"
        "blr x1\n"
        "mov sp, x29; ldp x29, x30, [sp], 16; ret\n"
#else
        "addi sp, sp, -16; sd ra, 8(sp); sd s0, 0(sp); mv s0, sp; mv sp, a2\n"
        "jalr a1\n"
        "mv sp, s0; ld s0, 0(sp); ld ra, 8(sp); addi sp, sp, 16; ret\n"
#endif
        ".size call_on_stack, . - call_on_stack; .popsection");
/* clang-format on */

void run_on_own_stack(void (*work)(void *), void *context)
{
    char *stack = sys_map_pages(STACK_SIZE);
    if (stack) {
        call_on_stack(context, work, stack + STACK_SIZE);
        sys_call(SYS_munmap, stack, STACK_SIZE);
    } else {
        work(context);
    }
}

void run_on_fresh_stack(void (*work)(void *), void *context)
{
    uint64_t mask = signals_block_all();
    run_on_own_stack(work, context);
    signals_restore(mask);
}
