// A plugin's constructor waits for its thread, while dlopen holds the loader's lock.
// build: $CC -O1 -pthread -shared -fPIC -DPLUGIN "$SRC" -o "$OUT.so" -Wl,-z,now
// build: $CC -O1 -pthread "$SRC" -o "$OUT" -ldl
#include "host.h"
#include <dlfcn.h>

#ifdef PLUGIN
static void *member(void *name)
{
    MUST(pthread_setname_np(pthread_self(), name) == 0);
    sysv_signal(SIGUSR1, SIG_IGN);
    return worker(name);
}

__attribute__((constructor)) static void start_pool(void)
{
    join(start(member, "w-member"));
}
#else
int main(void)
{
    alarm(20);
    MUST(dlopen("$ORIGIN/plugin-pool.so", RTLD_NOW));
    return 0;
}
#endif
