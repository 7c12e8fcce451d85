/* usage: regions CASE. Uses pcshim.h well and badly. */
#include <fcntl.h>
#include <pcshim.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "regions_work.h"

#define BEGIN(name) CHECK(pcshim_region_begin(name) == 0)
#define END(name) CHECK(pcshim_region_end(name) == 0)

static void region_of(const char *name, size_t pages)
{
    BEGIN(name);
    touch_pages(pages);
    END(name);
}

static void in_thread(void *(*routine)(void *), long argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, (void *)argument) == 0);
    pthread_join(thread, NULL);
}

static void recurse(int levels)
{
    BEGIN("even");
    BEGIN("odd");
    touch_pages(1);
    if (levels > 1)
        recurse(levels - 1);
    END("odd");
    END("even");
}

static void *worker(void *pages)
{
    region_of("worker", (size_t)pages);
    return NULL;
}

static void shapes(void)
{
    errno = EDOM;
    BEGIN("outer");
    CHECK(errno == EDOM);
    for (int i = 0; i < 4; i++)
        region_of("inner", 500);
    touch_pages(1000);
    END("outer");
    region_of("inner", 700);

    BEGIN("first");
    touch_pages(1000);
    BEGIN("second");
    touch_pages(2000);
    END("first");
    region_of("third", 4000);
    END("second");

    recurse(1000);
    char buffer[32];
    for (int i = 0; i < 6; i++) {
        snprintf(buffer, sizeof buffer, "a reused buffer %d", i % 2);
        region_of(buffer, i % 2 ? 300 : 100);
    }
    region_of("=a,\"b\"\n", 1);
    BEGIN("sleep");
    usleep(50000);
    END("sleep");
    in_thread(worker, 3000);
    in_thread(worker, 1000);
}

static void absent(void)
{
    struct pcshim_count count;
    errno = EDOM;
    CHECK(!pcshim_active() && !pcshim_region_begin(NULL) && !pcshim_region_end("never begun"));
    CHECK(!pcshim_pause() && !pcshim_resume() && !pcshim_read(&count, 1) && !pcshim_reset());
    CHECK(errno == EDOM);
}

static void bad_names(void)
{
    static char huge[1 << 20];
    memset(huge, 'x', sizeof huge - 1);
    CHECK(pcshim_region_begin(NULL) == -EINVAL && pcshim_region_end(NULL) == -EINVAL);
    CHECK(pcshim_region_begin("") == -EINVAL && pcshim_region_end("") == -EINVAL);
    CHECK(pcshim_region_begin(huge) == -ENAMETOOLONG && pcshim_region_end(huge) == -ENAMETOOLONG);
    CHECK(pcshim_region_end("never begun") == -ENOENT);
    CHECK(pcshim_read(NULL, 1) == -EINVAL && pcshim_phase(-1, "x", 0) == -EINVAL);

    /* Every length and alignment, ending where the memory does. */
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + page, page, PROT_NONE);
    for (size_t length = 1; length <= 255; length++) {
        char *name = memset(memory + page - 1 - length, 'n', length);
        BEGIN(name);
        CHECK(length == 1 || pcshim_region_end(name + 1) == -ENOENT);
        for (size_t i = 0; i < length; i++) {
            name[i] = 'm';
            CHECK(pcshim_region_end(name) == -ENOENT);
            name[i] = 'n';
        }
        END(name);
    }
}

static void limits(void)
{
    char name[16];
    for (int i = 0; i < 70; i++) {
        snprintf(name, sizeof name, "deep%d", i);
        CHECK(pcshim_region_begin(name) == (i < 64 ? 0 : -ENOSPC));
    }
    for (int i = 63; i >= 0; i--) {
        snprintf(name, sizeof name, "deep%d", i);
        END(name);
    }
    for (int i = 64; i < 20000; i++) {
        snprintf(name, sizeof name, "wide%d", i);
        CHECK(pcshim_region_begin(name) == (i < 16384 ? 0 : -ENOSPC));
        pcshim_region_end(name);
    }
    region_of("wide64", 1000);
}

static long resident_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void *short_lived(void *unused)
{
    pcshim_region_begin("left open");
    return unused;
}

static void memory(void)
{
    long before = 0;
    for (int round = 0; round < 2; round++) {
        before = resident_kib();
        for (int i = 0; i < 50000; i++) {
            BEGIN("never ended");
            BEGIN("pair");
            END("pair");
        }
        for (int i = 0; i < 500; i++)
            in_thread(short_lived, 0);
    }
    CHECK(resident_kib() - before < 300);
}

static void forks(void)
{
    region_of("before", 100);
    BEGIN("across");
    touch_pages(3000);
    if (fork() == 0) {
        region_of("child", 1000);
        END("across");
        _exit(0);
    }
    if (fork() == 0)
        execl("/bin/true", "true", NULL);
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
    END("across");
}

static void failed_exec(void)
{
    fail_to_exec();
    BEGIN("both sides");
    touch_pages(1000);
    fail_to_exec();
    touch_pages(2000);
    END("both sides");
    BEGIN("left open");
    touch_pages(500);
}

static volatile long handled, refused;

static void on_alarm(int signal)
{
    (void)signal;
    int result = pcshim_region_begin("handler");
    CHECK(pcshim_region_end("handler") == result && (result == 0 || result == -EBUSY));
    refused += result != 0;
    handled += result == 0;
}

static void *spin_in_regions(void *started)
{
    for (;;) {
        region_of("spinning", 1);
        *(volatile int *)started = 1;
    }
}

static void signals(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    long calls = 0;
    for (; handled < 20 || refused < 20; calls++)
        region_of("loop", 1);
    signal(SIGALRM, SIG_IGN);
    printf("%ld %ld\n", calls, handled);
}

static void flushes(void)
{
    static volatile int started;
    pthread_t thread;
    pthread_create(&thread, NULL, spin_in_regions, (void *)&started);
    while (!started)
        usleep(1000);
    for (int i = 0; i < 200; i++) {
        fail_to_exec();
        usleep(100);
    }
}

static void reused_descriptors(void)
{
    int ends[2];
    char bytes[4096] = "the host's";
    region_of("early", 1000);
    CHECK(pipe(ends) == 0 && write(ends[1], bytes, sizeof bytes) == sizeof bytes);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    for (int fd = ends[1] + 1; fd < 20000; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            dup2(ends[0], fd);
    region_of("late", 1000);
    CHECK(read(ends[0], bytes, sizeof bytes) == sizeof bytes);
}

static void pauses(void)
{
    pcshim_pause();
    pcshim_pause();
    region_of("paused", 5000);
    in_thread(worker, 5000);
    BEGIN("partly");
    touch_pages(5000);
    pcshim_resume();
    touch_pages(1000);
    END("partly");
    region_of("counting", 2000);
    in_thread(worker, 3000);
}

static void starts_paused(void)
{
    touch_pages(5000);
    pcshim_resume();
    touch_pages(1000);
}

static void print_counts(const struct pcshim_count *counts, int count)
{
    for (int i = 0; i < count; i++)
        printf("%s %lu %d\n", counts[i].event, counts[i].value, counts[i].running_ns > 0);
}

static void reads(void)
{
    struct pcshim_count counts[8];
    struct pcshim_total total = {0};
    touch_pages(3000);
    CHECK(pcshim_read(counts, 1) == 1 && counts[0].value >= 3000 && pcshim_reset() == 0);
    touch_pages(1000);
    usleep(1000);
    print_counts(counts, pcshim_read(counts, 8));
    region_of("warm", 500);
    CHECK(pcshim_region_reset("warm") == 0 && pcshim_region_reset("none") == -ENOENT);
    region_of("warm", 200);
    region_of("warm", 200);
    print_counts(counts, pcshim_region_read("warm", &total, counts, 1));
    CHECK(total.calls == 2 && total.wall_ns > 0);
}

int main(int argc, char **argv)
{
#define CASE(name)                               \
    if (argc > 1 && strcmp(argv[1], #name) == 0) \
    return name(), 0
    CASE(shapes);
    CASE(absent);
    CASE(bad_names);
    CASE(limits);
    CASE(memory);
    CASE(forks);
    CASE(failed_exec);
    CASE(signals);
    CASE(flushes);
    CASE(reused_descriptors);
    CASE(pauses);
    CASE(starts_paused);
    CASE(reads);
    return 2;
}
