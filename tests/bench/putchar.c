// One thread that libc need not lock for. A second thread, even an idle one, makes it far slower.
#include <stdio.h>

int main(void)
{
    if (!freopen("/dev/null", "w", stdout))
        return 1;
    for (int i = 0; i < 200000000; i++)
        putchar('x');
    return 0;
}
