/* reader.h: the rows of one file, whatever has happened to it. */
#pragma once

#include "tool/load/copies.h"
#include "tool/load/layout.h"
#include "tool/load/sources.h"
#include "tool/progress.h"

struct reader {
    const struct load_request *request;
    struct metrics metrics;
    struct progress progress;
    uint64_t bytes_done; /* in the files before this one */
    uint64_t warnings;
    struct copies copies;

    struct source *source;
    struct records *records;
    bool resaved; /* a spreadsheet or an editor wrote the file */
    bool has_rows, warned_of_start, warned_of_copy;
    struct loaded_row row;
    struct file_layout layout;
};

struct reader *reader_create(const struct load_request *request);
void reader_destroy(struct reader *reader);

/* Reads the header, to learn the file's events and scopes. A file that is no report gets none. */
bool reader_inspect(struct reader *reader, struct source *source);

bool reader_read(struct reader *reader, struct source *source, row_visitor *visit, void *context);

/* Wipes the progress bar, and says how many warnings were held back. */
void reader_end_pass(struct reader *reader);
