#include "tool/profile/code_names.h"

#include <stdlib.h>

#include "sys/code_name.h"
#include "tool/base/message.h"

char *code_name_find(struct modules *modules, const char *path, uint64_t address, uint64_t run_ns)
{
    struct image *image = module_image(modules, modules_find(modules, path, NULL, run_ns));
    const char *symbol = image ? image_function(image, address) : NULL;
    if (!symbol)
        return NULL;
    char storage[2 * CODE_NAME_FUNCTION_MAX];
    struct text name = TEXT_OVER(storage);
    char *stem = must_format("%.*s", (int)code_name_stem(symbol), symbol);
    char *plain = symbol_demangle(stem);
    code_name_put(&name, symbol, plain, address - image_function_start(image, address));
    free(plain);
    free(stem);
    return must_format("%s", name.data);
}
