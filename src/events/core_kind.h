/* core_kind.h: which design a core has, as far as the codes of its events differ. */
#pragma once

#include "events/pmu.h"

/* Bits, so that a table can name several. Each design is named after the first core with its
 * codes. */
enum core_kind {
    CORE_UNKNOWN = 0,
    HASWELL = 1 << 0,
    SKYLAKE = 1 << 1,
    ICE_LAKE = 1 << 2,
    ICE_LAKE_SERVER = 1 << 3,
    GOLDEN_COVE = 1 << 4,
    LION_COVE = 1 << 5,
    COUGAR_COVE = 1 << 6,
    GRACEMONT = 1 << 7,
    CRESTMONT = 1 << 8,
    SKYMONT = 1 << 9,
    DARKMONT = 1 << 10,
    ZEN1 = 1 << 11,
    ZEN2 = 1 << 12,
    ZEN3 = 1 << 13,
    ZEN4 = 1 << 14,
    ZEN5 = 1 << 15,
    NEOVERSE_N1 = 1 << 16,
    NEOVERSE_V1 = 1 << 17,
    EARLY_NEOVERSE_N2 = 1 << 18, /* before r0p3 */
    NEOVERSE_N2 = 1 << 19,
    NEOVERSE_V2 = 1 << 20,
    NEOVERSE_V3 = 1 << 21,

    /* Replaces an Intel design under a kernel that does not know the model. Such a kernel does not
     * tell core types apart, and may put an event on a counter that cannot count it. Only the
     * architectural events are safe. */
    NEWER_THAN_KERNEL = 1 << 22,
    /* Added to a design: some or all of these cores have no L3, so their last level is the L2. */
    WITHOUT_L3 = 1 << 23,
    /* Added to a P-core since Skylake: its widest vectors. */
    INTEL_AVX2 = 1 << 24,
    INTEL_AVX512 = 1 << 25,

    INTEL_P_CORES =
        HASWELL | SKYLAKE | ICE_LAKE | ICE_LAKE_SERVER | GOLDEN_COVE | LION_COVE | COUGAR_COVE,
    INTEL_E_CORES = GRACEMONT | CRESTMONT | SKYMONT | DARKMONT,
    INTEL_CORES = INTEL_P_CORES | INTEL_E_CORES | NEWER_THAN_KERNEL,
    ZEN_CORES = ZEN1 | ZEN2 | ZEN3 | ZEN4 | ZEN5,
    SINCE_NEOVERSE_V1 = NEOVERSE_V1 | EARLY_NEOVERSE_N2 | NEOVERSE_N2 | NEOVERSE_V2 | NEOVERSE_V3,
    NEOVERSE = NEOVERSE_N1 | SINCE_NEOVERSE_V1,
};

enum cpu_maker { MAKER_UNKNOWN, MAKER_INTEL, MAKER_AMD, MAKER_ARM /* or a licensee */ };

struct cpu_id {
    enum cpu_maker maker;
    uint64_t family, model; /* on x86 */
    uint64_t midr;          /* on Arm, of CPU 0 */
};

struct cpu_id cpu_id_here(const char *sysfs);

/* Of the cores that the PMU with this name counts on: "cpu", or one of a hybrid's. */
enum core_kind core_kind_here(const char *sysfs, const char *pmu);

/* For a hybrid CPU, it gives the kind of the P-cores. */
enum core_kind core_kind_of_x86(uint64_t family, uint64_t model);

/* Whether the kernel drives an Intel PMU without knowing its model. */
bool kernel_is_older_than_cpu(const char *sysfs);

#define OLD_KERNEL_CAUSE                                                                      \
    "this kernel is older than the CPU, and knows only the events that every Intel CPU has. " \
    "Use a newer kernel"
