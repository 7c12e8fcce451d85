/* temporary.h: the tool's one temporary folder. */
#pragma once

#include "sys/base.h"

/* A path in it, to be freed; or NULL after a complaint. The first call makes the folder, and says
 * whether a program that changes its user must be able to add files. */
char *temporary_path(const char *name, bool for_any_user);

/* The same, with no complaint. */
char *temporary_try_path(const char *name, bool for_any_user);

void temporary_remove(void);
