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
};

const size_t named_set_count = COUNT_OF(named_set_table);

static bool has_own_codes(struct resolver *resolver)
{
    return resolver_core_kind(resolver, 0) != CORE_UNKNOWN;
}

static enum outcome try_vendor(struct resolver *resolver, struct span choice)
{
    if (has_own_codes(resolver))
        return NOT_MINE;
    char storage[sizeof portable_table->choices];
    struct text text = TEXT_OVER(storage);
    const char *complaint;
    text_put_bytes(&text, choice.start, choice.length);
    return resolve_vendor(resolver, text.data, &complaint);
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
    if (resolver->event->source == SOURCE_GENERIC) {
        struct text meaning = TEXT_OVER(resolver->event->meaning);
        text_put_bytes(&meaning, choice.start, choice.length);
    }
    return RESOLVED;
}

static enum event_cause why_missing(struct resolver *resolver, const struct portable_name *name)
{
    const struct core_pmus *cores = resolver_cores(resolver);
    if (*name->choices == '/' && cores->count > 0 && pmu_is_arm(cores->pmus))
        return CAUSE_NOT_LISTED;
    if (!LIBPFM_MAY_HELP || has_own_codes(resolver) || libpfm_knows_cpu())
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
    for (const char *at = known->choices; *at && outcome == NOT_MINE; at += *at == ' ') {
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
