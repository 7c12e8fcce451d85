#include "tool/profile/live/hotspot.h"

#include "tool/profile/live/remote.h"

/* X(identifier, class or classes, field). Without a field, it is the class's size. */
#define FACTS(X)                                                      \
    X(HEAPS, "CodeCache", "_heaps")                                   \
    X(ARRAY_LENGTH, "GrowableArrayBase,GenericGrowableArray", "_len") \
    X(ARRAY_DATA, "GrowableArray<int>", "_data")                      \
    X(HEAP_MEMORY, "CodeHeap", "_memory")                             \
    X(HEAP_MAP, "CodeHeap", "_segmap")                                \
    X(HEAP_SHIFT, "CodeHeap", "_log2_segment_size")                   \
    X(SPACE_LOW, "VirtualSpace", "_low")                              \
    X(SPACE_HIGH, "VirtualSpace", "_high")                            \
    X(BLOCK_SIZE, "HeapBlock", "")                                    \
    X(BLOB_NAME, "CodeBlob", "_name")                                 \
    X(BLOB_FRAME_WORDS, "CodeBlob", "_frame_size")                    \
    X(BLOB_METHOD, "nmethod,CompiledMethod", "_method")               \
    X(METHOD_BODY, "Method", "_constMethod")                          \
    X(BODY_POOL, "ConstMethod", "_constants")                         \
    X(BODY_NAME_INDEX, "ConstMethod", "_name_index")                  \
    X(POOL_SIZE, "ConstantPool", "")                                  \
    X(POOL_CLASS, "ConstantPool", "_pool_holder")                     \
    X(CLASS_NAME, "Klass", "_name")                                   \
    X(SYMBOL_LENGTH, "Symbol", "_length")                             \
    X(SYMBOL_TEXT, "Symbol", "_body")

enum fact {
#define X(identifier, ...) identifier,
    FACTS(X)
#undef X
        FACT_COUNT
};

static const struct {
    const char *classes, *field;
} wanted[FACT_COUNT] = {
#define X(identifier, classes, field) {classes, field},
    FACTS(X)
#undef X
};

enum {
    NAME_SIZE = 256,
    MOST_ENTRIES = 4096,
    MOST_HEAPS = 8,
    FREE_SEGMENT = 0xff,
    /* Below the frame pointer of an interpreted method. */
    CALLER_STACK_SLOT = 8,
    METHOD_SLOT = 24,
};

/* A piece of generated code, or an interpreted method. */
struct known {
    UT_hash_handle hh; /* keyed by an address in it */
    const struct frame *frame;
    uint64_t frame_size;
    bool is_read, is_interpreter;
};

struct hotspot {
    struct process *process;
    pid_t pid;
    uint64_t facts[FACT_COUNT]; /* offsets, but for the address of HEAPS */
    uint32_t found;
    struct known *known;
};

static uint64_t exported(const struct hotspot *jvm, const char *table, const char *rest)
{
    char name[64];
    snprintf(name, sizeof name, "gHotSpotVM%s%s", table, rest);
    return remote_word(jvm->pid, process_variable_address(jvm->process, "libjvm.so", name));
}

static char *text_at(const struct hotspot *jvm, uint64_t pointer, char text[NAME_SIZE])
{
    return remote_text(jvm->pid, remote_word(jvm->pid, pointer), NAME_SIZE, text, NAME_SIZE);
}

/* table is "Struct", for fields, or "Type". */
static void read_table(struct hotspot *jvm, const char *table, const char *value_column)
{
    uint64_t entry = exported(jvm, table, "s"), stride = exported(jvm, table, "EntryArrayStride");
    uint64_t class_at = exported(jvm, table, "EntryTypeNameOffset");
    uint64_t field_at = exported(jvm, table, "EntryFieldNameOffset");
    uint64_t value_at = exported(jvm, table, value_column);
    char class[NAME_SIZE], field[NAME_SIZE] = "";
    for (int count = 0; stride && count < MOST_ENTRIES && *text_at(jvm, entry + class_at, class);
         count++, entry += stride) {
        for (enum fact fact = 0; fact < FACT_COUNT; fact++) {
            if (!list_has_match(wanted[fact].classes, class))
                continue;
            if (field_at)
                text_at(jvm, entry + field_at, field);
            if (strcmp(wanted[fact].field, field) != 0)
                continue;
            uint64_t at = fact == HEAPS ? exported(jvm, table, "EntryAddressOffset") : value_at;
            jvm->facts[fact] = remote_word(jvm->pid, entry + at);
            jvm->found |= 1U << fact;
        }
    }
}

struct hotspot *hotspot_open(struct process *process)
{
    struct hotspot jvm = {.process = process, .pid = (pid_t)process->pid};
    if (!exported(&jvm, "Struct", "s"))
        return NULL;
    read_table(&jvm, "Struct", "EntryOffsetOffset");
    read_table(&jvm, "Type", "EntrySizeOffset");
    if (jvm.found != (1U << FACT_COUNT) - 1)
        return NULL;
    return memcpy(must_alloc(1, sizeof jvm), &jvm, sizeof jvm);
}

void hotspot_forget(struct hotspot *jvm)
{
    if (jvm)
        HASH_FREE_ALL(jvm->known);
}

void hotspot_close(struct hotspot *jvm)
{
    hotspot_forget(jvm);
    free(jvm);
}

static uint64_t member(const struct hotspot *jvm, uint64_t object, enum fact fact, size_t size)
{
    return object ? remote_number(jvm->pid, object + jvm->facts[fact], size) : 0;
}

static char *symbol_text(const struct hotspot *jvm, uint64_t symbol, char text[NAME_SIZE])
{
    return remote_text(jvm->pid, symbol + jvm->facts[SYMBOL_TEXT],
                       member(jvm, symbol, SYMBOL_LENGTH, 2), text, NAME_SIZE);
}

/* "java.lang.Thread.run", or NULL. */
static const struct frame *method_frame(const struct hotspot *jvm, uint64_t method)
{
    char class[NAME_SIZE], own[NAME_SIZE];
    uint64_t body = member(jvm, method, METHOD_BODY, 8), pool = member(jvm, body, BODY_POOL, 8);
    uint64_t name = member(jvm, pool + 8 * member(jvm, body, BODY_NAME_INDEX, 2), POOL_SIZE, 8);
    if (!*symbol_text(jvm, name, own) ||
        !*symbol_text(jvm, member(jvm, member(jvm, pool, POOL_CLASS, 8), CLASS_NAME, 8), class))
        return NULL;
    char *lambda = strstr(class, "$$Lambda"); /* what follows differs from run to run */
    if (lambda)
        lambda[strlen("$$Lambda")] = '\0';
    for (char *slash = class; (slash = strchr(slash, '/'));)
        *slash = '.';
    char *whole = must_format("%s.%s", class, own);
    const struct frame *frame = tree_frame(jvm->process->modules->tree, FRAME_JIT, whole, "");
    free(whole);
    return frame;
}

/* A heap has a byte for each of its segments, which says how far back to go towards the start. */
static uint64_t blob_in_heap(const struct hotspot *jvm, uint64_t heap, uint64_t pc)
{
    uint64_t memory = heap + jvm->facts[HEAP_MEMORY], low = member(jvm, memory, SPACE_LOW, 8);
    if (pc < low || pc >= member(jvm, memory, SPACE_HIGH, 8))
        return 0;
    uint64_t map = member(jvm, heap + jvm->facts[HEAP_MAP], SPACE_LOW, 8);
    uint64_t shift = member(jvm, heap, HEAP_SHIFT, 4) % 64, segment = (pc - low) >> shift;
    for (uint64_t back; (back = remote_number(jvm->pid, map + segment, 1)); segment -= back)
        if (back == FREE_SEGMENT || back > segment)
            return 0;
    return low + (segment << shift) + jvm->facts[BLOCK_SIZE];
}

static void read_code(const struct hotspot *jvm, struct known *code, uint64_t pc)
{
    uint64_t heaps = remote_word(jvm->pid, jvm->facts[HEAPS]), blob = 0;
    uint64_t count = member(jvm, heaps, ARRAY_LENGTH, 4), list = member(jvm, heaps, ARRAY_DATA, 8);
    for (uint64_t index = 0; !blob && index < MIN_OF(count, (uint64_t)MOST_HEAPS); index++)
        blob = blob_in_heap(jvm, remote_word(jvm->pid, list + 8 * index), pc);
    char kind[NAME_SIZE];
    if (!blob || !*text_at(jvm, blob + jvm->facts[BLOB_NAME], kind))
        return;
    code->is_interpreter = strcmp(kind, "Interpreter") == 0;
    code->frame_size = 8 * member(jvm, blob, BLOB_FRAME_WORDS, 2);
    code->frame = strstr(kind, "nmethod")
                      ? method_frame(jvm, member(jvm, blob, BLOB_METHOD, 8))
                      : tree_frame(jvm->process->modules->tree, FRAME_JIT, kind, "libjvm.so");
}

/* Compiled code keeps no frame pointer, but each of its frames has one size. */
static enum step step_by_size(struct machine *machine, uint64_t size)
{
    machine->registers[machine->stack_register] += size;
    uint64_t top = machine->registers[machine->stack_register];
    bool is_read = machine_read(machine, top - 8, &machine->pc) &&
                   machine_read(machine, top - 16, &machine->registers[machine->frame_register]);
    return is_read ? STEP_DONE : STEP_FAILED;
}

enum step hotspot_step(struct hotspot *jvm, const struct site *site, struct machine *machine,
                       struct stack *stack)
{
    struct known *code = HASH_GET(jvm->known, &machine->pc, sizeof machine->pc);
    if (!code->is_read)
        read_code(jvm, code, machine->pc);
    code->is_read = true;
    const struct frame **top = &stack->frames[stack->depth - 1];
    *top = code->frame ? code->frame : *top;
    if (!code->is_interpreter)
        return code->frame_size ? step_by_size(machine, code->frame_size)
                                : unwind_step(site, machine);

    uint64_t frame = machine->registers[machine->frame_register], address, caller_stack;
    if (!machine_read(machine, frame - METHOD_SLOT, &address) ||
        !machine_read(machine, frame - CALLER_STACK_SLOT, &caller_stack))
        return STEP_FAILED;
    struct known *method = HASH_GET(jvm->known, &address, sizeof address);
    if (!method->is_read)
        method->frame = method_frame(jvm, address);
    method->is_read = true;
    *top = method->frame ? method->frame : *top;
    enum step step = unwind_step(site, machine);
    machine->registers[machine->stack_register] = caller_stack;
    return step;
}
