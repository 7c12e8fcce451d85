/* Valid as C and as C++: functions inlined in each other, a cold part, a clone, calls into libc,
 * and a function that the linker may discard. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INLINED static inline __attribute__((always_inline))

#ifdef __cplusplus
namespace outer
{
namespace
{
template <typename T> struct Box {
    T value;
    __attribute__((always_inline)) T doubled() const
    {
        auto twice = [this] { return value * 2; };
        return twice();
    }
};
} // namespace
#define DOUBLED(x) Box<long>{x}.doubled()
#else
#define DOUBLED(x) ((x)*2)
#endif

volatile long sink;

INLINED void innermost(long n)
{
    for (long i = 0; i < n; i++)
        sink = sink + DOUBLED(sink);
}

INLINED void middle(long n)
{
    innermost(n);
    if (sink == 12345)
        abort();
    innermost(n / 2);
}

__attribute__((noinline)) static void cloned(long n, long step)
{
    for (long i = 0; i < n; i += step)
        middle(i);
}

void never_called(long n)
{
    middle(n);
    middle(sink);
}

__attribute__((noinline)) void work(const char *text)
{
    middle((long)strlen(text));
    cloned(getpid(), 3);
}

#ifdef __cplusplus
} // namespace outer
using outer::work;
#endif

int main(int argc, char **argv)
{
    work(argv[argc - 1]);
    return 0;
}
