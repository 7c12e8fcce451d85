#include "tool/flame/flame.h"

/* Nothing records samples yet. */
bool flame_write_svg(const struct profile_request *request, const char *title, FILE *out)
{
    (void)request, (void)title, (void)out;
    return false;
}
