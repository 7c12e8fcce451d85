/* main.c: registers the PMUs that /stand-in describes. The module cannot be unloaded. */
#include <linux/kprobes.h>
#include <linux/module.h>

#include "stand_in.h"

struct core_type core_types[CORE_TYPES_MAX];
int core_type_count;

void *kernel_symbol(const char *name)
{
    static unsigned long (*lookup)(const char *name);
    struct kprobe probe = {.symbol_name = "kallsyms_lookup_name", .flags = KPROBE_FLAG_DISABLED};
    if (!lookup && register_kprobe(&probe) == 0) {
        lookup = (void *)probe.addr;
        unregister_kprobe(&probe);
    }
    return lookup ? (void *)lookup(name) : NULL;
}

static int runs_on_this_cpu(struct perf_event *event)
{
    return cpumask_test_cpu(smp_processor_id(), &core_type_of(event)->cpus);
}

static int register_type(struct core_type *type)
{
    struct pmu *pmu = &type->pmu;
    pmu->module = THIS_MODULE;
    pmu->task_ctx_nr = perf_hw_context;
    pmu->event_init = event_init;
    pmu->filter_match = runs_on_this_cpu;
    if (core_type_count > 1)
        pmu->capabilities = PERF_PMU_CAP_HETEROGENEOUS_CPUS | PERF_PMU_CAP_EXTENDED_HW_TYPE;
    counters_attach(pmu);
    rdpmc_attach(pmu);
    int error = sysfs_attach(type);
    return error ?: perf_pmu_register(pmu, type->name, type == core_types ? PERF_TYPE_RAW : -1);
}

/* The kernel found no PMU at boot. After this, kernel.nmi_watchdog turns its own watchdog on. */
static int offer_watchdog(void)
{
    int *available = kernel_symbol("nmi_watchdog_available");
    if (!available)
        return -ENOENT;
    *available = true;
    return 0;
}

static int __init stand_in_init(void)
{
    turns_start();
    int error = description_read("/stand-in") ?: counters_setup() ?: rdpmc_setup();
    for (int i = 0; i < core_type_count && !error; i++)
        error = register_type(&core_types[i]);
    return error ?: offer_watchdog();
}

module_init(stand_in_init);
MODULE_DESCRIPTION("Stand-in x86 PMUs for pcshim's tests");
MODULE_LICENSE("Dual MIT/GPL");
