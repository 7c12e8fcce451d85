/* appender.h: one of run->process's report files, kept open for the many rows that pcrun itself
 * writes. A file that cannot be written costs one warning, and its rows. */
#pragma once

#include "format/report_file.h"
#include "tool/run/run.h"

/* Set run and scope, and leave the rest zero. */
struct appender {
    const struct run *run;
    enum scope scope;
    struct report_file file;
    struct text queue;
    bool complained;
};

/* Makes the file and its header now, and not with the first row. */
void appender_open(struct appender *appender);

/* Queues a row, whose process is filled in here. */
void appender_add(struct appender *appender, const struct row *row);

void appender_write(struct appender *appender);

/* Writes what is queued, first. */
void appender_close(struct appender *appender);
