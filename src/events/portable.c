#include "events/portable.h"

#include "events/cores.h"
#include "events/libpfm.h"
#include "events/resolve.h"

/* On an Intel core that has L2_RQSTS, the generic cache events are those of an L3. */
#define HAS_L3 "L2_RQSTS:ALL_RFO?"

/* libpfm4 has no tables for RISC-V. There, unlike elsewhere, a generic load event has no stores. */
#ifdef __riscv
#define LIBPFM_MAY_HELP false
#define ON_RISCV(choice) " " choice
#else
#define LIBPFM_MAY_HELP true
#define ON_RISCV(choice)
#endif

const struct portable_name portable_table[] = {
    {"L2-accesses", "requests to the level 2 cache", "/l2d_cache L2_RQSTS:REFERENCES"},
    {"L2-misses", "requests that missed the level 2 cache",
     "/l2d_cache_refill L2_RQSTS:MISS " HAS_L3 "cache-references"},
    {"L2-loads", "data reads from the level 2 cache", "L2_RQSTS:ALL_DEMAND_DATA_RD L2D_CACHE_RD"},
    {"L2-load-misses", "data reads that missed the level 2 cache",
     "L2_RQSTS:DEMAND_DATA_RD_MISS L2D_CACHE_REFILL_RD"},
    {"L3-accesses", "requests to the level 3 cache", "/l3d_cache " HAS_L3 "cache-references"},
    {"L3-misses", "requests that missed the level 3 cache",
     "/l3d_cache_refill " HAS_L3 "cache-misses"},
    {"stalled-cycles", "cycles in which execution stood still",
     "/stall_backend CYCLE_ACTIVITY:STALLS_TOTAL CYCLE_ACTIVITY:CYCLES_NO_EXECUTE "
     "stalled-cycles-backend"},

    {"PAPI_TOT_CYC", "cycles", "cycles"},
    {"PAPI_REF_CYC", "cycles at a constant rate", "ref-cycles"},
    {"PAPI_TOT_INS", "instructions", "instructions"},
    {"PAPI_BR_INS", "branches", "/br_retired branches"},
    {"PAPI_BR_MSP", "mispredicted branches", "/br_mis_pred_retired branch-misses"},
    {"PAPI_BR_CN", "conditional branches", "BR_INST_RETIRED:COND BR_INST_RETIRED:CONDITIONAL"},
    {"PAPI_LD_INS", "load instructions",
     "/ld_retired MEM_INST_RETIRED:ALL_LOADS MEM_UOPS_RETIRED:ALL_LOADS"},
    {"PAPI_SR_INS", "store instructions",
     "/st_retired MEM_INST_RETIRED:ALL_STORES MEM_UOPS_RETIRED:ALL_STORES"},
    {"PAPI_L1_DCA", "accesses to the level 1 data cache", "/l1d_cache MEM_INST_RETIRED:ANY"},
    {"PAPI_L1_DCM", "misses in the level 1 data cache",
     "/l1d_cache_refill L1D:REPLACEMENT L1-dcache-load-misses"},
    {"PAPI_L1_ICM", "misses in the level 1 instruction cache", "L1-icache-load-misses"},
    {"PAPI_L1_LDM", "loads that missed the level 1 data cache",
     "L2_RQSTS:ALL_DEMAND_DATA_RD L1D_CACHE_REFILL_RD" ON_RISCV("L1-dcache-load-misses")},
    {"PAPI_L2_TCA", "requests to the level 2 cache", "L2-accesses"},
    {"PAPI_L2_TCM", "requests that missed the level 2 cache", HAS_L3 "cache-references L2-misses"},
    {"PAPI_L2_DCM", "data requests that missed the level 2 cache",
     "/l2d_cache_refill OFFCORE_REQUESTS:ALL_DATA_RD"},
    {"PAPI_L2_ICM", "instruction fetches that missed the level 2 cache",
     "/l2i_cache_refill L2_RQSTS:CODE_RD_MISS"},
    {"PAPI_L2_LDM", "data reads that missed the level 2 cache", "L2-load-misses"},
    {"PAPI_L3_TCA", "requests to the level 3 cache", "L3-accesses"},
    {"PAPI_L3_TCM", "requests that missed the level 3 cache", "L3-misses"},
    {"PAPI_TLB_DM", "data TLB misses (of loads only, on Intel and RISC-V)",
     "/l2d_tlb_refill dTLB-load-misses"},
    {"PAPI_TLB_IM", "instruction TLB misses (at its last level, on x86)", "iTLB-load-misses"},
    {"PAPI_RES_STL", "cycles stalled on any resource",
     "/stall_backend RESOURCE_STALLS:ANY stalled-cycles-backend"},
    {"PAPI_STL_ICY", "cycles in which the front end issued no instruction",
     "/stall_frontend IDQ_UOPS_NOT_DELIVERED:CYCLES_0_UOPS_DELIV_CORE stalled-cycles-frontend"},
    /* Where metrics.c has a formula for one of these, the name brings that formula's events. */
    {"PAPI_FP_OPS", "floating-point operations", ""},
    {"PAPI_DP_OPS", "double-precision operations", ""},
    {"PAPI_SP_OPS", "single-precision operations", ""},
    {"PAPI_FP_INS", "floating-point instructions", ""},
    {"PAPI_VEC_DP", "double-precision vector instructions", ""},
    {"PAPI_VEC_SP", "single-precision vector instructions", ""},

    /* What the metrics are made of. */
    {"topdown-fe-bound", "slots that the front end left empty, since Ice Lake",
     "/topdown-fe-bound"},
    {"topdown-be-bound", "slots that the back end could not take, since Ice Lake",
     "/topdown-be-bound"},
    {"topdown-bad-spec", "slots that were wasted, since Ice Lake", "/topdown-bad-spec"},
    {"topdown-retiring", "slots that did useful work, since Ice Lake", "/topdown-retiring"},
    {"slots-total", "slots in which the core could start an operation", ""},
    {"slots-issued", "slots in which it started one", ""},
    {"slots-retired", "slots whose operation was completed", ""},
    {"slots-frontend", "slots that the front end left empty", ""},
    {"slots-frontend-n2", "the same, and one more in each cycle", ""},
    {"slots-backend", "slots that the back end could not take", ""},
    {"slots-recovery", "slots lost in recovering from a wrong guess", ""},
    {"slots-smt", "slots that went to the core's other thread", ""},
    {"fp-scalar", "scalar floating-point operations", ""},
    {"fp-dp-scalar", "those in double precision", ""},
    {"fp-sp-scalar", "those in single precision", ""},
    {"fp-4-wide", "instructions on 4 numbers; an FMA counts twice", ""},
    {"fp-8-wide", "instructions on 8 numbers; an FMA counts twice", ""},
    {"fp-dp-128", "instructions on 2 doubles; an FMA counts twice", ""},
    {"fp-dp-256", "instructions on 4 doubles; an FMA counts twice", ""},
    {"fp-dp-512", "instructions on 8 doubles; an FMA counts twice", ""},
    {"fp-dp-avx", "fp-dp-256, on a CPU that has no wider vectors", ""},
    {"fp-sp-128", "instructions on 4 floats; an FMA counts twice", ""},
    {"fp-sp-256", "instructions on 8 floats; an FMA counts twice", ""},
    {"fp-sp-512", "instructions on 16 floats; an FMA counts twice", ""},
    {"fp-sp-avx", "fp-sp-256, on a CPU that has no wider vectors", ""},
    {"fp-dp-packed", "double-precision operations in vectors", ""},
    {"fp-sp-packed", "single-precision operations in vectors", ""},
    {"fp-fixed-ops", "scalar and NEON operations, speculated ones too", ""},
    {"fp-sve-ops", "SVE operations, speculated ones too", ""},
};

const size_t portable_count = COUNT_OF(portable_table);

const struct named_set named_set_table[] = {
    {"@cache", "cache-references,cache-misses,L1-dcache-loads,L1-dcache-load-misses,L2-accesses,"
               "L2-misses,LLC-loads,LLC-load-misses"},
    {"@branch", "branches,branch-misses"},
    {"@tlb", "dTLB-loads,dTLB-load-misses,instructions,iTLB-load-misses"},
    {"@stalls",
     "cycles,instructions,stalled-cycles-frontend,stalled-cycles-backend,stalled-cycles"},
    {"@sched", "runqueue-wait,context-switches,cpu-migrations"},
    {"@io", "read-bytes,write-bytes,disk-read-bytes,disk-write-bytes"},
    {"@topdown", "frontend_bound,backend_bound,bad_speculation,retiring"},
    {"@flops", "gflops,vector_share"},
};

const size_t named_set_count = COUNT_OF(named_set_table);

const struct named_set *named_set_find(struct span name)
{
    for (size_t i = 0; i < named_set_count; i++)
        if (word_is(name.start, name.length, named_set_table[i].name))
            return &named_set_table[i];
    return NULL;
}

static bool has_own_codes(struct resolver *resolver)
{
    return resolver_core_kind(resolver, 0) != CORE_UNKNOWN;
}

static enum outcome try_vendor(struct resolver *resolver, struct span choice)
{
    if (has_own_codes(resolver))
        return NOT_MINE;
    char text[sizeof portable_table->choices];
    const char *complaint;
    return resolve_vendor(resolver, SPAN_COPY(text, choice), &complaint);
}

static enum outcome try_choice(struct resolver *resolver, struct span choice)
{
    struct span test = span_until(choice.start, "? ");
    if (test.length < choice.length) {
        if (try_vendor(resolver, test) != RESOLVED)
            return NOT_MINE;
        *resolver->event = (struct event){0};
        choice = span_until(span_end(test) + 1, " ");
    }
    if (*choice.start == '/')
        return resolve_listed(resolver, (struct span){choice.start + 1, choice.length - 1}, false);
    if (resolve_name(resolver, choice, NULL) == NOT_MINE)
        return try_vendor(resolver, choice);
    if (resolver->event->source == SOURCE_GENERIC)
        SPAN_COPY(resolver->event->meaning, choice);
    return RESOLVED;
}

static enum event_cause why_missing(struct resolver *resolver, const struct portable_name *name)
{
    const struct core_pmus *cores = resolver_cores(resolver);
    if (*name->choices == '/' && cores->count > 0 && pmu_is_arm(cores->pmus))
        return CAUSE_NOT_LISTED;
    bool is_beyond_libpfm = !*name->choices || after_prefix(name->name, "topdown-");
    if (!LIBPFM_MAY_HELP || is_beyond_libpfm || has_own_codes(resolver) || libpfm_knows_cpu())
        return CAUSE_NO_EQUIVALENT;
    return libpfm_load() ? CAUSE_UNKNOWN_CPU : CAUSE_NO_LIBPFM;
}

const char *resolve_portable(struct resolver *resolver, struct span name)
{
    const struct portable_name *known = portable_table, *end = portable_table + portable_count;
    while (known < end && !word_is(name.start, name.length, known->name))
        known++;
    if (known == end)
        return NULL;
    enum outcome outcome = resolve_by_code(resolver, known->name);
    for (const char *at = known->choices; *at && outcome == NOT_MINE; scan_char(&at, ' ')) {
        struct span choice = span_until(at, " ");
        outcome = try_choice(resolver, choice);
        at = span_end(choice);
    }
    if (outcome != RESOLVED)
        resolve_as_missing(resolver->event, why_missing(resolver, known));
    resolver->event->source = SOURCE_PORTABLE;
    resolver->event->hardware = true;
    return known->name;
}
