/* image.h: what an ELF file tells about its code. Addresses are the file's own. */
#pragma once

#include "record/perf_records.h"

enum {
    UNWIND_REGISTERS = 32, /* as DWARF numbers them */
    NO_REGISTER = UNWIND_REGISTERS
};

/* A frame's registers, and the copy of the stack. */
struct machine {
    uint64_t registers[UNWIND_REGISTERS];
    uint64_t pc;
    unsigned stack_register, frame_register, word_size;
    int frame_record;      /* from the frame pointer to the caller's, and the return address */
    uint64_t address_mask; /* Arm signs return addresses in their upper bits */
    const char *stack;
    uint64_t stack_start, stack_size;
    bool interrupted;     /* pc is where the code stood, and not a return address */
    bool has_left_python; /* the last step was out of Python's interpreter */
};

static inline bool machine_read(const struct machine *machine, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - machine->stack_start;
    if (offset > machine->stack_size || machine->stack_size - offset < machine->word_size)
        return false;
    *value = 0;
    memcpy(value, machine->stack + offset, machine->word_size);
    return true;
}

enum step {
    STEP_DONE,
    STEP_AT_START, /* the thread's first frame */
    STEP_FAILED
};

struct image;
struct unwind_rule;

/* Takes over fd. NULL on failure, with *problem set if the cause is that libdw is missing. */
struct image *image_open(int fd, const char *path, const char *debug_folder, const char **problem);
void image_close(struct image *image);

/* False if it has none. */
bool image_build_id(struct image *image, struct build_id *id);

/* False if the offset in the file lies in no segment. */
bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address);

/* NULL where the file does not tell. */
const char *image_function(struct image *image, uint64_t address);
struct unwind_rule *image_unwind_rule(struct image *image, uint64_t address); /* free it */

/* The variable around an address, and how far into it that lies; or NULL. */
const char *image_variable(struct image *image, uint64_t address, uint64_t *offset);

/* Of the variable with this name, or 0. */
uint64_t image_variable_address(struct image *image, const char *name);

/* An address in its code, less that code's offset in the file. */
uint64_t image_code_shift(const struct image *image);

enum { MOST_INLINED = 128 };

/* What the debug information tells of an address. */
struct source {
    const char *file; /* or NULL */
    int line;
    const char *inlined[MOST_INLINED]; /* innermost first */
    size_t inlined_count;
    const char *function; /* the one that they are inlined in, or NULL */
    const char *problem;  /* why some of this is not known, to follow the file's name; or NULL */
};

void image_source(struct image *image, uint64_t address, struct source *source);

/* The start of the function around an address, by the unwind table; or else the address. */
uint64_t image_function_start(struct image *image, uint64_t address);

/* Sets the machine's registers to those of the caller's frame. */
enum step unwind_rule_apply(const struct unwind_rule *rule, struct machine *machine);
