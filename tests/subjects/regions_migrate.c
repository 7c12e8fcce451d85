/* For x86-64. Runs regions on CPU 0, and moves to CPU 1 just before the first register read of
 * one, the second of the next, and so on. Prints how often it moved. */
#define _GNU_SOURCE 1
#include <pcshim.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "known_loop.h"
#include "regions_work.h"

enum { ROUNDS = 12, LENGTH = 1000000, TRAP_FLAG = 0x100 };

static volatile sig_atomic_t reads_to_pass, moves, stepping;

static void move_to(int cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

#ifdef __x86_64__
static void on_step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (memcmp((void *)registers[REG_RIP], "\x0f\x33", 2) == 0 && reads_to_pass-- == 0) {
        move_to(1);
        moves++;
        stepping = 0;
    }
    registers[REG_EFL] = (registers[REG_EFL] & ~TRAP_FLAG) | (stepping ? TRAP_FLAG : 0);
}

int main(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        move_to(0);
        pcshim_region_begin("steady");
        run_instructions(LENGTH);
        pcshim_region_end("steady");

        pcshim_region_begin("moved");
        reads_to_pass = round;
        stepping = 1;
        raise(SIGTRAP);
        pcshim_region_end("moved");
        stepping = 0;
    }
    return printf("%d\n", moves) < 0;
}
#endif
