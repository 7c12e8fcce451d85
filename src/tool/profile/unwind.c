#include "tool/profile/unwind.h"

enum { PC = NO_REGISTER, UNUSED = UNWIND_REGISTERS - 1, PERF_REGISTERS = 33 };

struct architecture {
    const char *name;
    uint64_t sampled;              /* the registers, as perf numbers them */
    uint8_t order[PERF_REGISTERS]; /* DWARF's number for each of them in turn */
    uint8_t stack_register, frame_register;
    int8_t frame_record;
    uint64_t address_mask;
    uint8_t word_size;
};

#define ONE_TO_31                                                                                  \
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, \
        27, 28, 29, 30, 31

enum { X86_64, X86_32, AARCH64, RISCV64 }; /* X86_32 is a 32-bit program on a 64-bit kernel */

static const struct architecture architectures[] = {
    [X86_64] = {.name = "x86_64",
                .sampled = 0xff01ff,
                .order = {0, 3, 2, 1, 4, 5, 6, 7, PC, 8, 9, 10, 11, 12, 13, 14, 15},
                .stack_register = 7,
                .frame_register = 6,
                .address_mask = UINT64_MAX,
                .word_size = 8},
    [X86_32] = {.name = "x86_64",
                .sampled = 0xff01ff,
                .order = {0, 3, 1, 2, 6, 7, 5, 4, PC, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED,
                          UNUSED, UNUSED, UNUSED},
                .stack_register = 4,
                .frame_register = 5,
                .address_mask = UINT32_MAX,
                .word_size = 4},
    [AARCH64] = {"aarch64", 0x1ffffffff, {0, ONE_TO_31, PC}, 31, 29, 0, (UINT64_C(1) << 48) - 1, 8},
    [RISCV64] = {"riscv64", 0xffffffff, {PC, ONE_TO_31}, 2, 8, -16, UINT64_MAX, 8},
};

#if defined(__x86_64__)
enum { OWN_ARCHITECTURE = X86_64 };
#elif defined(__aarch64__)
enum { OWN_ARCHITECTURE = AARCH64 };
#else
enum { OWN_ARCHITECTURE = RISCV64 };
#endif

static const struct architecture *architecture_of(const struct stream *stream,
                                                  const struct sample *sample)
{
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (stream->attr.sample_regs_user == architectures[i].sampled &&
            sample->is_32_bit == (architectures[i].word_size == 4) &&
            strcmp(stream->architecture, architectures[i].name) == 0)
            return &architectures[i];
    return NULL;
}

static void push(struct stack *stack, const struct frame *frame)
{
    if (stack->depth < DEEPEST_STACK)
        stack->frames[stack->depth++] = frame;
}

/* A return address may be the first byte of the next function, so its call is looked up. */
static const struct site *push_user(struct stack *stack, struct process *process, uint64_t pc,
                                    bool interrupted, uint64_t time)
{
    const struct site *site = process_site(process, interrupted ? pc : pc - 1, time);
    if (!site)
        return NULL;
    if (stack->depth == 0)
        stack->lack = site->lack;
    if (site->line && stack->depth == 0)
        push(stack, site->line);
    for (const struct frame **inlined = site->inlined; inlined && *inlined; inlined++)
        push(stack, *inlined);
    push(stack, site->frame);
    return site;
}

static void push_kernel(struct stack *stack, struct process *process, uint64_t address)
{
    /* Reading the kernel's symbols takes longer than all else. */
    bool wants_name = process->same_boot && !process->modules->request->leaves_only;
    const struct site *site = modules_kernel_site(process->modules, address, wants_name);
    if (stack->depth == 0)
        stack->lack = site->lack;
    if (stack->depth == 0 || stack->frames[stack->depth - 1] != site->frame)
        push(stack, site->frame);
}

/* For code without a table, which is mostly a JIT's. */
static enum step follow_frame_pointer(struct machine *machine)
{
    uint64_t *frame = &machine->registers[machine->frame_register];
    uint64_t record = *frame + (uint64_t)(int64_t)machine->frame_record;
    if (record < machine->registers[machine->stack_register] ||
        !machine_read(machine, record + machine->word_size, &machine->pc) ||
        !machine_read(machine, record, frame))
        return STEP_FAILED;
    machine->registers[machine->stack_register] = record + 2 * (uint64_t)machine->word_size;
    machine->interrupted = false;
    return STEP_DONE;
}

/* Python gives each function a trampoline, which has no table. On x86-64 it only aligns the stack,
 * unless the frame pointer shows that it has made a frame. */
static enum step leave_trampoline(struct machine *machine)
{
    uint64_t *stack_pointer = &machine->registers[machine->stack_register];
    if (machine->stack_register != architectures[X86_64].stack_register ||
        machine->registers[machine->frame_register] == *stack_pointer)
        return follow_frame_pointer(machine);
    if (!machine_read(machine, *stack_pointer + machine->word_size, &machine->pc))
        return STEP_FAILED;
    *stack_pointer += 2 * (uint64_t)machine->word_size;
    return STEP_DONE;
}

/* Go's tables do not mark the functions in which its stacks begin. */
static bool starts_a_stack(const struct frame *frame)
{
    static const char *const starts[] = {"goexit", "mstart", "rt0_go", "mcall", "morestack"};
    const char *name = after_prefix(frame->name, "runtime.");
    for (size_t i = 0; name && i < COUNT_OF(starts); i++) {
        const char *rest = after_prefix(name, starts[i]);
        if (rest && (!*rest || strcmp(rest, ".abi0") == 0))
            return true;
    }
    return false;
}

enum step unwind_step(const struct site *site, struct machine *machine)
{
    bool is_trampoline = machine->has_left_python && site->frame->kind == FRAME_JIT;
    machine->has_left_python = after_prefix(site->frame->name, PYTHON_INTERPRETER);
    if (starts_a_stack(site->frame))
        return STEP_AT_START;
    if (site->rule)
        return unwind_rule_apply(site->rule, machine);
    return is_trampoline ? leave_trampoline(machine) : follow_frame_pointer(machine);
}

static struct machine machine_over(const struct architecture *architecture, const char *stack,
                                   size_t size)
{
    return (struct machine){.stack_register = architecture->stack_register,
                            .frame_register = architecture->frame_register,
                            .frame_record = architecture->frame_record,
                            .word_size = architecture->word_size,
                            .address_mask = architecture->address_mask,
                            .stack = stack,
                            .stack_size = size,
                            .interrupted = true};
}

static void unwind(struct stack *stack, struct process *process, struct machine *machine,
                   uint64_t time, struct stepper stepper)
{
    const uint64_t *stack_pointer = &machine->registers[machine->stack_register];
    enum step step = STEP_DONE;
    while (step == STEP_DONE && stack->depth < DEEPEST_STACK) {
        const struct site *site =
            push_user(stack, process, machine->pc, machine->interrupted, time);
        if (!site)
            break;
        uint64_t pc = machine->pc, former_pointer = *stack_pointer;
        step = stepper.step ? stepper.step(stepper.context, site, machine, stack)
                            : unwind_step(site, machine);
        machine->pc &= machine->address_mask;
        if (step == STEP_DONE && machine->pc == 0 && site->rule)
            step = STEP_AT_START;
        else if (step == STEP_DONE && machine->pc == pc && *stack_pointer == former_pointer)
            step = STEP_FAILED;
    }
    stack->is_partial = step != STEP_AT_START;
}

/* False if the sample has no registers that are understood here. */
static bool machine_of_sample(struct machine *machine, const struct stream *stream,
                              const struct sample *sample)
{
    const struct architecture *architecture = architecture_of(stream, sample);
    if (!sample->registers || !architecture)
        return false;
    *machine = machine_over(architecture, sample->stack, sample->stack_size);
    for (int i = 0; i < __builtin_popcountll(architecture->sampled); i++) {
        if (architecture->order[i] == PC)
            machine->pc = sample->registers[i];
        else
            machine->registers[architecture->order[i]] = sample->registers[i];
    }
    machine->stack_start = machine->registers[machine->stack_register];
    return true;
}

struct machine machine_of_sleeper(uint64_t pc, uint64_t sp, const char *stack, size_t size)
{
    struct machine machine = machine_over(&architectures[OWN_ARCHITECTURE], stack, size);
    for (size_t i = 0; i < UNWIND_REGISTERS; i++)
        machine.registers[i] = UNKNOWN_REGISTER;
    machine.registers[machine.stack_register] = sp;
    machine.stack_start = sp;
    machine.pc = pc;
    machine.interrupted = false; /* the call may be its function's last instruction */
    return machine;
}

void unwind_sleeper(struct stack *stack, struct process *process, struct machine *machine,
                    struct stepper stepper)
{
    stack->depth = 0;
    unwind(stack, process, machine, 0, stepper);
}

/* The kernel's part, and the user's where no stack was copied. */
static void follow_chain(struct stack *stack, struct process *process, const struct sample *sample)
{
    bool in_user = false, is_first = true;
    for (size_t i = 0; i < sample->chain_length; i++) {
        uint64_t entry = sample->chain[i];
        if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
            in_user = entry == (uint64_t)PERF_CONTEXT_USER;
            is_first = true;
            continue;
        }
        if (!in_user)
            push_kernel(stack, process, is_first ? entry : entry - 1);
        else if (!push_user(stack, process, entry, is_first, sample->time))
            return;
        is_first = false;
    }
}

/* As a leaf, the interpreter stands for the function that it runs: the one whose trampoline has
 * called it, if Python was asked for those. */
static void push_python_function(struct stack *stack, struct process *process,
                                 const struct sample *sample)
{
    const struct site *site = process_site(process, sample->ip, sample->time);
    struct machine machine;
    if (!site || !site->rule || !after_prefix(site->frame->name, PYTHON_INTERPRETER) ||
        !machine_of_sample(&machine, process->stream, sample) ||
        unwind_step(site, &machine) != STEP_DONE)
        return;
    const struct site *caller =
        process_site(process, (machine.pc & machine.address_mask) - 1, sample->time);
    if (caller && caller->frame->kind == FRAME_JIT && !caller->lack)
        push(stack, caller->frame);
}

void unwind_sample(struct stack *stack, struct process *process, const struct sample *sample)
{
    struct tree *tree = process->modules->tree;
    struct machine machine;
    stack->depth = 0;
    stack->is_partial = false;
    stack->lack = NULL;
    if (!process->modules->request->leaves_only) {
        follow_chain(stack, process, sample);
        if (sample->in_kernel && stack->depth == 0)
            push_kernel(stack, process, sample->ip);
        if (machine_of_sample(&machine, process->stream, sample))
            unwind(stack, process, &machine, sample->time, (struct stepper){0});
    } else if (sample->in_kernel) {
        push_kernel(stack, process, sample->ip);
    } else {
        push_python_function(stack, process, sample);
    }
    if (stack->depth == 0 && !push_user(stack, process, sample->ip, true, sample->time)) {
        push(stack, tree_frame(tree, FRAME_MISSING, "[unknown]", ""));
        stack->lack = remarks_lack(process->modules->remarks, "no names",
                                   "no record tells what was mapped at their addresses");
    }
    if (stack->is_partial)
        stack->frames[stack->depth++] = tree_frame(tree, FRAME_MISSING, "[incomplete]", "");
}
