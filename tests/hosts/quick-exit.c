// A program ends with quick_exit, and works in its handler.
#include "host.h"

static void handler(void)
{
    work("w-main", 3000);
}

int main(void)
{
    at_quick_exit(handler);
    park_worker("w-alive");
    quick_exit(6);
}
