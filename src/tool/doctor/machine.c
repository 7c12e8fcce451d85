/* machine.c: the CPU and its PMUs, as they describe themselves. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "events/cores.h"
#include "tool/command.h"
#include "tool/doctor/doctor.h"
#include "tool/doctor/measure.h"
#include "tool/list/names.h"

/* The value on the first line of /proc/cpuinfo with this key, to be freed; or NULL. */
static char *cpuinfo_value(const char *key)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char *line = NULL, *value = NULL;
    size_t size = 0;
    while (file && !value && getline(&line, &size, file) > 0) {
        const char *rest = after_prefix(line, key);
        if (rest && (rest = after_prefix(rest + strspn(rest, " \t"), ": ")))
            value = must_format("%.*s", (int)strcspn(rest, "\n"), rest);
    }
    free(line);
    if (file)
        fclose(file);
    return value;
}

static void describe_cpu(void)
{
    static const char *const keys[][2] = {
        {"model name", ""},
        {"uarch", ""},
        {"cpu family", "family "},
        {"model", "model "},
        {"CPU implementer", "implementer "},
        {"CPU part", "part "},
        {"mvendorid", "vendor "},
        {"marchid", "architecture "},
    };
    char storage[256];
    struct text text = TEXT_OVER(storage);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char *value = cpuinfo_value(keys[i][0]);
        if (value)
            text_format(&text, "%s%s, ", keys[i][1], value);
        free(value);
    }
    finding("CPU", FACT, "%s%ld online", text.data, sysconf(_SC_NPROCESSORS_ONLN));
}

#ifdef __x86_64__
static void put_version(struct text *out)
{
    unsigned eax, ebx, ecx, edx;
    if (__get_cpuid(0xa, &eax, &ebx, &ecx, &edx) && (eax & 0xff)) {
        text_format(out, ", version %u, %u general and %u fixed counters, %u bits wide", eax & 0xff,
                    eax >> 8 & 0xff, edx & 0x1f, eax >> 16 & 0xff);
    } else if (__get_cpuid(0x80000022, &eax, &ebx, &ecx, &edx) && (eax & 1)) {
        text_format(out, ", version 2, %u counters, 48 bits wide", ebx & 0xf);
    } else if (__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) && (ecx >> 23 & 1)) {
        text_put(out, ", version 1, 6 counters, 48 bits wide");
    }
}
#elif defined(__riscv)
static void put_version(struct text *out)
{
    char *isa = cpuinfo_value("isa");
    text_format(out, ", version SBI PMU %s Sscofpmf",
                isa && strstr(isa, "sscofpmf") ? "with" : "without");
    free(isa);
}
#else
static void put_version(struct text *out)
{
    (void)out;
}
#endif

static void describe_core(const struct pmu *pmu)
{
    char storage[256], value[64];
    struct text text = TEXT_OVER(storage);
    text_format(&text, "%s, type %u", pmu->name, pmu->type);
    if (pmu_read(pmu, value, sizeof value, "caps/pmu_name") > 0)
        text_format(&text, ", %s", value);
    if (pmu_read(pmu, value, sizeof value, "cpus") > 0)
        text_format(&text, ", CPUs %s", value);
    if (pmu_is_arm(pmu)) /* the kernel hides the minor version */
        text_put(&text, ", version PMUv3");
    else if (run_on_core(pmu))
        put_version(&text);
    finding("core PMU", FACT, "%s", text.data);
}

/* A server has dozens of uncore_cha_N and their like; one stands for them all. */
static void describe_pmus(const char *sysfs)
{
    struct names pmus = {0};
    if (pmus_visit(sysfs, names_add, &pmus) < 0) {
        finding("PMUs", FACT,
                "unknown: %s/bus/event_source cannot be read. Mount sysfs, or give --sysfs", sysfs);
        return;
    }
    names_sort(&pmus);
    char storage[1000];
    struct text text = TEXT_OVER(storage);
    for (size_t first = 0, next; first < pmus.count; first = next) {
        const char *name = pmus.items[first], *number = strrchr(name, '_');
        size_t stem = number && strchr("0123456789", number[1]) ? (size_t)(number - name) + 1 : 0;
        for (next = first + 1; stem && next < pmus.count && !strncmp(name, pmus.items[next], stem);)
            next++;
        text_format(&text, "%s%s", first ? " " : "", name);
        if (next - first > 1)
            text_format(&text, "(+%zu)", next - first - 1);
    }
    finding("PMUs", FACT, "%s", text.data);
    names_free(&pmus);
}

void describe_machine(const struct patient *patient)
{
    char storage[64];
    struct text hypervisor = TEXT_OVER(storage);
    struct utsname system;
    describe_cpu();
    if (uname(&system) == 0)
        finding("kernel", FACT, "%s %s", system.release, system.machine);
    if (hypervisor_name(patient->sysfs, &hypervisor))
        finding("hypervisor", FACT, "%s", hypervisor.data);
    describe_pmus(patient->sysfs);
    for (int core = 0; core < patient->cores.count; core++)
        describe_core(&patient->cores.pmus[core]);
    if (patient->cores.count == 0)
        finding("core PMU", FACT, "none");
}
