/* figure.h: numbers as people read them. The text lasts as long as the struct, which for a call
 * inside an argument list is the statement: printf("%s", figure_time(ns).text). */
#pragma once

#include "format/columns.h"

struct figure {
    char text[48];
};

struct figure figure_count(double count);             /* 61,020   21.40 M   2.95 G */
struct figure figure_time(double ns);                 /* 840 ns   12.4 us   35.2 ms   5.10 s */
struct figure figure_percent(double fraction);        /* 65.4% */
struct figure figure_exact(unsigned __int128 count);  /* 1234567 */
struct figure figure_commas(unsigned __int128 count); /* 1,234,567 */
struct figure figure_ending(int wait_status); /* exit 0   killed by SIGKILL   and nothing for -1 */
struct figure figure_in(enum unit unit, double value); /* of any sign and size */
struct figure figure_marked(struct figure figure, bool partial, bool estimate);  /* >=~12 */
struct figure figure_counted(uint64_t count, const char *one, const char *many); /* 2 threads */
struct figure figure_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
