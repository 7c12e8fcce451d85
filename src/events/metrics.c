#include "events/metrics.h"

#include <string.h>

/* Top-down divides the slots in which a core could start an operation. Each family's four or five
 * parts add up to the whole by their construction. */
#define INTEL_SLOTS "(topdown-fe-bound + topdown-be-bound + topdown-bad-spec + topdown-retiring)"
#define ZEN_SLOTS "(slots-frontend + slots-backend + slots-issued + slots-smt)"
#define ARM_USED "(1 - frontend_bound - slots-backend / slots-total)"

// clang-format off
const struct built_in_metric metric_table[] = {
    {"ipc", "IPC", METRIC_RATIO, ANY_CORE, "instructions / cycles"},
    {"ipc", "IPC", METRIC_RATIO, ANY_CORE, "PAPI_TOT_INS / PAPI_TOT_CYC"},
    {"cache_miss", "cache miss", METRIC_PERCENT, ANY_CORE, "cache-misses / cache-references"},
    {"l1d_miss", "L1D miss", METRIC_PERCENT, ANY_CORE, "L1-dcache-load-misses / L1-dcache-loads"},
    {"l2_miss", "L2 miss", METRIC_PERCENT, ANY_CORE, "L2-misses / L2-accesses"},
    {"l2_miss", "L2 miss", METRIC_PERCENT, ANY_CORE, "PAPI_L2_TCM / PAPI_L2_TCA"},
    {"llc_miss", "LLC miss", METRIC_PERCENT, ANY_CORE, "LLC-load-misses / LLC-loads"},
    {"llc_miss", "LLC miss", METRIC_PERCENT, ANY_CORE, "PAPI_L3_TCM / PAPI_L3_TCA"},
    {"branch_miss", "branch miss", METRIC_PERCENT, ANY_CORE, "branch-misses / branches"},
    {"branch_miss", "branch miss", METRIC_PERCENT, ANY_CORE, "PAPI_BR_MSP / PAPI_BR_INS"},
    {"dtlb_miss", "dTLB miss", METRIC_PERCENT, ANY_CORE, "dTLB-load-misses / dTLB-loads"},
    /* Not by iTLB-loads, which on Intel counts only hits in the second-level TLB. */
    {"itlb_mpki", "iTLB MPKI", METRIC_RATIO, ANY_CORE, "iTLB-load-misses / instructions * 1000"},
    {"front_stall", "front stall", METRIC_PERCENT, ANY_CORE, "stalled-cycles-frontend / cycles"},
    {"back_stall", "back stall", METRIC_PERCENT, ANY_CORE, "stalled-cycles-backend / cycles"},
    {"stalled", "stalled", METRIC_PERCENT, ANY_CORE, "stalled-cycles / cycles"},

    {"ghz", "GHz", METRIC_CLOCK, ANY_CORE, "cycles / task-clock"},
    {"ghz", "GHz", METRIC_CLOCK, ANY_CORE, "cycles / cpu_ns"},

    {"frontend_bound", "front end", METRIC_PART, ZEN4 | ZEN5, "slots-frontend / " ZEN_SLOTS},
    /* An erratum adds one of its five slots in each cycle. */
    {"frontend_bound", "front end", METRIC_PART, EARLY_NEOVERSE_N2,
     "max(slots-frontend-n2 / slots-total - 0.2, 0)"},
    {"frontend_bound", "front end", METRIC_PART, SKYLAKE | SINCE_NEOVERSE_V1,
     "slots-frontend / slots-total"},
    {"frontend_bound", "front end", METRIC_PART, ANY_CORE, "topdown-fe-bound / " INTEL_SLOTS},

    {"backend_bound", "back end", METRIC_PART, SKYLAKE,
     "max(1 - (slots-frontend + slots-issued + slots-recovery) / slots-total, 0)"},
    {"backend_bound", "back end", METRIC_PART, ZEN4 | ZEN5, "slots-backend / " ZEN_SLOTS},
    {"backend_bound", "back end", METRIC_PART, SINCE_NEOVERSE_V1, "slots-backend / slots-total"},
    {"backend_bound", "back end", METRIC_PART, ANY_CORE, "topdown-be-bound / " INTEL_SLOTS},

    {"bad_speculation", "bad spec", METRIC_PART, SKYLAKE,
     "max(slots-issued - slots-retired + slots-recovery, 0) / slots-total"},
    {"bad_speculation", "bad spec", METRIC_PART, ZEN4 | ZEN5,
     "max(slots-issued - slots-retired, 0) / " ZEN_SLOTS},
    {"bad_speculation", "bad spec", METRIC_PART, SINCE_NEOVERSE_V1,
     "max(1 - slots-retired / slots-issued, 0) * " ARM_USED},
    {"bad_speculation", "bad spec", METRIC_PART, ANY_CORE, "topdown-bad-spec / " INTEL_SLOTS},

    {"retiring", "retiring", METRIC_PART, ZEN4 | ZEN5, "slots-retired / " ZEN_SLOTS},
    {"retiring", "retiring", METRIC_PART, SINCE_NEOVERSE_V1,
     "slots-retired / slots-issued * " ARM_USED},
    {"retiring", "retiring", METRIC_PART, SKYLAKE, "slots-retired / slots-total"},
    {"retiring", "retiring", METRIC_PART, ANY_CORE, "topdown-retiring / " INTEL_SLOTS},

    {"smt_contention", "sibling", METRIC_PART, ANY_CORE, "slots-smt / " ZEN_SLOTS},

    /* On other cores these three are single events. */
    {"PAPI_FP_OPS", "PAPI_FP_OPS", METRIC_COUNT, INTEL_AVX512,
     "fp-scalar + 2 * fp-dp-128 + 4 * fp-4-wide + 8 * fp-8-wide + 16 * fp-sp-512"},
    {"PAPI_FP_OPS", "PAPI_FP_OPS", METRIC_COUNT, INTEL_AVX2,
     "fp-scalar + 2 * fp-dp-128 + 4 * fp-4-wide + 8 * fp-sp-avx"},
    {"PAPI_FP_OPS", "PAPI_FP_OPS", METRIC_COUNT, SINCE_NEOVERSE_V1, "fp-fixed-ops + fp-sve-ops"},
    {"PAPI_DP_OPS", "PAPI_DP_OPS", METRIC_COUNT, INTEL_AVX512,
     "fp-dp-scalar + 2 * fp-dp-128 + 4 * fp-dp-256 + 8 * fp-dp-512"},
    {"PAPI_DP_OPS", "PAPI_DP_OPS", METRIC_COUNT, INTEL_AVX2,
     "fp-dp-scalar + 2 * fp-dp-128 + 4 * fp-dp-avx"},
    {"PAPI_DP_OPS", "PAPI_DP_OPS", METRIC_COUNT, ZEN5, "fp-dp-scalar + fp-dp-packed"},
    {"PAPI_SP_OPS", "PAPI_SP_OPS", METRIC_COUNT, INTEL_AVX512,
     "fp-sp-scalar + 4 * fp-sp-128 + 8 * fp-sp-256 + 16 * fp-sp-512"},
    {"PAPI_SP_OPS", "PAPI_SP_OPS", METRIC_COUNT, INTEL_AVX2,
     "fp-sp-scalar + 4 * fp-sp-128 + 8 * fp-sp-avx"},
    {"PAPI_SP_OPS", "PAPI_SP_OPS", METRIC_COUNT, ZEN5, "fp-sp-scalar + fp-sp-packed"},

    {"gflops", "GFLOP/s", METRIC_RATE, ANY_CORE, "PAPI_FP_OPS / wall_ns"},
    {"dp_gflops", "DP GFLOP/s", METRIC_RATE, ANY_CORE, "PAPI_DP_OPS / wall_ns"},
    {"sp_gflops", "SP GFLOP/s", METRIC_RATE, ANY_CORE, "PAPI_SP_OPS / wall_ns"},
    {"vector_share", "vector", METRIC_PART, ZEN5,
     "max(1 - (fp-sp-scalar + fp-dp-scalar) / PAPI_FP_OPS, 0)"},
    {"vector_share", "vector", METRIC_PART, ANY_CORE, "1 - fp-scalar / PAPI_FP_OPS"},
};
// clang-format on

const size_t metric_count = COUNT_OF(metric_table);

const struct built_in_metric *metric_named(struct span name)
{
    for (size_t i = 0; i < metric_count; i++)
        if (word_is(name.start, name.length, metric_table[i].name))
            return &metric_table[i];
    return NULL;
}

const struct built_in_metric *metric_for_core(const struct built_in_metric *first,
                                              enum core_kind kind)
{
    for (const struct built_in_metric *metric = first;
         metric < metric_table + metric_count && strcmp(metric->name, first->name) == 0; metric++)
        if (metric->kinds == ANY_CORE || (metric->kinds & kind))
            return metric;
    return NULL;
}

bool metric_next_name(const char **cursor, struct span *name)
{
    while (**cursor) {
        *name = span_until(*cursor, " ,()");
        *cursor += MAX_OF(name->length, 1);
        bool is_function = **cursor == '(';
        if (name->length && !is_one_of(*name->start, "+-*/0123456789") && !is_function)
            return true;
    }
    return false;
}

bool metric_name_is_time(struct span name)
{
    return span_is(name, "cpu_ns") || span_is(name, "wall_ns");
}

const char *modifiers_after(struct span name, const char *column)
{
    struct span stem = span_until(column, ":");
    bool is_same = stem.length == name.length && memcmp(column, name.start, name.length) == 0;
    return is_same ? span_end(stem) : NULL;
}
