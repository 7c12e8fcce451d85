#include "tool/view/live/pane.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tool/base/message.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define DOWN_OR_SCROLL "\033D"
#define UP "\033[%zuA"
#define GO_TO_LINE "\033[%zu;1H"
#define SCROLL_DOWN_TO "\033[1;%zur"
#define SCROLL_ALL "\033[r"
#define ERASE_LINE "\033[2K"
#define ERASE_BELOW "\033[J"
#define PLAIN_STYLE "\033[0m"
#define REVERSE_STYLE "\033[7m"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

static size_t height; /* it only grows, so that the program's output does not jump about */
static struct winsize screen;

static struct winsize screen_size(void)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size.ws_row ? size : (struct winsize){.ws_row = 24, .ws_col = 80};
}

size_t live_pane_room(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground <= 0 || foreground == getpgrp() ? screen_size().ws_row / 2U : 0;
}

/* After a resize the old pane may be anywhere below the cursor. */
static void put_release(FILE *out, struct winsize now)
{
    fputs(SAVE_CURSOR SCROLL_ALL, out);
    if (now.ws_row == screen.ws_row)
        fprintf(out, GO_TO_LINE ERASE_BELOW RESTORE_CURSOR, screen.ws_row - height + 1);
    else
        fputs(RESTORE_CURSOR ERASE_BELOW, out);
    height = 0;
}

static void put_frame(FILE *out, const char *text)
{
    size_t lines = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    struct winsize now = screen_size();
    if (height && (lines > height || now.ws_row != screen.ws_row || lines == 0))
        put_release(out, now);
    screen = now;
    if (lines == 0 || lines >= now.ws_row)
        return;
    if (height == 0) {
        for (height = 0; height < lines; height++)
            fputs(DOWN_OR_SCROLL, out);
        fprintf(out, UP, height);
    }
    size_t last_scrolling = now.ws_row - height;
    fprintf(out, SAVE_CURSOR SCROLL_DOWN_TO WRAP_OFF PLAIN_STYLE, last_scrolling);
    for (size_t line = 1; line <= height; line++) {
        int length = (int)strcspn(text, "\n");
        fprintf(out, GO_TO_LINE ERASE_LINE, last_scrolling + line);
        if (line == 1)
            fprintf(out, REVERSE_STYLE "%-*.*s" PLAIN_STYLE, now.ws_col, length, text);
        else
            fprintf(out, "%.*s", length, text);
        text += length;
        if (*text)
            text++;
    }
    fputs(WRAP_ON RESTORE_CURSOR, out);
}

/* In one write, which a terminal does not mix with the program's. */
void live_pane_draw(const char *text)
{
    char *bytes;
    FILE *out = must_open_string(&bytes);
    put_frame(out, text);
    fclose(out);
    fputs(bytes, stderr);
    free(bytes);
}

void live_pane_close(void)
{
    if (height)
        live_pane_draw("");
}
