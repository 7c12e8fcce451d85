#include "events/ratios.h"

#include <string.h>

#include "sys/text.h"

const struct ratio ratio_table[] = {
    {"IPC", "instructions", "cycles", RATIO_PLAIN},
    {"IPC", "PAPI_TOT_INS", "PAPI_TOT_CYC", RATIO_PLAIN},
    {"cache miss", "cache-misses", "cache-references", RATIO_PERCENT},
    {"L1D miss", "L1-dcache-load-misses", "L1-dcache-loads", RATIO_PERCENT},
    {"L2 miss", "L2-misses", "L2-accesses", RATIO_PERCENT},
    {"L2 miss", "PAPI_L2_TCM", "PAPI_L2_TCA", RATIO_PERCENT},
    {"LLC miss", "LLC-load-misses", "LLC-loads", RATIO_PERCENT},
    {"LLC miss", "PAPI_L3_TCM", "PAPI_L3_TCA", RATIO_PERCENT},
    {"branch miss", "branch-misses", "branches", RATIO_PERCENT},
    {"branch miss", "PAPI_BR_MSP", "PAPI_BR_INS", RATIO_PERCENT},
    {"dTLB miss", "dTLB-load-misses", "dTLB-loads", RATIO_PERCENT},
    /* Not by iTLB-loads, which on Intel counts only hits in the second-level TLB. */
    {"iTLB MPKI", "iTLB-load-misses", "instructions", RATIO_PER_THOUSAND},
    {"front stall", "stalled-cycles-frontend", "cycles", RATIO_PERCENT},
    {"back stall", "stalled-cycles-backend", "cycles", RATIO_PERCENT},
    {"stalled", "stalled-cycles", "cycles", RATIO_PERCENT},
};

const size_t ratio_count = COUNT_OF(ratio_table);

bool ratio_joins(const struct ratio *ratio, const char *numerator, const char *denominator)
{
    const char *above = after_prefix(numerator, ratio->numerator);
    const char *below = after_prefix(denominator, ratio->denominator);
    return above && below && (*above == '\0' || *above == ':') && strcmp(above, below) == 0;
}
