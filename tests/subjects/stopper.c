// usage: stopper STEP...   Stops the counters that a shim has opened in it. The steps:
//   off, on        prctl, in this thread
//   ioctl-off      disables every perf event among its descriptors
//   pause, resume  pcshim's own      begin, end     the region "r"
//   pages:N  spin:MS  naps:N         read           prints "counted" or "not counted"
//   spawn          starts the thread "worker"       worker:STEP    has it do a step, and waits
#include "../hosts/host.h"
#include <dirent.h>
#include <linux/perf_event.h>
#include <pcshim.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <time.h>

static sem_t asked, done;
static const char *errand;

static void disable_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    MUST(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        ioctl((int)strtol(entry->d_name, NULL, 10), PERF_EVENT_IOC_DISABLE, 0);
    closedir(folder);
}

static long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void obey(const char *step);

static void *serve(void *unused)
{
    name_self("worker");
    for (sem_post(&done); sem_wait(&asked) == 0; sem_post(&done))
        obey(errand);
    return unused;
}

static void obey(const char *step)
{
    int amount;
    struct pcshim_count count;
    if (sscanf(step, "pages:%d", &amount) == 1) { // NOLINT(cert-err34-c)
        touch(amount);
    } else if (sscanf(step, "spin:%d", &amount) == 1) { // NOLINT(cert-err34-c)
        for (long end = cpu_ms() + amount; cpu_ms() < end;)
            continue;
    } else if (sscanf(step, "naps:%d", &amount) == 1) { // NOLINT(cert-err34-c)
        while (amount-- > 0)
            usleep(50);
    } else if (strncmp(step, "worker:", 7) == 0) {
        errand = step + 7;
        MUST(sem_post(&asked) == 0 && sem_wait(&done) == 0);
    } else if (strcmp(step, "spawn") == 0) {
        start(serve, NULL);
        sem_wait(&done);
    } else if (strcmp(step, "off") == 0 || strcmp(step, "on") == 0) {
        prctl(step[1] == 'n' ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE);
    } else if (strcmp(step, "ioctl-off") == 0) {
        disable_descriptors();
    } else if (strcmp(step, "pause") == 0) {
        pcshim_pause();
    } else if (strcmp(step, "resume") == 0) {
        pcshim_resume();
    } else if (strcmp(step, "begin") == 0) {
        pcshim_region_begin("r");
    } else if (strcmp(step, "end") == 0) {
        pcshim_region_end("r");
    } else {
        MUST(strcmp(step, "read") == 0 && pcshim_read(&count, 1) == 1);
        say(count.running_ns ? "counted" : "not counted");
    }
}

int main(int argc, char **argv)
{
    sem_init(&asked, 0, 0);
    sem_init(&done, 0, 0);
    for (int i = 1; i < argc; i++)
        obey(argv[i]);
    return 0;
}
