/* files.h: where a run's report goes, and which files are this run's. */
#pragma once

#include "tool/run/run.h"

/* Decides on the path, and touches no old file. False after a complaint. */
bool files_plan(struct run *run);

/* Makes sure that the report can be written, and clears the old one. False after a complaint. */
bool files_start_afresh(struct run *run);

/* Copies the report to its stream, if it has one. */
void files_deliver(const struct run *run);
void files_remove_temporary(struct run *run);

/* The path for a file that goes when pcrun ends, to free; or NULL after a complaint. */
char *files_temporary_path(struct run *run, const char *name);

/* The main report of run->process. Free it. */
char *files_main_path(const struct run *run);

/* The existing files that some process of this run could have made by adding an ending to a main
 * report's stem. The ending is a glob, such as ".intervals.csv" or ".[0-9]*.perf"; NULL finds the
 * main reports. Earlier runs' files may be among them. The list ends with NULL. */
char **files_find(const struct run *run, const char *ending, size_t *count);
void files_free_list(char **paths);

/* Appends one row to the file for its scope, as run->process. False after a warning. */
bool files_append_row(const struct run *run, const struct row *row);
