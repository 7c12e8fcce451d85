/* flame.h: flame graphs, for whoever wants to write or embed one. */
#pragma once

#include <stdio.h>

#include "tool/profile/request.h"

/* Writes one <svg> element, which works as a file of its own, inline in HTML (several on a page
 * too) and in an iframe. It carries its own style and script. title may be NULL. Returns false,
 * having written nothing, if there are no samples. */
bool flame_write_svg(const struct profile_request *request, const char *title, FILE *out);
