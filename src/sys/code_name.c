#include "sys/code_name.h"

#include <string.h>

enum { SUFFIX_MAX = 32 };

/* The suffix starts at a dot, but not at a leading one or one in a Fortran submodule's name. */
size_t code_name_stem(const char *symbol)
{
    const char *end = after_label(symbol, FORTRAN_MODULE_MARK);
    if (!end)
        end = *symbol ? symbol + 1 : symbol;
    while (*end && *end != '.')
        end++;
    return (size_t)(end - symbol);
}

void code_name_put(struct text *out, const char *symbol, const char *plain, uint64_t offset)
{
    size_t stem = code_name_stem(symbol), length = plain ? strlen(plain) : stem;
    const char *number = after_label(symbol + stem, "._omp_fn.");
    text_format(out, "%.*s%s%.*s", (int)MIN_OF(length, CODE_NAME_FUNCTION_MAX),
                plain ? plain : symbol, number ? "#" : "", SUFFIX_MAX,
                number ? number : symbol + stem);
    if (offset)
        text_format(out, "+0x%lx", offset);
}
