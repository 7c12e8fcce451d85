/* known_loop.h: a loop of known length, for checking counts. The tests use it too. */
#pragma once

/* Each round is two instructions, and one of them is a branch. */
static inline void run_instructions(long count)
{
    long rounds = count / 2;
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(rounds) : : "cc");
#elif defined(__riscv)
    __asm__ volatile("1: addi %0, %0, -1; bnez %0, 1b" : "+r"(rounds));
#else
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#endif
}
