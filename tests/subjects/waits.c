// usage: waits CAUSE MS   Threads wait for a planted cause, for about that long.
//   lock     four workers queue for cache_lock, which a flusher mostly holds
//   fsync    a thread writes and syncs log.bin           pipe    a reader is fed slowly
//   pinned   two threads spin on one CPU                 crowd   as many as N times the CPUs do
//   idle     a server with no clients                    mixed   one thread takes turns, and prints
//   frames   threads sleep below frames of odd shapes            the time of each kind in ns
//   many     200 threads wake now and then
#include "../hosts/host.h"
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

// A call that comes last would become a jump, and its caller would be gone from the stack.
#define OWN __attribute__((noinline)) static
#define NO_JUMP __asm__ volatile("" ::: "memory")

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER,
                       queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static long end_ns;
static int ends[2];

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static bool goes_on(void)
{
    return now_ns() < end_ns;
}

OWN void update_cache(void)
{
    pthread_mutex_lock(&cache_lock);
    pthread_mutex_unlock(&cache_lock);
    NO_JUMP;
}

OWN void flush_cache(int ms)
{
    pthread_mutex_lock(&cache_lock);
    usleep(1000 * ms);
    pthread_mutex_unlock(&cache_lock);
    NO_JUMP;
}

static void *use_cache(void *name)
{
    for (name_self(name); goes_on(); usleep(500))
        update_cache();
    return NULL;
}

static void *flusher(void *unused)
{
    for (name_self("flusher"); goes_on(); usleep(200))
        flush_cache(20);
    return unused;
}

OWN void flush_log(int fd)
{
    MUST(pwrite(fd, "entry\n", 6, 0) == 6 && fsync(fd) == 0);
    NO_JUMP;
}

static void *keep_log(void *unused)
{
    int fd = open("log.bin", O_WRONLY | O_CREAT, 0644);
    while (goes_on())
        flush_log(fd);
    return unused;
}

OWN bool next_item(void)
{
    char item;
    return read(ends[0], &item, 1) == 1;
}

static void *consume(void *unused)
{
    while (next_item())
        continue;
    return unused;
}

static void *produce(void *unused)
{
    for (; goes_on(); usleep(15000))
        MUST(write(ends[1], "x", 1) == 1);
    close(ends[1]);
    return unused;
}

static void *crunch(void *unused)
{
    while (goes_on())
        continue;
    return unused;
}

static void *wait_for_work(void *unused)
{
    pthread_mutex_lock(&queue_lock);
    for (;;)
        pthread_cond_wait(&has_work, &queue_lock);
    return unused;
}

// One at a time listens, and the others wait for their turn.
static void *take_turns(void *listener)
{
    pthread_mutex_lock(&cache_lock);
    accept(*(int *)listener, NULL, NULL);
    return NULL;
}

static void serve_nobody(int ms)
{
    static int listener;
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    MUST(bind(listener, &(struct sockaddr){AF_UNIX}, sizeof(sa_family_t)) == 0 &&
         listen(listener, 1) == 0);
    for (int i = 0; i < 4; i++) {
        start(wait_for_work, NULL);
        start(take_turns, &listener);
    }
    start(consume, NULL);
    poll(NULL, 0, ms);
}

static void *mix(void *unused)
{
    long sleep_ns = 0, poll_ns = 0, condition_ns = 0;
    sem_t never;
    sem_init(&never, 0, 0);
    name_self("mixed");
    while (goes_on()) {
        long start_ns = now_ns();
        usleep(50000);
        long slept_ns = now_ns();
        poll(NULL, 0, 30);
        long polled_ns = now_ns(), until_ns = polled_ns + 100000000;
        sem_clockwait(&never, CLOCK_MONOTONIC,
                      &(struct timespec){until_ns / 1000000000, until_ns % 1000000000});
        sleep_ns += slept_ns - start_ns;
        poll_ns += polled_ns - slept_ns;
        condition_ns += now_ns() - polled_ns;
        for (until_ns = now_ns() + 20000000; now_ns() < until_ns;)
            continue;
    }
    say("sleep %ld\npoll %ld\ncondition %ld", sleep_ns, poll_ns, condition_ns);
    return unused;
}

// Leaves return addresses behind, in what will be the next function's locals.
OWN int litter(int depth)
{
    int sum = depth ? litter(depth - 1) + getpid() : 0;
    NO_JUMP;
    return sum;
}

#define SHAPED(name, locals)                                       \
    OWN void name(int size)                                        \
    {                                                              \
        locals;                                                    \
        __asm__ volatile("" : : "r"(bytes), "r"(size) : "memory"); \
        poll(NULL, 0, (int)((end_ns - now_ns()) / 1000000));       \
        NO_JUMP;                                                   \
    }
SHAPED(small_frame, char bytes[24])
SHAPED(large_frame, char bytes[20000])
SHAPED(aligned_frame, _Alignas(256) char bytes[300])
SHAPED(growing_frame, char bytes[size])

static void *shape_frame(void *which)
{
    int size = 700 + litter(300) % 2;
    if (*(char *)which == 's')
        small_frame(size);
    else if (*(char *)which == 'l')
        large_frame(size);
    else if (*(char *)which == 'a')
        aligned_frame(size);
    else
        growing_frame(size);
    NO_JUMP;
    return NULL;
}

static void *doze(void *unused)
{
    while (goes_on())
        usleep(20000);
    return unused;
}

int main(int argc, char **argv)
{
    static pthread_t threads[4096];
    static const char *const names[] = {"worker-0", "worker-1", "worker-2", "worker-3"};
    static const char *const shapes[] = {"small", "large", "aligned", "growing"};
    MUST(argc == 3 && pipe(ends) == 0);
    const char *cause = argv[1];
    int ms = (int)strtol(argv[2], NULL, 10), count = 0;
    end_ns = now_ns() + ms * 1000000L;
    cpu_set_t cpus;
    if (strcmp(cause, "pinned") == 0) {
        CPU_ZERO(&cpus);
        CPU_SET(sched_getcpu(), &cpus);
        MUST(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
    }
    MUST(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    int spinners = !strcmp(cause, "pinned")  ? 2
                   : !strcmp(cause, "crowd") ? 4 * CPU_COUNT(&cpus)
                                             : 0;
    while (count < spinners)
        threads[count++] = start(crunch, NULL);
    while (!strcmp(cause, "many") && count < 200)
        threads[count++] = start(doze, NULL);
    for (int i = 0; i < 4 && !strcmp(cause, "lock"); i++)
        threads[count++] = start(use_cache, names[i]);
    for (int i = 0; i < 4 && !strcmp(cause, "frames"); i++)
        threads[count++] = start(shape_frame, shapes[i]);
    if (!strcmp(cause, "lock"))
        threads[count++] = start(flusher, NULL);
    if (!strcmp(cause, "fsync"))
        threads[count++] = start(keep_log, NULL);
    if (!strcmp(cause, "pipe")) {
        threads[count++] = start(consume, NULL);
        threads[count++] = start(produce, NULL);
    }
    if (!strcmp(cause, "mixed"))
        threads[count++] = start(mix, NULL);
    if (!strcmp(cause, "idle"))
        serve_nobody(ms);
    while (count > 0)
        join(threads[--count]);
    return 0;
}
