/* json.h: values for jansson. */
#pragma once

#include <jansson.h>

#include "sys/base.h"

/* Makes jansson end the program when memory runs out, so that no result needs checking. */
void json_start(void);

/* Broken UTF-8, which a file from an editor may hold, becomes U+FFFD. NULL gives null. */
json_t *json_text(const char *text);

/* An integer, or past 63 bits a real. */
json_t *json_count(unsigned __int128 value);
