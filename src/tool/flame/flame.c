#include "tool/flame/flame.h"

#include "sys/text.h"
#include "tool/flame/draw.h"

char *printable_copy(const char *name)
{
    size_t size = 4 * strlen(name) + 1;
    struct text copy = text_over(must_alloc(size, 1), size);
    text_put_printable(&copy, name);
    return copy.data;
}

bool flame_write_svg(const struct profile_request *request, const char *title, FILE *out)
{
    struct profile profile;
    bool has_samples = profile_load(&profile, request) && profile.tree.root.samples;
    if (has_samples)
        draw_svg(&profile, title, out);
    profile_free(&profile);
    return has_samples;
}
