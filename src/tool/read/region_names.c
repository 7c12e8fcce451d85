#include "tool/read/region_names.h"

#include <stdlib.h>
#include <string.h>

#include "sys/text.h"
#include "tool/base/fortran.h"
#include "tool/base/json.h"
#include "tool/base/message.h"

void region_names_add(json_t *names, const char *recorded, const char *better)
{
    const char *known = json_string_value(json_object_get(names, recorded));
    json_object_set_new(names, recorded,
                        json_text(known && strcmp(known, better) != 0 ? recorded : better));
}

void region_names_merge(json_t *names, json_t *more)
{
    const char *recorded;
    json_t *better;
    json_object_foreach(more, recorded, better)
        if (json_is_string(better))
            region_names_add(names, recorded, json_string_value(better));
}

char *region_name_improved(const json_t *names, const char *recorded)
{
    const char *code = after_prefix(recorded, OMP_PREFIX);
    if (!code)
        return NULL;
    const char *wait = strstr(code, WAIT_ENDING);
    char *work = must_format("%.*s", wait ? (int)(wait - recorded) : -1, recorded);
    const char *known = json_string_value(json_object_get(names, work));
    free(work);
    if (known)
        return must_format("%s%s", known, wait ? wait : "");
    char *plain = fortran_demangle(code);
    char *better = plain ? must_format(OMP_PREFIX "%s", plain) : NULL;
    free(plain);
    return better;
}
