/* path.h: from the output setting to a process's files. */
#pragma once

#include "format/identity.h"

#define DEFAULT_OUTPUT "pcshim.%p.csv"
#define OUTPUT_TO_STDERR "stderr"

/* Beside NAME.csv lie the files of scope_table, NAME.run.json, and NAME.PID with these endings. */
#define OUTCOME_ENDING ".run.json"
#define SAMPLES_ENDING ".perf"
#define TRACE_ENDING ".trace.perf"

enum { PATH_SIZE = 4096 };

/* A pattern is an absolute path with marks for what differs between processes. What depends on the
 * environment and the current folder is settled in it, since the host may change both. */
enum path_mark { MARK_PID = 1, MARK_PROCESS_ID, MARK_PROGRAM, MARK_HOST, MARK_RANK, MARK_LIMIT };

/* Returns false, with the cause in error, for a setting that cannot be used. */
bool path_make_pattern(struct text *pattern, const char *setting,
                       const struct process_identity *process, struct text *error);

/* Appends the pattern with its marks filled in. */
void path_fill(struct text *path, const char *pattern, const struct process_identity *process);

/* Whether processes of one rank and host get different paths. */
bool path_varies_by_process(const char *pattern);

/* The length of NAME in NAME.csv, or of all of any other path. Other files add their endings. */
size_t path_stem_length(const char *path);

/* The length of a path without its file's extension. */
size_t path_extension_start(const char *path);

/* Whether it is like /dev/stderr, and leads to whatever the process has open just then. */
bool path_names_descriptor(const char *path);
