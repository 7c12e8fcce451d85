// The creator opens a file while its new thread is still starting.
#include "host.h"

static void *nothing(void *unused)
{
    return unused;
}

int main(void)
{
    int surprises = 0;
    for (int i = 0; i < 2000; i++) {
        pthread_t thread = start(nothing, NULL);
        for (int tries = 0; tries < 10; tries++) {
            int fd = dup(0);
            surprises += fd != 3;
            close(fd);
        }
        join(thread);
    }
    say("%d surprises", surprises);
    return 0;
}
