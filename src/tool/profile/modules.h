/* modules.h: the files that code came from, each opened once for all processes. */
#pragma once

#include <sys/stat.h>

#include "tool/profile/image.h"
#include "tool/profile/remarks.h"
#include "tool/profile/request.h"
#include "tool/profile/symbols.h"
#include "tool/profile/tree.h"

#define PYTHON_INTERPRETER "_PyEval_EvalFrameDefault" /* or a part of it that starts so */

/* What is known about one address. */
struct site {
    const struct frame *frame;
    const struct frame *line;     /* or NULL */
    const struct frame **inlined; /* innermost first, ending with NULL; or NULL */
    struct unwind_rule *rule;     /* or NULL */
    uint64_t into_function;       /* with a rule: how far past its start */
    struct lack *lack;            /* what is not known of it, or NULL */
};

struct module;

struct modules {
    const struct profile_request *request;
    struct tree *tree;
    struct remarks *remarks; /* or NULL, if nobody will read them */
    struct module *table;
    struct module *kernel;
    struct symbols kernel_symbols;
    struct put_off *put_off;
    unsigned warnings;
    const char *root;      /* of a living process, which may be in a container; or NULL */
    bool root_is_doubtful; /* the process may have ended, and its id be another's */
};

/* id is NULL if the recording has none; then a file that is newer than it is not trusted. */
struct module *modules_find(struct modules *modules, const char *path, const struct build_id *id,
                            uint64_t recorded_unix_ns);

/* NULL if its file cannot be read. */
struct image *module_image(struct modules *modules, struct module *module);

const struct site *module_site(struct modules *modules, struct module *module, uint64_t offset);

/* What a FRAME_PUT_OFF stands for, as in a site. */
const struct frame **modules_inlined(struct modules *modules, const struct frame *put_off);

/* Functions are named only if the machine has not been restarted since. */
const struct site *modules_kernel_site(struct modules *modules, uint64_t address, bool same_boot);

void modules_free(struct modules *modules);
