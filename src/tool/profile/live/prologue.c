#include "tool/profile/live/prologue.h"

#include "tool/profile/live/remote.h"

enum {
    LONGEST_PROLOGUE = 96,
    MOST_CODE = 4096,
    LONGEST_CALL = 7,
    NEAR_WORDS = 12, /* saved registers, and arguments that were pushed for a call */
    FAR_WORDS = 8192,
    PROBED_SIZE = 4096, /* stack clash protection takes a large frame in steps of this */
};

static int64_t signed_at(const uint8_t *bytes, size_t size)
{
    int32_t wide;
    memcpy(&wide, bytes, sizeof wide);
    return size == 1 ? (int8_t)*bytes : wide;
}

/* N if the code starts with "sub $N, %rsp", or else 0. The caller leaves room to read past its end.
 */
static int64_t stack_taken_at(const uint8_t *at)
{
    if (memcmp(at, "\x48\x83\xec", 3) == 0)
        return signed_at(at + 3, 1);
    if (memcmp(at, "\x48\x81\xec", 3) == 0)
        return signed_at(at + 3, 4);
    return memcmp(at, "\x48\x83\xc4\x80", 4) == 0 ? 128 : 0; /* add $-128 is shorter */
}

static uint64_t size_of_locals(const uint8_t *at, const uint8_t *end)
{
    uint64_t sum = 0;
    for (; at + 4 <= end; at++) {
        int64_t size = stack_taken_at(at);
        sum += (uint64_t)MAX_OF(size, 0);
        if (size > 0 && size != PROBED_SIZE)
            break;
    }
    return sum;
}

/* Whether it moves the stack pointer by more than constants: for alloca, alignment or probes. */
static bool has_variable_frame(const uint8_t *code, size_t length)
{
    for (const uint8_t *at = code; at + 3 <= code + length; at++) {
        bool is_wide = (at[0] & 0xfb) == 0x48, has_rsp = (at[2] & 0xc7) == 0xc4;
        bool takes_register = at[1] == 0x29 || at[1] == 0x39 || (at[1] == 0x89 && at[2] != 0xec);
        bool aligns = (at[1] == 0x81 || at[1] == 0x83) && at[2] == 0xe4;
        bool clears_low_byte = at[0] == 0x40 && ((at[1] == 0xb4 && at[2] == 0) || at[2] == 0xe4);
        if ((is_wide && has_rsp && (takes_register || aligns)) || clears_low_byte)
            return true;
    }
    return false;
}

/* Such a call is encoded as ff /2, and its ModRM byte gives its length. */
static bool is_indirect_call(const uint8_t *at, size_t length)
{
    static const uint8_t displacements[] = {0, 1, 4, 0};
    unsigned mode = at[1] >> 6, base = at[1] & 7;
    size_t own = 2U + displacements[mode];
    if (mode != 3 && base == 4) /* a SIB byte */
        own += 1;
    if (mode == 0 && base == 5) /* an offset from %rip */
        own += 4;
    return at[0] == 0xff && (at[1] >> 3 & 7) == 2 && own == length;
}

/* With a callee of 0, any call will do. */
static bool follows_call(struct process *process, uint64_t address, uint64_t callee)
{
    uint8_t code[LONGEST_CALL], *end = code + sizeof code;
    if (!process_has_code_at(process, address) ||
        remote_read((pid_t)process->pid, address - sizeof code, code, sizeof code) != sizeof code)
        return false;
    if (end[-5] == 0xe8 && (!callee || address + (uint64_t)signed_at(end - 4, 4) == callee))
        return true;
    for (size_t length = 2; !callee && length <= LONGEST_CALL; length++)
        if (is_indirect_call(end - length, length))
            return true;
    return false;
}

/* Above the locals lie the saved registers, the caller's frame pointer and the return address. The
 * way up through a variable frame passes stale return addresses, so there only a call of this very
 * function counts. */
bool prologue_find_frame(struct process *process, const struct site *site, struct machine *machine)
{
    uint8_t code[MOST_CODE + 8] = {0};
    uint64_t function = machine->pc - 1 - site->into_function, value;
    size_t length = remote_read((pid_t)process->pid, function, code,
                                MIN_OF(site->into_function, (uint64_t)MOST_CODE));
    const uint8_t *prologue = memmem(code, length, "\x48\x89\xe5", 3); /* mov %rsp, %rbp */
    if (!prologue)
        return false;
    bool is_variable = has_variable_frame(code, length);
    uint64_t frame = machine->registers[machine->stack_register] +
                     size_of_locals(prologue, MIN_OF(prologue + LONGEST_PROLOGUE, code + length));
    for (int left = is_variable ? FAR_WORDS : NEAR_WORDS;
         left > 0 && machine_read(machine, frame + 8, &value); left--, frame += 8) {
        if (follows_call(process, value, is_variable ? function : 0)) {
            machine->registers[machine->frame_register] = frame;
            return true;
        }
    }
    return false;
}
