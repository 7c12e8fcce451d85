/* temporary.h: the tool's one temporary folder. */
#pragma once

#include "sys/base.h"

/* A path in it, to be freed; or NULL after a complaint. The first call makes the folder, and says
 * whether a program that changes its user must be able to add files. */
char *temporary_path(const char *name, bool for_any_user);

/* A prefix for the paths of empty marker files, which any user may add; or NULL, with no complaint.
 * If this call makes the folder, it prefers /dev/shm, where that costs next to no time. */
char *temporary_path_for_marks(void);

void temporary_remove(void);
