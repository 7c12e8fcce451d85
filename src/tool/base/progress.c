#include "tool/base/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tool/base/clock.h"

enum {
    FIRST_DRAW_MS = 100,
    REDRAW_MS = 80,
    BAR_CELLS = 30,
};

bool stderr_is_a_screen(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

void progress_start(struct progress *progress, const char *label, uint64_t total)
{
    uint64_t now = clock_now_ns();
    *progress = (struct progress){
        .label = label,
        .total = total,
        .started_ns = now,
        .next_draw_ns = now + FIRST_DRAW_MS * NS_PER_MS,
        .enabled = total && stderr_is_a_screen(),
    };
}

void progress_update(struct progress *progress, uint64_t done)
{
    if (!progress->enabled)
        return;
    uint64_t now = clock_now_ns();
    if (now < progress->next_draw_ns)
        return;
    done = MIN_OF(done, progress->total);
    char bar[BAR_CELLS + 1] = "", left[32] = "", line[256];
    memset(bar, '-', BAR_CELLS);
    memset(bar, '#', scale_by(done, BAR_CELLS, progress->total));
    uint64_t left_ns =
        done ? scale_by(now - progress->started_ns, progress->total - done, done) : 0;
    if (left_ns >= NS_PER_S)
        snprintf(left, sizeof left, "  %llu s left", (unsigned long long)(left_ns / NS_PER_S));
    snprintf(line, sizeof line, "%s [%s] %3u%%%s", progress->label, bar,
             (unsigned)scale_by(done, 100, progress->total), left);

    /* A line that wraps could not be drawn over. */
    struct winsize size;
    int width = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    fprintf(stderr, "\r%.*s\033[K", width - 1, line);
    progress->visible = true;
    progress->next_draw_ns = now + REDRAW_MS * NS_PER_MS;
}

void progress_clear(struct progress *progress)
{
    if (!progress->visible)
        return;
    fputs("\r\033[K", stderr);
    progress->visible = false;
    progress->next_draw_ns = 0;
}
