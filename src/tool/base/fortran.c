#include "tool/base/fortran.h"

#include <string.h>

#include "sys/code_name.h"
#include "tool/base/message.h"

/* The compiler puts all of the programmer's letters in lower case. */
char *fortran_demangle(const char *symbol)
{
    const char *module = after_prefix(symbol, "__");
    const char *mark = module ? strstr(module, FORTRAN_MODULE_MARK) : NULL;
    if (!mark || *module < 'a' || *module > 'z')
        return NULL;
    return must_format("%.*s::%s", (int)(mark - module), module,
                       mark + strlen(FORTRAN_MODULE_MARK));
}
