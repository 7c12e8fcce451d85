/* symbols.h: names code, static functions too, which dladdr does not know. */
#pragma once

#include "adapters/original.h"

typedef char *demangler(const char *name, char *buffer, size_t *size, int *status);

/* Writes FUNCTION or FUNCTION+0xOFFSET; for a stripped file, MODULE+0xOFFSET, as addr2line takes.
 * demangle may be NULL. */
void symbol_describe(char *out, size_t size, const struct module *module, const void *address,
                     demangler *demangle);
