/* usage: regions_frequent CASE. Marks regions far more often than a system call is worth. */
#include <pcshim.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "regions_work.h"

enum { CALLS = 20000, RARE_EVERY = 2000, RARE_PAGES = 300 };

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static long read_calls(void)
{
    char text[512] = "";
    FILE *file = fopen("/proc/self/io", "r");
    CHECK(file && fread(text, 1, sizeof text - 1, file) && strstr(text, "syscr:"));
    fclose(file);
    return strtol(strstr(text, "syscr:") + strlen("syscr:"), NULL, 10);
}

static bool uses_phases;

static void begin(const char *name)
{
    CHECK((uses_phases ? pcshim_phase(PCSHIM_TRACK_OWN, name, 0) : pcshim_region_begin(name)) == 0);
}

static void end(const char *name)
{
    CHECK((uses_phases ? pcshim_phase(PCSHIM_TRACK_OWN, "between", 1) : pcshim_region_end(name)) ==
          0);
}

/* Prints the program's own view: the time of "often" from inside and from outside, the read calls
 * that all of it took, and whether pcshim_region_read claims a count for it. */
static void often_and_rarely(void)
{
    long inside_ns = 0, outside_ns = 0, reads = read_calls();
    pcshim_region_begin("all");
    for (int i = 0; i < CALLS; i++) {
        long before = now_ns();
        begin("often");
        long start = now_ns();
        while (now_ns() - start < 3000)
            continue;
        if (i % RARE_EVERY == 1) {
            touch_pages(100);
            usleep(1000);
        }
        inside_ns += now_ns() - start;
        end("often");
        outside_ns += now_ns() - before;
        if (i % RARE_EVERY == 0) {
            begin("rarely");
            touch_pages(RARE_PAGES);
            end("rarely");
        }
    }
    pcshim_phase(PCSHIM_TRACK_OWN, NULL, 0);
    pcshim_region_end("all");
    struct pcshim_total total;
    struct pcshim_count counts[8];
    int last = pcshim_region_read("often", &total, counts, 8) - 1;
    CHECK(last >= 0 && total.calls == CALLS);
    printf("%ld %ld %ld %d\n", inside_ns, outside_ns, read_calls() - reads,
           counts[last].running_ns != 0);
}

static void repeat(int calls, unsigned pause_us)
{
    for (int i = 0; i < calls; i++) {
        begin("repeated");
        if (i < 600)
            touch_pages(1);
        end("repeated");
        if (pause_us)
            usleep(pause_us);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    uses_phases = strcmp(argv[1], "phases") == 0;
    if (strcmp(argv[1], "unhurried") == 0) {
        repeat(600, 4000);
    } else if (strcmp(argv[1], "two_rows") == 0) {
        repeat(100, 0);
        fail_to_exec();
        repeat(CALLS, 0);
    } else if (strcmp(argv[1], "nothing_else") == 0) {
        repeat(100 * CALLS, 0);
    } else {
        often_and_rarely();
    }
    return 0;
}
