#define LIKWID_PERFMON
#include <likwid-marker.h>

#include "regions_work.h"

int main(void)
{
    LIKWID_MARKER_INIT;
    LIKWID_MARKER_THREADINIT;
    LIKWID_MARKER_REGISTER("inner");
    LIKWID_MARKER_START("outer");
    for (int i = 0; i < 4; i++) {
        LIKWID_MARKER_START("inner");
        touch_pages(i ? 1000 : 1);
        LIKWID_MARKER_STOP("inner");
        if (i == 0)
            LIKWID_MARKER_RESET("inner");
    }
    LIKWID_MARKER_STOP("outer");
    int event_count = 4, calls = 0;
    double events[4] = {0}, seconds = 0;
    LIKWID_MARKER_GET("inner", &event_count, events, &seconds, &calls);
    printf("%d %.0f %d %d\n", event_count, events[0], seconds > 0, calls);
    LIKWID_MARKER_CLOSE;
    return 0;
}
