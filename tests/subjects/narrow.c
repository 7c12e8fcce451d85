// A 32-bit x86 program that needs no 32-bit libc. It spins for a while in outer and inner.
static volatile unsigned rounds;

__attribute__((noinline)) static void inner(void)
{
    for (volatile int i = 0; i < 100000; i++)
        rounds++;
}

__attribute__((noinline)) static void outer(void)
{
    while (rounds < 200000000)
        inner();
}

void _start(void)
{
    outer();
#ifdef __i386__
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0));
#endif
}
