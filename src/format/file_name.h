/* file_name.h: what a file's name says about it. All of one report's files are called
 *
 *     BASE [.rRANK] [.EXTENSION unless that is .csv] [.NUMBER] ENDING
 *
 * and a piece that logrotate has made of one goes on with .COUNT or -DATE, and perhaps with .gz.
 */
#pragma once

#include "format/columns.h"

#define JIT_MAP_ENDING ".jit.map"

enum file_kind {
    FILE_UNWANTED,
    FILE_ROWS = 1,
    FILE_OUTCOME = 2,
    FILE_SAMPLES = 4,
    FILE_TRACE = 8,
    FILE_JIT_MAP = 16
};

/* How a file is related to the NAME.csv that led to it. All but the first may be another run's. */
enum kinship {
    KIN_OWN,
    KIN_ROTATED,  /* NAME.csv.1: a piece of one of its own */
    KIN_RANK,     /* NAME.r0.csv: a launcher's rank */
    KIN_NUMBERED, /* NAME.1.csv: a process that counted other events */
};

struct file_role {
    enum file_kind kind;
    enum scope scope;
    enum kinship kinship;
};

enum { ROTATION_DATE_DIGITS = 4 }; /* with fewer, it is a count */

/* The length of the name or path that a piece was rotated from; else its own. */
size_t file_name_live_length(const char *name);
bool file_name_is_piece(const char *name);

/* The program that compresses to a name like this, or NULL. */
const char *file_name_packer(const char *name);

/* Sets the kind and the scope. False if the name has none of pcshim's endings. */
bool file_name_read(const char *name, struct file_role *file);

/* Whether the file belongs to the report of this name, which is a glob. If so, sets its role. */
bool file_name_belongs(const char *name, const char *report, struct file_role *file);
