/* codes.c: what names become on the cores that pcshim knows by itself. libpfm4 is often years older
 * than the CPU, and the kernel's own table for a CPU can be wrong. */
#include <string.h>

#include "events/core_kind.h"
#include "events/cores.h"
#include "events/generic.h"
#include "events/resolve.h"

struct code {
    char name[24];
    unsigned kinds; /* of enum core_kind */
    uint32_t type, config;
    char meaning[48]; /* in the vendor's tables; empty if these cores have no such event */
};

#define RAW(config) PERF_TYPE_RAW, config
#define GENERIC(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define NO_EVENT 0, 0, ""
#define NO_UOP_DELIVERED "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE"

enum {
    ICE_LAKES = ICE_LAKE | ICE_LAKE_SERVER,
    SINCE_LION_COVE = LION_COVE | COUGAR_COVE,
    SINCE_CRESTMONT = CRESTMONT | SKYMONT | DARKMONT,
    SINCE_ZEN2 = ZEN_CORES & ~ZEN1,
};

/* The first line that fits holds. Intel's newest cores have events whose unit mask takes more than
 * 8 bits. Those are left out, since a kernel older than the CPU drops the upper bits in silence. */
// clang-format off
static const struct code codes[] = {
    /* Before Linux 6.9, both get Zen 1's codes on any Zen. */
    {"stalled-cycles-frontend", SINCE_ZEN2, RAW(0xa9), "de_op_queue_empty"},
    {"stalled-cycles-backend", SINCE_ZEN2, NO_EVENT},

    {"L2-accesses", INTEL_P_CORES & ~ICE_LAKE_SERVER, RAW(0xff24), "L2_RQSTS.REFERENCES"},
    {"L2-accesses", GRACEMONT, RAW(0x24), "L2_REQUEST.ALL"},
    {"L2-accesses", SKYMONT, RAW(0x724), "L2_REQUEST.ALL"},
    {"L2-accesses", ZEN_CORES, RAW(0xff64), "l2_cache_req_stat.all"},
    {"L2-misses", INTEL_P_CORES & ~ICE_LAKE_SERVER, RAW(0x3f24), "L2_RQSTS.MISS"},
    {"L2-misses", INTEL_E_CORES & ~DARKMONT, RAW(0x124), "L2_REQUEST.MISS"},
    {"L2-misses", WITHOUT_L3, NO_EVENT},
    {"L2-misses", INTEL_CORES, GENERIC(CACHE_REFERENCES), "cache-references"},
    {"L2-misses", ZEN_CORES, RAW(0x964), "l2_cache_req_stat.ic_dc_miss_in_l2"},
    {"L2-loads", INTEL_P_CORES, RAW(0xe124), "L2_RQSTS.ALL_DEMAND_DATA_RD"},
    {"L2-loads", GRACEMONT, RAW(0x8d1), "MEM_LOAD_UOPS_RETIRED.L1_MISS"},
    {"L2-loads", SINCE_CRESTMONT, RAW(0x40d1), "MEM_LOAD_UOPS_RETIRED.L1_MISS"},
    {"L2-loads", ZEN_CORES, RAW(0x8060), "l2_request_g1.rd_blk_l"},
    {"L2-loads", NEOVERSE, RAW(0x50), "L2D_CACHE_RD"},
    {"L2-load-misses", INTEL_P_CORES, RAW(0x2124), "L2_RQSTS.DEMAND_DATA_RD_MISS"},
    {"L2-load-misses", GRACEMONT, RAW(0x10d1), "MEM_LOAD_UOPS_RETIRED.L2_MISS"},
    {"L2-load-misses", SINCE_CRESTMONT, RAW(0x80d1), "MEM_LOAD_UOPS_RETIRED.L2_MISS"},
    {"L2-load-misses", NEOVERSE, RAW(0x52), "L2D_CACHE_REFILL_RD"},
    /* A Neoverse's L3 events are about its cluster, not about the cache that all cores share. */
    {"L3-accesses", NEOVERSE | WITHOUT_L3, NO_EVENT},
    {"L3-misses", NEOVERSE | WITHOUT_L3, NO_EVENT},
    {"L3-accesses", INTEL_CORES, GENERIC(CACHE_REFERENCES), "cache-references"},
    {"L3-misses", INTEL_CORES, GENERIC(CACHE_MISSES), "cache-misses"},
    {"L3-misses", SINCE_ZEN2, RAW(0x4843), "ls_dmnd_fills_from_sys, from DRAM"},
    {"stalled-cycles", INTEL_P_CORES, RAW(0x40004a3), "CYCLE_ACTIVITY.STALLS_TOTAL"},

    {"PAPI_BR_CN", HASWELL | SKYLAKE, RAW(0x1c4), "BR_INST_RETIRED.CONDITIONAL"},
    {"PAPI_BR_CN", ICE_LAKES | GOLDEN_COVE, RAW(0x11c4), "BR_INST_RETIRED.COND"},
    {"PAPI_BR_CN", COUGAR_COVE | DARKMONT, RAW(0x7c4), "BR_INST_RETIRED.COND"},
    {"PAPI_BR_CN", INTEL_E_CORES, RAW(0x7ec4), "BR_INST_RETIRED.COND"},
    {"PAPI_BR_CN", ZEN_CORES, RAW(0xd1), "ex_ret_cond"},
    {"PAPI_LD_INS", HASWELL | INTEL_E_CORES, RAW(0x81d0), "MEM_UOPS_RETIRED.ALL_LOADS"},
    {"PAPI_LD_INS", INTEL_P_CORES, RAW(0x81d0), "MEM_INST_RETIRED.ALL_LOADS"},
    {"PAPI_LD_INS", NEOVERSE, RAW(0x70), "LD_SPEC"},
    {"PAPI_SR_INS", HASWELL | INTEL_E_CORES, RAW(0x82d0), "MEM_UOPS_RETIRED.ALL_STORES"},
    {"PAPI_SR_INS", INTEL_P_CORES, RAW(0x82d0), "MEM_INST_RETIRED.ALL_STORES"},
    {"PAPI_SR_INS", NEOVERSE, RAW(0x71), "ST_SPEC"},
    {"PAPI_L1_DCA", SINCE_LION_COVE, RAW(0x87d0), "MEM_INST_RETIRED.ANY"},
    {"PAPI_L1_DCA", INTEL_P_CORES & ~HASWELL, RAW(0x83d0), "MEM_INST_RETIRED.ANY"},
    {"PAPI_L1_DCA", INTEL_E_CORES, RAW(0x83d0), "MEM_UOPS_RETIRED.ALL"},
    {"PAPI_L1_DCA", ZEN1 | ZEN2, RAW(0x40), "ls_dc_accesses"},
    {"PAPI_L1_DCA", ZEN_CORES, RAW(0x729), "ls_dispatch.all"},
    {"PAPI_L1_DCM", SINCE_LION_COVE, RAW(0x451), "L1D.L1_REPLACEMENT"},
    {"PAPI_L1_DCM", INTEL_P_CORES, RAW(0x151), "L1D.REPLACEMENT"},
    {"PAPI_L1_DCM", ZEN1 | ZEN2, RAW(0xc860), "l2_cache_accesses_from_dc_misses"},
    {"PAPI_L1_DCM", ZEN3 | ZEN4, RAW(0xe860), "l2_request_g1.all_dc"},
    {"PAPI_L1_DCM", ZEN5, RAW(0xe060), "l2_request_g1.all_dc"},
    {"PAPI_L1_ICM", INTEL_P_CORES, RAW(0xe424), "L2_RQSTS.ALL_CODE_RD"},
    {"PAPI_L1_ICM", INTEL_E_CORES, RAW(0x280), "ICACHE.MISSES"},
    {"PAPI_L1_ICM", ZEN_CORES, RAW(0x1060), "l2_request_g1.cacheable_ic_read"},
    {"PAPI_L1_LDM", INTEL_P_CORES, RAW(0xe124), "L2_RQSTS.ALL_DEMAND_DATA_RD"},
    {"PAPI_L1_LDM", GRACEMONT, RAW(0x8d1), "MEM_LOAD_UOPS_RETIRED.L1_MISS"},
    {"PAPI_L1_LDM", SINCE_CRESTMONT, RAW(0x40d1), "MEM_LOAD_UOPS_RETIRED.L1_MISS"},
    {"PAPI_L1_LDM", ZEN_CORES, RAW(0x8060), "l2_request_g1.rd_blk_l"},
    {"PAPI_L1_LDM", NEOVERSE, RAW(0x42), "L1D_CACHE_REFILL_RD"},
    {"PAPI_L2_TCM", INTEL_E_CORES & ~DARKMONT, RAW(0x124), "L2_REQUEST.MISS"},
    {"PAPI_L2_TCM", WITHOUT_L3, NO_EVENT},
    {"PAPI_L2_TCM", INTEL_CORES, GENERIC(CACHE_REFERENCES), "cache-references"},
    {"PAPI_L2_DCM", GOLDEN_COVE | SINCE_LION_COVE, RAW(0x821), "OFFCORE_REQUESTS.DATA_RD"},
    {"PAPI_L2_DCM", INTEL_P_CORES, RAW(0x8b0), "OFFCORE_REQUESTS.ALL_DATA_RD"},
    {"PAPI_L2_DCM", ZEN_CORES, RAW(0x864), "l2_cache_req_stat.ls_rd_blk_c"},
    {"PAPI_L2_ICM", INTEL_P_CORES, RAW(0x2424), "L2_RQSTS.CODE_RD_MISS"},
    {"PAPI_L2_ICM", ZEN_CORES, RAW(0x164), "l2_cache_req_stat.ic_fill_miss"},
    {"PAPI_TLB_DM", ZEN_CORES, RAW(0xff45), "ls_l1_d_tlb_miss.all"},
    /* On E-cores the kernel's iTLB-load-misses has a code that Intel lists for few of them. */
    {"PAPI_TLB_IM", GOLDEN_COVE | SINCE_LION_COVE, RAW(0xe11), "ITLB_MISSES.WALK_COMPLETED"},
    {"PAPI_TLB_IM", INTEL_E_CORES, RAW(0xe85), "ITLB_MISSES.WALK_COMPLETED"},
    {"PAPI_RES_STL", HASWELL | SKYLAKE, RAW(0x1a2), "RESOURCE_STALLS.ANY"},
    {"PAPI_STL_ICY", HASWELL | SKYLAKE, RAW(0x400019c), NO_UOP_DELIVERED},
    {"PAPI_STL_ICY", ICE_LAKES, RAW(0x500019c), NO_UOP_DELIVERED},
    {"PAPI_STL_ICY", GOLDEN_COVE, RAW(0x600019c), NO_UOP_DELIVERED},
    {"PAPI_STL_ICY", SINCE_LION_COVE, RAW(0x800019c), "IDQ_BUBBLES.STARVATION_CYCLES"},
    {"PAPI_STL_ICY", ZEN1, RAW(0x487), "ic_fetch_stall.ic_stall_any"},
};
// clang-format on

static const struct code *code_for(struct span name, enum core_kind kind)
{
    for (const struct code *code = codes; code < codes + COUNT_OF(codes); code++)
        if ((code->kinds & kind) && span_is(name, code->name))
            return code;
    return NULL;
}

enum core_kind resolver_core_kind(struct resolver *resolver, int core)
{
    const struct core_pmus *cores = resolver_cores(resolver);
    return core_kind_here(resolver->set->sysfs, cores->count ? cores->pmus[core].name : "cpu");
}

static void add_code(struct resolver *resolver, int core, const struct code *code,
                     struct text *meaning)
{
    struct event *event = resolver->event;
    const struct core_pmus *cores = &resolver->cores;
    struct perf_event_attr attr = {.type = code->type, .config = code->config};
    struct perf_event_attr *part = event_add_part(resolver->set, event, core, attr);
    if (event->part_count == 1)
        event_classify(event);
    event->any_core = false;
    if (cores->count > 1 || (cores->count == 1 && code->type == PERF_TYPE_RAW))
        attr_aim_at_core(part, &cores->pmus[core]);
    if (strcmp(meaning->data, code->meaning) != 0)
        text_format(meaning, "%s%s", meaning->length ? " + " : "", code->meaning);
}

enum outcome resolve_by_code(struct resolver *resolver, const char *name)
{
    struct event *event = resolver->event;
    struct text meaning = TEXT_OVER(event->meaning);
    int core_count = MAX_OF(resolver_cores(resolver)->count, 1);
    bool has_line = false;
    for (int core = 0; core < core_count; core++) {
        const struct code *code = code_for(span_of(name), resolver_core_kind(resolver, core));
        has_line |= code != NULL;
        if (code && *code->meaning)
            add_code(resolver, core, code, &meaning);
    }
    if (event->part_count == 0)
        return has_line ? resolve_as_missing(event, CAUSE_NO_EQUIVALENT) : NOT_MINE;
    if (event->part_count < core_count)
        text_put(&meaning, ", not on every core type");
    return RESOLVED;
}

/* Only these names have a line, so other lists are spared a look at the CPU's model. */
static const struct code *correction_of(const char *sysfs, struct span generic)
{
    if (!after_prefix(generic.start, "stalled-cycles-"))
        return NULL;
    return code_for(generic, core_kind_here(sysfs, "cpu"));
}

bool generic_is_miscoded(const char *sysfs, struct span name)
{
    return correction_of(sysfs, name) != NULL;
}

void event_correct_generic(struct event *event, const char *sysfs)
{
    struct perf_event_attr *attr = event->parts;
    if (event->part_count != 1 || attr->type != PERF_TYPE_HARDWARE ||
        attr->config >= PERF_COUNT_HW_MAX)
        return;
    const struct code *code = correction_of(sysfs, span_of(generic_table[attr->config].name));
    if (!code)
        return;
    struct text meaning = TEXT_OVER(event->meaning);
    text_put(&meaning, code->meaning);
    attr->type = code->type;
    attr->config = code->config;
    if (!*code->meaning) {
        event->part_count = 0;
        event_lack(event, CAUSE_NOT_LISTED);
    }
}
