/* reader.h: the rows of one file, whatever has happened to it. */
#pragma once

#include "tool/base/progress.h"
#include "tool/read/copies.h"
#include "tool/read/files.h"
#include "tool/read/header.h"
#include "tool/read/load.h"

struct reader {
    const struct load_request *request;
    struct amounts amounts;
    struct progress progress;
    uint64_t bytes_done; /* in the files before this one */
    uint64_t warnings;
    struct copies copies;

    struct found_file *file;
    struct records *records;
    bool resaved; /* a spreadsheet or an editor wrote the file */
    bool has_rows, warned_of_start, warned_of_copy;
    bool has_enough; /* a visitor may set it, to end the reading of this file */
    struct loaded_row row;
    struct header header;
};

struct reader *reader_create(const struct load_request *request);
void reader_destroy(struct reader *reader);

/* Reads the header, to learn the file's events and scopes. A file that is no report gets none. */
bool reader_inspect(struct reader *reader, struct found_file *file);

bool reader_read(struct reader *reader, struct found_file *file, row_visitor *visit, void *context);

/* Wipes the progress bar, and says how many warnings were held back. */
void reader_end_pass(struct reader *reader);
