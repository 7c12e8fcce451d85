/* Loads each library privately, as Python does, and calls its main. */
#include <dlfcn.h>

#include "regions_work.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        CHECK(plugin);
        CHECK(((int (*)(void))dlsym(plugin, "main"))() == 0);
    }
    return 0;
}
