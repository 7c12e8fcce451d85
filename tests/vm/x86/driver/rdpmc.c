/* rdpmc.c: reading a counter from user space.
 *
 * Where CR4.PCE forbids rdpmc, QEMU faults as silicon does. Where it is allowed, QEMU calls it an
 * invalid opcode, and the trap's notifier here carries it out. */
#include <asm/tlbflush.h>
#include <asm/trapnr.h>
#include <linux/kdebug.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "stand_in.h"

enum { RDPMC_OPCODE = 0x330f, SELECTS_FIXED = 1 << 30, SELECTS_METRICS = 1 << 29 };

bool rdpmc_allowed = true;

static atomic_t rdpmcs;
module_param_named(rdpmcs, rdpmcs.counter, int, 0644);

static bool is_user_readable(const struct perf_event *event)
{
    return event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT;
}

static int index_for_page(struct perf_event *event)
{
    int counter = counted_of(event)->counter;
    if (!is_user_readable(event))
        return 0;
    if (counter >= FIRST_METRIC)
        return 1 + SELECTS_METRICS;
    return 1 + (counter >= FIRST_FIXED ? SELECTS_FIXED + counter - FIRST_FIXED : counter);
}

static void allow_on_this_cpu(void *mm)
{
    if (current->active_mm == mm)
        cr4_set_bits_irqsoff(X86_CR4_PCE);
}

/* The kernel sets CR4.PCE by this count whenever it switches to the address space. */
static void on_mapping(struct perf_event *event, struct mm_struct *mm)
{
    if (is_user_readable(event) && atomic_inc_return(&mm->context.perf_rdpmc_allowed) == 1)
        on_each_cpu_mask(mm_cpumask(mm), allow_on_this_cpu, mm, true);
}

static void on_unmapping(struct perf_event *event, struct mm_struct *mm)
{
    if (is_user_readable(event))
        atomic_dec(&mm->context.perf_rdpmc_allowed);
}

/* A byte for each metric: its share of the slots, in 255ths. */
static u64 metrics_register(const struct core_type *type)
{
    const struct counted *slots = counter_user(SLOTS_COUNTER);
    u64 shares = 0;
    for (int i = 0; i < type->metrics && slots && slots->per_us; i++) {
        const struct counted *metric = counter_user(FIRST_METRIC + i);
        if (metric)
            shares |= (u64)(metric->per_us * 255 / slots->per_us) << 8 * i;
    }
    return shares;
}

/* False if this CPU has no such register. */
static bool read_register(u32 selector, u64 *value)
{
    const struct core_type *type = core_types;
    while (type < core_types + core_type_count - 1 &&
           !cpumask_test_cpu(smp_processor_id(), &type->cpus))
        type++;
    if (selector == SELECTS_METRICS) {
        *value = metrics_register(type);
        return type->metrics > 0;
    }
    u32 number = selector & ~SELECTS_FIXED;
    bool is_fixed = selector & SELECTS_FIXED;
    if (number >= (is_fixed ? type->fixed : type->general))
        return false;
    const struct counted *counted = counter_user(is_fixed ? FIRST_FIXED + number : number);
    *value = counted ? counter_register(counted) : 0;
    return true;
}

static int on_trap(struct notifier_block *block, unsigned long kind, void *data)
{
    const struct die_args *trap = data;
    struct pt_regs *regs = trap->regs;
    u16 opcode;
    u64 value;
    if (kind != DIE_TRAP || trap->trapnr != X86_TRAP_UD || !user_mode(regs) ||
        copy_from_user_nofault(&opcode, (void __user *)regs->ip, sizeof opcode) ||
        opcode != RDPMC_OPCODE)
        return NOTIFY_DONE;
    atomic_inc(&rdpmcs);
    if (atomic_read(&current->mm->context.perf_rdpmc_allowed) && read_register(regs->cx, &value)) {
        regs->ax = lower_32_bits(value);
        regs->dx = upper_32_bits(value);
        regs->ip += sizeof opcode;
    } else {
        force_sig(SIGSEGV);
    }
    return NOTIFY_STOP;
}

/* The kernel takes a page's counter width from its own driver, which found no PMU and says 0. */
static int before_page_update(struct kretprobe_instance *call, struct pt_regs *regs)
{
    *(unsigned long *)call->data = regs_get_kernel_argument(regs, 1);
    return 0;
}

static int after_page_update(struct kretprobe_instance *call, struct pt_regs *regs)
{
    struct perf_event_mmap_page *page = *(void **)call->data;
    page->pmc_width = COUNTER_BITS;
    return 0;
}

void rdpmc_attach(struct pmu *pmu)
{
    pmu->event_idx = index_for_page;
    pmu->event_mapped = on_mapping;
    pmu->event_unmapped = on_unmapping;
}

int rdpmc_setup(void)
{
    static struct notifier_block traps = {.notifier_call = on_trap};
    static struct kretprobe page_updates = {.kp.symbol_name = "arch_perf_update_userpage",
                                            .entry_handler = before_page_update,
                                            .handler = after_page_update,
                                            .data_size = sizeof(void *)};
    return register_kretprobe(&page_updates) ?: register_die_notifier(&traps);
}
