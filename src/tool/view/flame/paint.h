/* paint.h: what sets the graph of a difference apart from that of one profile. */
#pragma once

#include "tool/view/flame/flame.h"

struct paint {
    const char *remark; /* under the title */
    /* A frame's colour, and what its tooltip says after its name. Neither holds markup. */
    void (*put_colour)(const struct node *node, const void *context, FILE *out);
    void (*put_figures)(const struct node *node, const void *context, FILE *out);
    const void *context;
};

void draw_painted(const struct profile *profile, const char *title, struct paint paint, FILE *out);
