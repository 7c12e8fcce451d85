#include <papi.h>

#include "regions_work.h"

int main(void)
{
    int failed = PAPI_hl_region_begin("outer");
    for (int i = 0; i < 3; i++) {
        failed |= PAPI_hl_region_begin("inner");
        touch_pages(1000);
        failed |= PAPI_hl_read("inner") | PAPI_hl_region_end("inner");
    }
    return (failed | PAPI_hl_region_end("outer") | PAPI_hl_stop()) != PAPI_OK;
}
