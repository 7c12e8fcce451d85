#include "tool/base/figure.h"

#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

struct figure figure_format(const char *format, ...)
{
    struct figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

static struct figure digits_of(unsigned __int128 count, bool commas)
{
    char reversed[64];
    size_t length = 0;
    do {
        if (commas && length % 4 == 3)
            reversed[length++] = ',';
        bool narrow = count <= UINT64_MAX; /* 128-bit division is a slow call */
        unsigned __int128 rest = narrow ? (uint64_t)count / 10 : count / 10;
        reversed[length++] = (char)('0' + (int)(count - rest * 10));
        count = rest;
    } while (count);
    struct figure figure;
    size_t shown = MIN_OF(length, sizeof figure.text - 1);
    for (size_t at = 0; at < shown; at++)
        figure.text[at] = reversed[length - 1 - at];
    figure.text[shown] = '\0';
    return figure;
}

struct figure figure_exact(unsigned __int128 count)
{
    return digits_of(count, false);
}

struct figure figure_commas(unsigned __int128 count)
{
    return digits_of(count, true);
}

struct figure figure_count(double count)
{
    if (count < 9999999.5)
        return figure_commas((uint64_t)lround(count));
    const char *prefix = "MGTPEZ";
    for (count /= 1e6; count >= 999.995 && prefix[1]; prefix++)
        count /= 1000;
    return figure_format("%.2f %c", count, *prefix);
}

struct figure figure_time(double ns)
{
    if (ns < 999.5)
        return figure_format("%.0f ns", ns);
    if (ns < 999.95e3)
        return figure_format("%.1f us", ns / 1e3);
    if (ns < 999.95e6)
        return figure_format("%.1f ms", ns / 1e6);
    if (ns < 9999.995e9)
        return figure_format("%.2f s", ns / 1e9);
    return figure_format(ns < 3600e12 ? "%.2f h" : "%.0f h", ns / 3600e9);
}

static struct figure figure_size(double bytes)
{
    if (bytes < 1023.5)
        return figure_format("%.0f B", bytes);
    const char *prefix = "KMGTPE";
    for (bytes /= 1024; bytes >= 1023.95 && prefix[1]; prefix++)
        bytes /= 1024;
    return figure_format("%.1f %ciB", bytes, *prefix);
}

struct figure figure_percent(double fraction)
{
    return figure_format("%.1f%%", 100 * fraction);
}

/* At least two significant digits, however small it is. */
static struct figure figure_ratio(double ratio)
{
    if (ratio > 0 && ratio < 0.0995)
        return figure_format("%#.2g", ratio);
    return ratio < 999.995 ? figure_format("%.2f", ratio) : figure_count(ratio);
}

static struct figure magnitude_in(enum unit unit, double value)
{
    if (value >= 1e24) /* past the last prefix */
        return figure_format("%.2e", value);
    switch (unit) {
    case UNIT_NS:
        return figure_time(value);
    case UNIT_BYTES:
        return figure_size(value);
    case UNIT_SHARE:
        return figure_percent(value);
    case UNIT_PERCENT:
        return figure_percent(value / 100);
    case UNIT_RATIO:
        return figure_ratio(value);
    case UNIT_FACTOR:
        return figure_format("%.2fx", value);
    case UNIT_ID:
        return figure_format("%.0f", value);
    default:
        return figure_count(value);
    }
}

struct figure figure_in(enum unit unit, double value)
{
    if (!isfinite(value))
        return figure_format("-");
    struct figure magnitude = magnitude_in(unit, fabs(value));
    bool shows_as_zero = !strpbrk(magnitude.text, "123456789");
    return value < 0 && !shows_as_zero ? figure_format("-%s", magnitude.text) : magnitude;
}

struct figure figure_marked(struct figure figure, bool partial, bool estimate)
{
    return figure_format("%s%s%s", partial ? ">=" : "", estimate ? "~" : "", figure.text);
}

struct figure figure_counted(uint64_t count, const char *one, const char *many)
{
    return figure_format("%s %s", figure_commas(count).text, count == 1 ? one : many);
}

struct figure figure_ending(int status)
{
    static const char *const names[] = {
        [SIGHUP] = "HUP",   [SIGINT] = "INT",   [SIGQUIT] = "QUIT", [SIGILL] = "ILL",
        [SIGTRAP] = "TRAP", [SIGABRT] = "ABRT", [SIGBUS] = "BUS",   [SIGFPE] = "FPE",
        [SIGKILL] = "KILL", [SIGUSR1] = "USR1", [SIGSEGV] = "SEGV", [SIGUSR2] = "USR2",
        [SIGPIPE] = "PIPE", [SIGALRM] = "ALRM", [SIGTERM] = "TERM", [SIGXCPU] = "XCPU",
        [SIGXFSZ] = "XFSZ", [SIGSYS] = "SYS",
    };
    if (status == -1)
        return figure_format("%s", "");
    if (!WIFSIGNALED(status))
        return figure_format("exit %d", WEXITSTATUS(status));
    if ((size_t)WTERMSIG(status) < COUNT_OF(names) && names[WTERMSIG(status)])
        return figure_format("killed by SIG%s", names[WTERMSIG(status)]);
    return figure_format("killed by signal %d", WTERMSIG(status));
}
