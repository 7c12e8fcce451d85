/* Does what each line of stdin says and answers "ok", so that a test knows what happened when. */
#include "../hosts/host.h"
#include <semaphore.h>
#include <time.h>

static sem_t old_may_go, new_may_go, done;

static void spin_ms(int ms)
{
    struct timespec began, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &began);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - began.tv_sec) * 1000 + (now.tv_nsec - began.tv_nsec) / 1000000 < ms);
}

static void *serve(void *may_go)
{
    name_self(may_go == &old_may_go ? "old" : "new");
    for (;;) {
        sem_wait(may_go);
        touch(PAGES);
        spin_ms(100);
        sem_post(&done);
    }
    return NULL;
}

static void *flash(void *unused)
{
    name_self("flash");
    touch(50);
    return unused;
}

static void obey(const char *line)
{
    if (strcmp(line, "spawn\n") == 0) {
        start(serve, &new_may_go);
    } else if (strcmp(line, "old\n") == 0 || strcmp(line, "new\n") == 0) {
        sem_post(line[0] == 'o' ? &old_may_go : &new_may_go);
        sem_wait(&done);
    } else if (strcmp(line, "flashes\n") == 0) {
        for (int i = 0; i < 100; i++)
            join(start(flash, NULL));
    } else if (strcmp(line, "child\n") == 0) {
        pid_t child = fork();
        if (child == 0) {
            touch(PAGES);
            spin_ms(100);
            _exit(0);
        }
        wait_status(child);
    }
}

int main(void)
{
    sem_init(&old_may_go, 0, 0);
    sem_init(&new_may_go, 0, 0);
    sem_init(&done, 0, 0);
    start(serve, &old_may_go);
    for (char line[32]; fgets(line, sizeof line, stdin); say("ok"))
        obey(line);
    return 0;
}
