// usage: known_work STEP...   Does each step in turn, each in a way that a test can check.
//   pages:NAME:N   a thread touches N fresh pages      spin:NAME:MS   a thread uses that CPU time
//   unseen:MS      a thread that no hook sees does     naps:NAME:N    a thread sleeps N times
//   threads:N      N empty threads, one at a time      main:MS        this thread uses CPU time
//   say:TEXT  signal:N  exit:N  shell:COMMAND  exec (with the steps that follow)  wait (for stdin)
//   into:PATH      exec that, with the steps that follow; bare:PATH also clears the environment
//   crash:NAME:MS  a thread spins and then faults      kill:NAME:MS   or sends SIGKILL
//   tell           from here on, print each thread's CPU time in ns after it has spun
#include "../hosts/host.h"
#include <stdbool.h>
#include <time.h>

static char name[16];
static int amount;
static gate finished;
static bool telling;

static void spin(int ms)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 20000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000L + now.tv_nsec - start.tv_nsec <
             ms * 1000000L);
    if (telling)
        say("%ld", now.tv_sec * 1000000000L + now.tv_nsec);
}

static void *named_thread(void *step)
{
    name_self(name);
    if (*(char *)step == 'p')
        touch(amount);
    else if (*(char *)step != 'n')
        spin(amount);
    if (*(char *)step == 'c' || *(char *)step == 'k')
        raise(*(char *)step == 'c' ? SIGSEGV : SIGKILL);
    for (int i = 0; *(char *)step == 'n' && i < amount; i++)
        usleep(1000);
    return NULL;
}

static void *nothing(void *unused)
{
    return unused;
}

static void on_timer(union sigval unused)
{
    spin(amount);
    open_gate(&finished);
}

static void run_unseen(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
    MUST(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    MUST(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    pass_gate(&finished);
}

static bool is(const char *step, const char *kind)
{
    return strcspn(step, ":") == strlen(kind) && strncmp(step, kind, strlen(kind)) == 0;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *step = argv[i], *last = strrchr(step, ':'), *rest = strchr(step, ':');
        amount = last ? (int)strtol(last + 1, NULL, 10) : 0;
        if (is(step, "pages") || is(step, "spin") || is(step, "naps") || is(step, "crash") ||
            is(step, "kill")) {
            snprintf(name, sizeof name, "%.*s", (int)(last - rest - 1), rest + 1);
            join(start(named_thread, step));
        } else if (is(step, "threads")) {
            for (int left = amount; left > 0; left--)
                join(start(nothing, NULL));
        } else if (is(step, "unseen")) {
            run_unseen();
        } else if (is(step, "main")) {
            spin(amount);
        } else if (is(step, "say")) {
            say("%s", rest + 1);
        } else if (is(step, "shell")) {
            MUST(system(rest + 1) == 0);
        } else if (is(step, "signal")) {
            raise(amount);
        } else if (is(step, "tell")) {
            telling = true;
        } else if (is(step, "wait")) {
            getchar();
        } else if (is(step, "exec")) {
            argv[i] = argv[0];
            execv(self_path(), argv + i);
        } else if (is(step, "into") || is(step, "bare")) {
            argv[i] = rest + 1;
            execve(argv[i], argv + i, is(step, "into") ? environ : (char *[]){NULL});
        } else {
            MUST(is(step, "exit"));
            return amount;
        }
    }
    return 0;
}
