/* region_names.h: better names for OpenMP regions than the host could give them. */
#pragma once

#define OMP_PREFIX "omp:"
#define WAIT_ENDING " (wait)"

struct json_t;

/* Notes in a JSON object what a recorded name stands for. One that stands for two things, in two
 * files of the same name, stays as it is. */
void region_names_add(struct json_t *names, const char *recorded, const char *better);
void region_names_merge(struct json_t *names, struct json_t *more);

/* To be freed; or NULL if there is no better one. names may be NULL. */
char *region_name_improved(const struct json_t *names, const char *recorded);
