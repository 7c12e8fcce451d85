// A worker, not the main thread, replaces the process.
#include "host.h"

static void *replace(void *name)
{
    worker(name);
    execl(self_path(), "again", "again", (char *)NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    work(argc > 1 ? "w-new-main" : "w-old-main", 3000);
    if (argc == 1)
        join(start(replace, "w-replacer"));
    return 0;
}
