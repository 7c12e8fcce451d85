// A 32-bit x86 program that needs no 32-bit libc. It spins for a while in outer and inner,
// and then sleeps.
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
    static const int nap[] = {0, 200000000};
    int result;
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(162), "b"(nap), "c"(0) : "memory");
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0));
#endif
}
