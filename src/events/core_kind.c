#include "events/core_kind.h"

#include <string.h>

#include "sys/file.h"

enum { INTEL_FAMILY = 6, VENDOR_INTEL = 0, VENDOR_AMD = 2 };

struct intel_cpu {
    uint8_t models[8];
    enum core_kind main_cores, atom_cores;
};

// clang-format off
static const struct intel_cpu intel_cpus[] = {
    {{0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56}, HASWELL, 0}, /* and Broadwell */
    {{0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}, SKYLAKE | INTEL_AVX2, 0}, /* to Comet Lake */
    {{0x55}, SKYLAKE | INTEL_AVX512, 0},                             /* to Cooper Lake */
    {{0x7d, 0x7e, 0x8c, 0x8d, 0xa7}, ICE_LAKE | INTEL_AVX512, 0},    /* to Rocket Lake */
    {{0x6a, 0x6c}, ICE_LAKE_SERVER | INTEL_AVX512, 0},
    {{0x8f, 0xcf, 0xad, 0xae}, GOLDEN_COVE | INTEL_AVX512, 0},       /* Sapphire to Granite Rapids */
    /* Alder to Bartlett Lake; Meteor Lake and Arrow Lake U; Arrow, Lunar and Panther Lake */
    {{0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xd7}, GOLDEN_COVE | INTEL_AVX2, GRACEMONT},
    {{0xaa, 0xac, 0xb5}, GOLDEN_COVE | INTEL_AVX2, CRESTMONT | WITHOUT_L3},
    {{0xc5, 0xc6}, LION_COVE | INTEL_AVX2, SKYMONT},
    {{0xbd}, LION_COVE | INTEL_AVX2, SKYMONT | WITHOUT_L3},
    {{0xcc, 0xd5, 0xe5}, COUGAR_COVE | INTEL_AVX2, DARKMONT | WITHOUT_L3},
    {{0xbe}, GRACEMONT, GRACEMONT},                                 /* Alder Lake N */
    {{0xaf}, CRESTMONT, 0},                                         /* Sierra Forest */
    {{0xb6}, CRESTMONT | WITHOUT_L3, 0},                            /* Grand Ridge */
    {{0xdd}, DARKMONT, 0},                                          /* Clearwater Forest */
};
// clang-format on

static enum core_kind intel_kind(uint64_t model, const char *pmu)
{
    if (strcmp(pmu, "cpu_lowpower") == 0) /* Arrow Lake H's third core type */
        return model == 0xc5 ? CRESTMONT | WITHOUT_L3 : CORE_UNKNOWN;
    for (const struct intel_cpu *cpu = intel_cpus; cpu < intel_cpus + COUNT_OF(intel_cpus); cpu++)
        for (size_t i = 0; i < COUNT_OF(cpu->models) && cpu->models[i]; i++)
            if (cpu->models[i] == model)
                return strcmp(pmu, "cpu_atom") == 0 ? cpu->atom_cores : cpu->main_cores;
    return CORE_UNKNOWN;
}

static enum core_kind amd_kind(uint64_t family, uint64_t model)
{
    switch (family) {
    case 0x17:
        return model < 0x30 || (model >= 0x50 && model < 0x60) ? ZEN1 : ZEN2;
    case 0x19:
        return model < 0x10 || (model >= 0x20 && model < 0x60) ? ZEN3 : ZEN4;
    case 0x1a:
        return ZEN5; /* and Zen 6 */
    default:
        return CORE_UNKNOWN;
    }
}

enum core_kind core_kind_of_x86(uint64_t family, uint64_t model)
{
    return family == INTEL_FAMILY ? intel_kind(model, "cpu") : amd_kind(family, model);
}

bool kernel_is_older_than_cpu(const char *sysfs)
{
    char driver[16];
    pmu_read(&(struct pmu){.sysfs = sysfs, .name = "cpu"}, driver, sizeof driver, "caps/pmu_name");
    return after_prefix(driver, "generic_arch");
}

static enum core_kind intel_kind_here(const char *sysfs, uint64_t model, const char *pmu)
{
    enum core_kind kind = intel_kind(model, pmu);
    if (kind == CORE_UNKNOWN || !kernel_is_older_than_cpu(sysfs))
        return kind;
    enum core_kind of_any_core = kind | intel_kind(model, "cpu_atom");
    return NEWER_THAN_KERNEL | (of_any_core & WITHOUT_L3);
}

static enum core_kind arm_kind(uint64_t midr)
{
    uint64_t implementer = midr >> 24 & 0xff, part = midr >> 4 & 0xfff;
    uint64_t variant = midr >> 20 & 0xf, revision = midr & 0xf;
    switch (implementer == 'A' ? part : 0) {
    case 0xd0c:
        return NEOVERSE_N1;
    case 0xd40:
        return NEOVERSE_V1;
    case 0xd49:
        return variant == 0 && revision < 3 ? EARLY_NEOVERSE_N2 : NEOVERSE_N2;
    case 0xd4f:
        return NEOVERSE_V2;
    case 0xd84:
        return NEOVERSE_V3;
    default:
        return CORE_UNKNOWN;
    }
}

/* Reads the hexadecimal number that follows a label, and moves past both. */
static bool take_labelled(const char **cursor, const char *label, size_t digits, uint64_t *value)
{
    char number[20];
    const char *start = after_prefix(*cursor, label);
    if (!start || strlen(start) < digits)
        return false;
    *cursor = start + digits;
    const char *at = TEXT_PRINT(number, "%.*s", (int)digits, start);
    return scan_unsigned(&at, 16, value) && !*at;
}

static void read_cpu_file(const char *sysfs, const char *name, char *content, size_t size)
{
    char path[PMU_PATH_SIZE];
    if (file_read(TEXT_PRINT(path, "%s/devices/system/cpu/%s", sysfs, name), content, size) < 0)
        content[0] = '\0';
}

struct cpu_id cpu_id_here(const char *sysfs)
{
    char content[40];
    const char *at = content;
    struct cpu_id id = {0};
    uint64_t vendor;
    read_cpu_file(sysfs, "modalias", content, sizeof content);
    if (take_labelled(&at, "cpu:type:x86,ven", 4, &vendor) &&
        take_labelled(&at, "fam", 4, &id.family) && take_labelled(&at, "mod", 4, &id.model)) {
        if (vendor == VENDOR_INTEL)
            id.maker = MAKER_INTEL;
        else if (vendor == VENDOR_AMD)
            id.maker = MAKER_AMD;
        return id;
    }
    at = content;
    read_cpu_file(sysfs, "cpu0/regs/identification/midr_el1", content, sizeof content);
    id.maker = take_labelled(&at, "0x", 16, &id.midr) ? MAKER_ARM : MAKER_UNKNOWN;
    return id;
}

enum core_kind core_kind_here(const char *sysfs, const char *pmu)
{
    struct cpu_id id = cpu_id_here(sysfs);
    if (id.maker == MAKER_INTEL && id.family == INTEL_FAMILY)
        return intel_kind_here(sysfs, id.model, pmu);
    if (id.maker == MAKER_AMD)
        return amd_kind(id.family, id.model);
    return id.maker == MAKER_ARM ? arm_kind(id.midr) : CORE_UNKNOWN;
}
