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
    uint32_t type;
    uint64_t config;
    uint32_t times;   /* each count stands for this many */
    char meaning[48]; /* in the vendor's tables; empty if these cores have no such event */
};

#define RAW_TIMES(config, times) PERF_TYPE_RAW, config, times
#define RAW(config) RAW_TIMES(config, 1)
#define GENERIC(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, 1
#define CYCLES_TIMES(times) PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, times, "cycles x " #times
#define NO_EVENT 0, 0, 1, ""
#define FP_ARITH(umask, name) RAW((umask) << 8 | 0xc7), "FP_ARITH_INST_RETIRED." name
#define ZEN_FLOPS(umask, name) RAW((umask) << 8 | 0x03), "fp_ret_sse_avx_ops" name
#define ZEN_IDLE_SLOTS(umask, name) RAW(0x1000000a0 | (umask) << 8), "de_no_dispatch_per_slot." name
#define NO_UOP_DELIVERED "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE"

enum {
    ICE_LAKES = ICE_LAKE | ICE_LAKE_SERVER,
    SINCE_LION_COVE = LION_COVE | COUGAR_COVE,
    SINCE_CRESTMONT = CRESTMONT | SKYMONT | DARKMONT,
    SINCE_ZEN2 = ZEN_CORES & ~ZEN1,
    INTEL_AVX = INTEL_AVX2 | INTEL_AVX512,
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

    {"slots-total", SKYLAKE, CYCLES_TIMES(4)},
    {"slots-total", EARLY_NEOVERSE_N2 | NEOVERSE_N2, CYCLES_TIMES(5)},
    {"slots-total", NEOVERSE_V1 | NEOVERSE_V2, CYCLES_TIMES(8)},
    {"slots-total", NEOVERSE_V3, CYCLES_TIMES(10)},
    {"slots-issued", SKYLAKE, RAW(0x10e), "UOPS_ISSUED.ANY"},
    {"slots-issued", ZEN4 | ZEN5, RAW(0x7aa), "de_src_op_disp.all"},
    {"slots-issued", SINCE_NEOVERSE_V1, RAW(0x3b), "OP_SPEC"},
    {"slots-retired", SKYLAKE, RAW(0x2c2), "UOPS_RETIRED.RETIRE_SLOTS"},
    {"slots-retired", ZEN4 | ZEN5, RAW(0xc1), "ex_ret_ops"},
    {"slots-retired", SINCE_NEOVERSE_V1, RAW(0x3a), "OP_RETIRED"},
    {"slots-frontend", SKYLAKE, RAW(0x19c), "IDQ_UOPS_NOT_DELIVERED.CORE"},
    {"slots-frontend", ZEN4 | ZEN5, ZEN_IDLE_SLOTS(0x01, "no_ops_from_frontend")},
    {"slots-frontend", SINCE_NEOVERSE_V1 & ~EARLY_NEOVERSE_N2, RAW(0x3e), "STALL_SLOT_FRONTEND"},
    {"slots-frontend-n2", EARLY_NEOVERSE_N2, RAW(0x3e), "STALL_SLOT_FRONTEND"},
    {"slots-backend", ZEN4 | ZEN5, ZEN_IDLE_SLOTS(0x1e, "backend_stalls")},
    {"slots-backend", SINCE_NEOVERSE_V1, RAW(0x3d), "STALL_SLOT_BACKEND"},
    {"slots-recovery", SKYLAKE, RAW_TIMES(0x10d, 4), "INT_MISC.RECOVERY_CYCLES x 4"},
    {"slots-smt", ZEN4 | ZEN5, ZEN_IDLE_SLOTS(0x60, "smt_contention")},

    /* Intel's masks add up. The avx names keep a sum that lacks AVX-512 from a CPU that has it. */
    {"fp-scalar", INTEL_AVX, FP_ARITH(0x03, "SCALAR")},
    {"fp-4-wide", INTEL_AVX, FP_ARITH(0x18, "4_FLOPS")},
    {"fp-8-wide", INTEL_AVX512, FP_ARITH(0x60, "8_FLOPS")},
    {"fp-dp-scalar", INTEL_AVX, FP_ARITH(0x01, "SCALAR_DOUBLE")},
    {"fp-sp-scalar", INTEL_AVX, FP_ARITH(0x02, "SCALAR_SINGLE")},
    {"fp-dp-128", INTEL_AVX, FP_ARITH(0x04, "128B_PACKED_DOUBLE")},
    {"fp-sp-128", INTEL_AVX, FP_ARITH(0x08, "128B_PACKED_SINGLE")},
    {"fp-dp-256", INTEL_AVX, FP_ARITH(0x10, "256B_PACKED_DOUBLE")},
    {"fp-sp-256", INTEL_AVX, FP_ARITH(0x20, "256B_PACKED_SINGLE")},
    {"fp-dp-avx", INTEL_AVX2, FP_ARITH(0x10, "256B_PACKED_DOUBLE")},
    {"fp-sp-avx", INTEL_AVX2, FP_ARITH(0x20, "256B_PACKED_SINGLE")},
    {"fp-dp-512", INTEL_AVX512, FP_ARITH(0x40, "512B_PACKED_DOUBLE")},
    {"fp-sp-512", INTEL_AVX512, FP_ARITH(0x80, "512B_PACKED_SINGLE")},
    {"PAPI_FP_INS", INTEL_AVX2, FP_ARITH(0x3f, "*")},
    {"PAPI_FP_INS", INTEL_AVX512, FP_ARITH(0xff, "*")},
    {"PAPI_VEC_DP", INTEL_AVX2, FP_ARITH(0x14, "*_PACKED_DOUBLE")},
    {"PAPI_VEC_DP", INTEL_AVX512, FP_ARITH(0x54, "*_PACKED_DOUBLE")},
    {"PAPI_VEC_SP", INTEL_AVX2, FP_ARITH(0x28, "*_PACKED_SINGLE")},
    {"PAPI_VEC_SP", INTEL_AVX512, FP_ARITH(0xa8, "*_PACKED_SINGLE")},
    {"PAPI_FP_OPS", CRESTMONT, RAW(0x3c8), "FP_FLOPS_RETIRED.ALL"},
    {"PAPI_DP_OPS", CRESTMONT, RAW(0x1c8), "FP_FLOPS_RETIRED.FP64"},
    {"PAPI_SP_OPS", CRESTMONT, RAW(0x2c8), "FP_FLOPS_RETIRED.FP32"},
    /* On Zen 5 the low half of the mask chooses operations, and the high half their type. */
    {"fp-sp-scalar", ZEN5, ZEN_FLOPS(0x4f, ", scalar single")},
    {"fp-sp-packed", ZEN5, ZEN_FLOPS(0x6f, ", packed single")},
    {"fp-dp-scalar", ZEN5, ZEN_FLOPS(0x8f, ", scalar double")},
    {"fp-dp-packed", ZEN5, ZEN_FLOPS(0xaf, ", packed double")},
    {"PAPI_FP_OPS", ZEN1, ZEN_FLOPS(0xff, ".all")},
    {"PAPI_FP_OPS", ZEN2 | ZEN3, ZEN_FLOPS(0x0f, ".*_flops")},
    {"PAPI_FP_OPS", ZEN4, ZEN_FLOPS(0x1f, ".all")},
    {"PAPI_FP_OPS", ZEN5, ZEN_FLOPS(0x0f, ".all")},
    {"PAPI_DP_OPS", ZEN1, ZEN_FLOPS(0xf0, ".dp_*")},
    {"PAPI_SP_OPS", ZEN1, ZEN_FLOPS(0x0f, ".sp_*")},
    {"fp-fixed-ops", SINCE_NEOVERSE_V1, RAW(0x80c1), "FP_FIXED_OPS_SPEC"},
    /* It counts the operations in 128 bits of each vector, and the V1's have 256. */
    {"fp-sve-ops", NEOVERSE_V1, RAW_TIMES(0x80c0, 2), "FP_SCALE_OPS_SPEC x 2"},
    {"fp-sve-ops", SINCE_NEOVERSE_V1, RAW(0x80c0), "FP_SCALE_OPS_SPEC"},
    {"PAPI_FP_INS", NEOVERSE, RAW(0x75), "VFP_SPEC"},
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
    if (code->times > 1)
        event->scale.mantissa = code->times;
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
    TEXT_PRINT(event->meaning, "%s", code->meaning);
    attr->type = code->type;
    attr->config = code->config;
    if (!*code->meaning) {
        event->part_count = 0;
        event_lack(event, CAUSE_NOT_LISTED);
    }
}
