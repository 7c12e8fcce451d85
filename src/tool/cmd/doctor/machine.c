/* machine.c: the CPU and its PMUs, as they describe themselves. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "events/cores.h"
#include "perf/probes.h"
#include "tool/base/cpuinfo.h"
#include "tool/base/names.h"
#include "tool/cmd/doctor/doctor.h"

static void describe_core(const struct pmu *pmu)
{
    char storage[256], value[64];
    struct text text = TEXT_OVER(storage);
    text_format(&text, "%s, type %u", pmu->name, pmu->type);
    if (pmu_read(pmu, value, sizeof value, "caps/pmu_name") > 0)
        text_format(&text, ", %s", value);
    if (pmu_read(pmu, value, sizeof value, "cpus") > 0)
        text_format(&text, ", CPUs %s", value);
    char *isa = cpuinfo_value("isa"); /* only RISC-V has the line */
    if (pmu_is_arm(pmu))              /* the kernel hides the minor version */
        text_put(&text, ", version PMUv3");
    else if (isa)
        text_format(&text, ", version SBI PMU %s Sscofpmf",
                    strstr(isa, "sscofpmf") ? "with" : "without");
    else if (run_on_core(pmu))
        describe_x86_pmu(&text);
    free(isa);
    diagnose("core PMU", FACT, "%s", text.data);
}

/* A server has dozens of uncore_cha_N and their like; one stands for them all. */
static void describe_pmus(const char *sysfs)
{
    struct names pmus = {0};
    if (pmus_visit(sysfs, names_add, &pmus) < 0) {
        diagnose("PMUs", FACT,
                 "unknown: %s/bus/event_source cannot be read. Mount sysfs, or give --sysfs",
                 sysfs);
        return;
    }
    names_sort(&pmus);
    char storage[1000];
    struct text text = TEXT_OVER(storage);
    for (size_t first = 0, next; first < pmus.count; first = next) {
        const char *name = pmus.items[first], *number = strrchr(name, '_');
        size_t stem = number && strchr("0123456789", number[1]) ? (size_t)(number - name) + 1 : 0;
        next = first + 1;
        while (stem && next < pmus.count && strncmp(name, pmus.items[next], stem) == 0)
            next++;
        text_format(&text, "%s%s", first ? " " : "", name);
        if (next - first > 1)
            text_format(&text, "(+%zu)", next - first - 1);
    }
    diagnose("PMUs", FACT, "%s", text.data);
    names_free(&pmus);
}

void describe_machine(const struct patient *patient)
{
    char storage[64];
    struct text hypervisor = TEXT_OVER(storage);
    struct utsname system;
    char *model = cpuinfo_model();
    diagnose("CPU", FACT, "%s%s%ld online", model ? model : "", model ? ", " : "",
             sysconf(_SC_NPROCESSORS_ONLN));
    free(model);
    if (uname(&system) == 0)
        diagnose("kernel", FACT, "%s %s", system.release, system.machine);
    if (hypervisor_name(patient->sysfs, &hypervisor))
        diagnose("hypervisor", FACT, "%s", hypervisor.data);
    describe_pmus(patient->sysfs);
    for (int core = 0; core < patient->cores.count; core++)
        describe_core(&patient->cores.pmus[core]);
    if (patient->cores.count == 0)
        diagnose("core PMU", FACT, "none");
}
