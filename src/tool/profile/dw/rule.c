/* rule.c: one row of an unwind table, kept so that each address is looked up only once. */
#include <dwarf.h>
#include <stdlib.h>

#include "tool/base/message.h"
#include "tool/profile/dw/libdw.h"

enum {
    FRAME_ADDRESS = NO_REGISTER, /* as a formula's target */
    MOST_OPERATIONS = 256,
    EXPRESSION_DEPTH = 16
};

/* How to find one of the caller's registers. It takes the next length operations of its rule. */
struct formula {
    uint8_t target, length;
};

struct unwind_rule {
    unsigned return_register, formula_count;
    bool is_signal_frame, is_first_frame;
    struct formula formulas[UNWIND_REGISTERS + 1]; /* the frame's address comes first */
    Dwarf_Op operations[];
};

struct unwind_rule *unwind_rule_from(Dwarf_CFI *table, Dwarf_Addr address)
{
    Dwarf_Frame *frame;
    if (libdw.dwarf_cfi_addrframe(table, address, &frame) != 0)
        return NULL;
    struct unwind_rule rule = {0};
    rule.return_register =
        (unsigned)libdw.dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_frame);
    Dwarf_Op all[MOST_OPERATIONS], storage[3], *operations;
    size_t total = 0, length;
    bool is_usable = rule.return_register < UNWIND_REGISTERS;
    for (int target = FRAME_ADDRESS; target >= 0 && is_usable; target--) {
        int failed = target == FRAME_ADDRESS
                         ? libdw.dwarf_frame_cfa(frame, &operations, &length)
                         : libdw.dwarf_frame_register(frame, target, storage, &operations, &length);
        is_usable = !failed && length < MOST_OPERATIONS - total && (length || rule.formula_count);
        if (is_usable && length) {
            memcpy(all + total, operations, length * sizeof *all);
            total += length;
            rule.formulas[rule.formula_count++] =
                (struct formula){(uint8_t)target, (uint8_t)length};
        } else if (is_usable && operations && (unsigned)target == rule.return_register) {
            rule.is_first_frame = true; /* libdw's "undefined"; NULL would mean "unchanged" */
        }
    }
    free(frame);
    if (!is_usable)
        return NULL;
    struct unwind_rule *kept = must_alloc(1, sizeof rule + total * sizeof *all);
    *kept = rule;
    memcpy(kept->operations, all, total * sizeof *all);
    return kept;
}

struct evaluation {
    uint64_t values[EXPRESSION_DEPTH];
    int depth;
    bool is_value; /* and not the address of one */
};

static bool push(struct evaluation *state, uint64_t value)
{
    if (state->depth == EXPRESSION_DEPTH)
        return false;
    state->values[state->depth++] = value;
    return true;
}

static bool push_register(struct evaluation *state, const struct machine *machine,
                          const struct unwind_rule *rule, uint64_t number, uint64_t offset)
{
    /* On x86-64 the return address has a number that no real register has, and stands for pc. */
    bool is_pc = number == rule->return_register && number == 16;
    return number < UNWIND_REGISTERS &&
           push(state, (is_pc ? machine->pc : machine->registers[number]) + offset);
}

static bool combine(struct evaluation *state, uint8_t operation)
{
    if (state->depth < 2)
        return false;
    uint64_t right = state->values[--state->depth];
    uint64_t left = state->values[--state->depth];
    switch (operation) {
    case DW_OP_plus:
        return push(state, left + right);
    case DW_OP_minus:
        return push(state, left - right);
    case DW_OP_mul:
        return push(state, left * right);
    case DW_OP_and:
        return push(state, left & right);
    case DW_OP_shl:
        return push(state, left << (right & 63));
    case DW_OP_ge:
        return push(state, (int64_t)left >= (int64_t)right);
    default:
        return false;
    }
}

/* Knows what compilers, linkers (for the PLT) and libc (for signal frames) put into tables. */
static bool perform(struct evaluation *state, const Dwarf_Op *operation,
                    const struct machine *machine, const struct unwind_rule *rule, uint64_t frame)
{
    uint64_t *top = state->depth ? &state->values[state->depth - 1] : NULL;
    switch (operation->atom) {
    case DW_OP_call_frame_cfa:
        return push(state, frame);
    case DW_OP_lit0 ... DW_OP_lit31:
        return push(state, operation->atom - (uint64_t)DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_consts:
        return push(state, operation->number);
    case DW_OP_breg0 ... DW_OP_breg31:
        return push_register(state, machine, rule, operation->atom - (uint64_t)DW_OP_breg0,
                             operation->number);
    case DW_OP_bregx:
        return push_register(state, machine, rule, operation->number, operation->number2);
    case DW_OP_regx:
        state->is_value = true;
        return push_register(state, machine, rule, operation->number, 0);
    case DW_OP_stack_value:
        state->is_value = true;
        return true;
    case DW_OP_plus_uconst:
        return push(state, operation->number) && combine(state, DW_OP_plus);
    case DW_OP_deref:
        return top && machine_read(machine, *top, top);
    case DW_OP_drop:
        if (!top)
            return false;
        state->depth--;
        return true;
    default:
        return combine(state, operation->atom);
    }
}

/* False if the value cannot be worked out, or lies outside the copy of the stack. */
static bool evaluate(const struct unwind_rule *rule, const struct formula *formula,
                     const Dwarf_Op *operations, const struct machine *machine, uint64_t frame,
                     uint64_t *value)
{
    struct evaluation state;
    state.depth = 0;
    state.is_value = formula->target == FRAME_ADDRESS;
    for (int i = 0; i < formula->length; i++)
        if (!perform(&state, &operations[i], machine, rule, frame))
            return false;
    if (!state.depth)
        return false;
    *value = state.values[state.depth - 1];
    return state.is_value || machine_read(machine, *value, value);
}

enum step unwind_rule_apply(const struct unwind_rule *rule, struct machine *machine)
{
    if (rule->is_first_frame)
        return STEP_AT_START;
    struct machine caller = *machine;
    uint64_t frame = 0, value;
    const Dwarf_Op *operations = rule->operations;
    for (unsigned i = 0; i < rule->formula_count; i++) {
        const struct formula *formula = &rule->formulas[i];
        if (!evaluate(rule, formula, operations, machine, frame, &value)) {
            /* Others may fail: in an epilogue, restored registers seem to lie below the stack. */
            if (formula->target == FRAME_ADDRESS || formula->target == rule->return_register)
                return STEP_FAILED;
        } else if (formula->target == FRAME_ADDRESS) {
            frame = value;
            caller.registers[machine->stack_register] = value;
        } else {
            caller.registers[formula->target] = value;
        }
        operations += formula->length;
    }
    caller.pc = caller.registers[rule->return_register];
    caller.interrupted = rule->is_signal_frame;
    *machine = caller;
    return STEP_DONE;
}
