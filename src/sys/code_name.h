/* code_name.h: how the adapter and the tool name a region after a place in the code. */
#pragma once

#include "sys/text.h"

enum {
    CODE_NAME_FUNCTION_MAX = 160 /* so that what tells regions apart, at the end, is never cut */
};

#define FORTRAN_MODULE_MARK "_MOD_" /* gfortran's, as in __solver_MOD_step */

/* The length of a symbol without the compiler's suffix, which is the part to demangle. */
size_t code_name_stem(const char *symbol);

/* GCC's f._omp_fn.0 becomes f#0, and an offset into the function follows as +0x1c. plain is the
 * demangled stem, or NULL. */
void code_name_put(struct text *out, const char *symbol, const char *plain, uint64_t offset);
