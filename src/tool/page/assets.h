/* assets.h: the files of web/, built into the tool. Each ends with a NUL. */
#pragma once

extern const char page_template[], page_style[], page_script[];
