#include <pcshim.h>

#include "regions_work.h"

static void throws()
{
    PCSHIM_REGION("inner");
    touch_pages(1000);
    throw 1;
}

int main()
{
    pcshim::region outer("outer");
    for (int i = 0; i < 3; i++) {
        try {
            throws();
        } catch (int) {
        }
    }
}
