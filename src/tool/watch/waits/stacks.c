#include "tool/watch/waits/stacks.h"

#include "tool/base/clock.h"
#include "tool/profile/live/hotspot.h"
#include "tool/profile/live/prologue.h"
#include "tool/profile/live/python.h"
#include "tool/profile/live/remote.h"
#include "tool/watch/mapped.h"
#include "tool/watch/pace.h"
#include "tool/watch/proc.h"

/* Code may have been unloaded meanwhile, and other code put in its place. */
#define LONGEST_TRUST_NS (2 * NS_PER_S)

enum { FIRST_COPY = 8 * 1024, LARGEST_COPY = 512 * 1024, COPY_PAST_REACH = 4 * 1024 };

#ifdef __x86_64__
enum { IS_X86 = true };
#else
enum { IS_X86 = false };
#endif

struct stacks {
    struct process process;
    struct stream origin;
    struct mapped mapped;
    char root[32];
    uint64_t opened_ns, refreshed_ns;
    struct hotspot *jvm;
    struct python *python;
};

static struct tree tree;
static struct modules modules = {
    .tree = &tree, .request = &(struct profile_request){.puts_off_inlined = true, .quiet = true}};

struct stacks *stacks_open(pid_t pid, uint64_t born_ns)
{
    struct stacks *stacks = must_alloc(1, sizeof *stacks);
    stacks->origin.born_ns = born_ns;
    stacks->process = (struct process){.stream = &stacks->origin,
                                       .modules = &modules,
                                       .owner = process_user(pid),
                                       .written_unix_ns = NEVER,
                                       .pid = (uint32_t)pid,
                                       .same_boot = true};
    stacks->opened_ns = clock_now_ns();
    snprintf(stacks->root, sizeof stacks->root, "/proc/%d/root", pid);
    return stacks;
}

void stacks_close(struct stacks *stacks)
{
    if (!stacks)
        return;
    hotspot_close(stacks->jvm);
    python_close(stacks->python);
    process_free(&stacks->process);
    mapped_clear(&stacks->mapped);
    free(stacks);
}

static void refresh(struct stacks *stacks)
{
    struct process *process = &stacks->process;
    if (mapped_catch_up(&stacks->mapped, (pid_t)process->pid, 0)) {
        process_set_mappings(process, stacks->mapped.records, stacks->mapped.count);
        if (IS_X86 && !stacks->jvm)
            stacks->jvm = hotspot_open(process);
        if (!stacks->python)
            stacks->python = python_open(process);
    }
    hotspot_forget(stacks->jvm);
    python_forget(stacks->python);
    stacks->refreshed_ns = clock_now_ns();
}

static enum step take_step(void *context, const struct site *site, struct machine *machine,
                           struct stack *stack)
{
    struct stacks *stacks = context;
    if (stacks->jvm && site->frame->kind == FRAME_JIT)
        return hotspot_step(stacks->jvm, site, machine, stack);
    enum step step = unwind_step(site, machine);
    bool lacks_frame_pointer = step == STEP_FAILED && site->rule &&
                               machine->registers[machine->frame_register] == UNKNOWN_REGISTER;
    if (IS_X86 && lacks_frame_pointer && prologue_find_frame(&stacks->process, site, machine))
        step = unwind_step(site, machine);
    return step;
}

/* The copy grows only as needed, since what lies above a stack may never have been touched. Returns
 * the address at which the unwinding ended. */
static uint64_t copy_and_unwind(struct stacks *stacks, struct sleeper *sleeper, struct stack *stack)
{
    static char copy[LARGEST_COPY];
    uint64_t known = sleeper->reach - sleeper->sp;
    size_t wanted = known < LARGEST_COPY - COPY_PAST_REACH ? known + COPY_PAST_REACH : FIRST_COPY;
    for (;; wanted = MIN_OF(4 * wanted, (size_t)LARGEST_COPY)) {
        size_t size = remote_read((pid_t)stacks->process.pid, sleeper->sp, copy, wanted);
        struct machine machine = machine_of_sleeper(sleeper->pc, sleeper->sp, copy, size);
        unwind_sleeper(stack, &stacks->process, &machine, (struct stepper){take_step, stacks});
        sleeper->reach = size ? machine.registers[machine.stack_register] : 0;
        if (stack->is_partial && (size < wanted || size == LARGEST_COPY))
            sleeper->dead_end = machine.pc;
        if (!stack->is_partial || machine.pc == sleeper->dead_end ||
            !process_has_code_at(&stacks->process, machine.pc))
            return machine.pc;
    }
}

const struct node *stacks_read(struct stacks *stacks, struct sleeper *sleeper)
{
    struct stack stack;
    modules.root = stacks->root;
    if (growth(stacks->refreshed_ns, clock_now_ns()) > LONGEST_TRUST_NS)
        refresh(stacks);
    uint64_t last_pc = copy_and_unwind(stacks, sleeper, &stack);
    if (stack.is_partial && last_pc > UNKNOWN_REGISTER &&
        !process_has_code_at(&stacks->process, last_pc) &&
        pace_wants_reading(stacks->opened_ns, stacks->refreshed_ns)) {
        refresh(stacks);
        copy_and_unwind(stacks, sleeper, &stack);
    }
    if (stacks->python)
        python_add_frames(stacks->python, sleeper->own_tid, &stack);
    if (stack.is_partial)
        stack.frames[stack.depth++] = tree_frame(&tree, FRAME_MISSING, "[incomplete]", "");
    return sleeper->reach ? tree_add(&tree, stack.frames, stack.depth, 0, 0) : NULL;
}

const char *stacks_variable(struct stacks *stacks, uint64_t address, uint64_t *offset)
{
    return process_variable(&stacks->process, address, offset);
}

const struct node *stack_with_inlined(const struct node *node, bool (*is_wanted)(const char *file))
{
    struct stack stack = {.depth = 0};
    for (; node->frame; node = node->parent) {
        const struct frame *frame = node->frame;
        const struct frame *itself[] = {frame, NULL}, **frames = itself;
        if (frame->kind == FRAME_PUT_OFF)
            frames = is_wanted(frame->module) ? modules_inlined(&modules, frame) : NULL;
        for (; frames && *frames && stack.depth < DEEPEST_STACK; frames++)
            stack.frames[stack.depth++] = *frames;
    }
    return tree_add(&tree, stack.frames, stack.depth, 0, 0);
}
