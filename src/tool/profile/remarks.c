#include "tool/profile/remarks.h"

#include <stdlib.h>

#include "tool/base/figure.h"

enum { MOST_LACKS = 5, LEAST_SAMPLES = 5 };

#define LEAST_SHARE 0.05
#define LEAST_HIDDEN_SHARE 0.005

void remarks_add(struct remarks *remarks, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    APPEND_TO(remarks->sentences.items, remarks->sentences.count) = must_vformat(format, arguments);
    va_end(arguments);
}

struct lack *remarks_lack(struct remarks *remarks, const char *what, const char *reason_format, ...)
{
    if (!remarks)
        return NULL;
    va_list arguments;
    va_start(arguments, reason_format);
    char *reason = must_vformat(reason_format, arguments);
    va_end(arguments);
    struct lack *lack = HASH_GET_STR(remarks->lacks, reason);
    lack->what = what;
    free(reason);
    return lack;
}

static int widest_first(const struct lack *a, const struct lack *b)
{
    return ORDER_OF(b->samples, a->samples);
}

void remarks_add_lacks(struct remarks *remarks, uint64_t all_samples)
{
    HASH_SORT(remarks->lacks, widest_first);
    size_t most = remarks->sentences.count + MOST_LACKS;
    for (const struct lack *lack = remarks->lacks; lack && remarks->sentences.count < most;
         lack = lack->hh.next) {
        double share = (double)lack->samples / (double)MAX_OF(all_samples, 1);
        if (lack->samples >= LEAST_SAMPLES &&
            share >= (lack->is_hidden ? LEAST_HIDDEN_SHARE : LEAST_SHARE))
            remarks_add(remarks, "%s for %s of the samples: %s", lack->what,
                        figure_percent(share).text, (const char *)lack->hh.key);
    }
}

void remarks_free(struct remarks *remarks)
{
    names_free(&remarks->sentences);
    HASH_FREE_ALL(remarks->lacks);
    *remarks = (struct remarks){0};
}
