#include "tool/watch/heirs.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TRIES = 4 };

/* A thread that starts while the events are being opened may or may not inherit them. The last try
 * assumes that it has, which can leave work out but never counts any twice. */
void heirs_provide_for(struct bequest bequest)
{
    struct ids tids = bequest.list_threads(bequest.context);
    for (int tries = 1;; tries++) {
        for (size_t i = 0; i < tids.count; i++)
            bequest.open(bequest.context, tids.list[i]);
        struct ids after = bequest.list_threads(bequest.context);
        bool is_same =
            after.count == tids.count &&
            (!after.count || memcmp(after.list, tids.list, tids.count * sizeof(pid_t)) == 0);
        free(tids.list);
        tids = after;
        if (is_same || tries == MOST_TRIES)
            break;
        bequest.close_all();
    }
    free(tids.list);
}
