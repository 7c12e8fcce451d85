/* temporary.h: the tool's one temporary folder. */
#pragma once

#include "sys/base.h"

/* A path in it, to be freed; or NULL after a complaint. The first call makes the folder, and says
 * whether a program that changes its user must be able to add files. */
char *temporary_path(const char *name, bool for_any_user);

/* The start of paths there for files that hold nothing, for any user; or NULL, with no complaint.
 * A folder that is made for these alone is best in memory, where it costs next to no time. */
char *temporary_path_for_marks(void);

void temporary_remove(void);
