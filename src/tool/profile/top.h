/* top.h: the top functions of the top threads, as a table. */
#pragma once

#include <stdio.h>

#include "tool/profile/profile.h"

/* The profile was loaded with leaves_only, and has samples. */
void top_functions_print(const struct profile *profile, FILE *out);
