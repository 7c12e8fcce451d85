#include "tool/profile/live/python.h"

#include "tool/profile/live/remote.h"

/* Offsets in CPython's private structures. What they lead to is checked, by the thread's id and by
 * the type of the code, so a build that has others gives no names and never wrong ones. */
struct layout_of_version {
    uint16_t version;
    uint16_t interpreters, threads; /* from 3.13 on: where the runtime keeps these offsets */
    uint16_t thread_id, thread_frame;
    int16_t frame_in_c_frame; /* or -1, where the thread points to its frame itself */
    uint16_t frame_code, frame_caller;
    uint16_t ascii_text, other_text;
};

static const struct layout_of_version layouts[] = {
    {0x30b, 40, 16, 160, 56, 8, 32, 48, 48, 72},
    {0x30c, 40, 72, 144, 56, 0, 0, 8, 40, 56},
    {0x30d, 40, 72, 160, 72, -1, 0, 8, 40, 56},
    {0x30e, 40, 72, 160, 72, -1, 0, 8, 40, 56},
};

enum {
    FIRST_SELF_DESCRIBING = 0x30d,
    THREAD_NEXT = 8,
    OBJECT_TYPE = 8,
    CODE_FILE = 112,
    CODE_NAME = 128,
    STRING_LENGTH = 16,
    STRING_STATE = 32,
    MOST_THREADS = 100000,
    MOST_FRAMES = 256,
    TEXT_SIZE = 256,
};

struct known {
    UT_hash_handle hh; /* keyed by the address of code, or by a tid */
    const struct frame *frame;
    uint64_t state;
    bool is_read;
};

struct python {
    struct process *process;
    pid_t pid;
    struct layout_of_version at;
    uint64_t runtime, code_type;
    struct known *code, *threads;
};

struct python *python_open(struct process *process)
{
    pid_t pid = (pid_t)process->pid;
    uint64_t version =
        remote_word(pid, process_variable_address(process, PYTHON_FILES, "Py_Version")) >> 16;
    size_t index = 0;
    while (index < COUNT_OF(layouts) && layouts[index].version != version)
        index++;
    if (index == COUNT_OF(layouts))
        return NULL;
    struct python *python = must_alloc(1, sizeof *python);
    *python = (struct python){
        .process = process,
        .pid = pid,
        .at = layouts[index],
        .runtime = process_variable_address(process, PYTHON_FILES, "_PyRuntime"),
        .code_type = process_variable_address(process, PYTHON_FILES, "PyCode_Type")};
    if (version >= FIRST_SELF_DESCRIBING) {
        python->at.interpreters =
            (uint16_t)remote_word(pid, python->runtime + python->at.interpreters);
        python->at.threads = (uint16_t)remote_word(pid, python->runtime + python->at.threads);
    }
    return python;
}

void python_forget(struct python *python)
{
    if (!python)
        return;
    HASH_FREE_ALL(python->code);
    HASH_FREE_ALL(python->threads);
}

void python_close(struct python *python)
{
    python_forget(python);
    free(python);
}

static bool is_state_of(const struct python *python, uint64_t state, uint64_t tid)
{
    return state && remote_word(python->pid, state + python->at.thread_id) == tid;
}

/* One walk notes all threads. The state of a thread that has yet to start bears its creator's id.
 * It comes first in the list, so the creator's own state replaces it. */
static uint64_t state_of(struct python *python, uint64_t tid)
{
    struct known *thread = HASH_GET(python->threads, &tid, sizeof tid);
    if (is_state_of(python, thread->state, tid))
        return thread->state;
    uint64_t interpreter = remote_word(python->pid, python->runtime + python->at.interpreters);
    uint64_t state = remote_word(python->pid, interpreter + python->at.threads);
    for (int count = 0; state && count < MOST_THREADS; count++) {
        uint64_t id = remote_word(python->pid, state + python->at.thread_id);
        HASH_GET(python->threads, &id, sizeof id)->state = state;
        state = remote_word(python->pid, state + THREAD_NEXT);
    }
    return is_state_of(python, thread->state, tid) ? thread->state : 0;
}

/* Its characters take 1, 2 or 4 bytes each. Those beyond ASCII become question marks. */
static char *string_at(const struct python *python, uint64_t pointer, char text[TEXT_SIZE])
{
    enum { IS_ASCII = 1 << 6 };
    uint8_t bytes[4 * TEXT_SIZE];
    uint64_t string = remote_word(python->pid, pointer);
    uint64_t state = remote_number(python->pid, string + STRING_STATE, 1), width = state >> 2 & 7;
    uint64_t length = remote_word(python->pid, string + STRING_LENGTH);
    size_t size = remote_read(
        python->pid, string + (state & IS_ASCII ? python->at.ascii_text : python->at.other_text),
        bytes, MIN_OF(length, (uint64_t)TEXT_SIZE - 1) * MIN_OF(width, 4));
    size_t count = 0;
    for (; width && (count + 1) * width <= size; count++) {
        uint32_t character = 0;
        memcpy(&character, bytes + count * width, MIN_OF(width, sizeof character));
        text[count] = (char)(character < 0x80 ? character : '?');
    }
    text[count] = '\0';
    return text;
}

/* NULL for the frames that only mark a call from C. */
static const struct frame *code_frame(const struct python *python, uint64_t code)
{
    char name[TEXT_SIZE], file[TEXT_SIZE];
    if (remote_word(python->pid, code + OBJECT_TYPE) != python->code_type ||
        !*string_at(python, code + CODE_NAME, name) || after_prefix(name, "<interpreter"))
        return NULL;
    string_at(python, code + CODE_FILE, file);
    bool is_library =
        after_prefix(file, "<frozen") || (strstr(file, "/python3.") && !strstr(file, "-packages/"));
    char *module = is_library ? must_format(PYTHON_LIBRARY) : must_format("./%s", base_name(file));
    const struct frame *frame = tree_frame(python->process->modules->tree, FRAME_JIT, name, module);
    free(module);
    return frame;
}

/* Returns how many. */
static size_t read_frames(struct python *python, pid_t tid, const struct frame **frames)
{
    uint64_t state = state_of(python, (uint64_t)tid), words[8];
    uint64_t frame = state ? remote_word(python->pid, state + python->at.thread_frame) : 0;
    if (frame && python->at.frame_in_c_frame >= 0)
        frame = remote_word(python->pid, frame + (uint64_t)python->at.frame_in_c_frame);
    size_t count = 0;
    for (int steps = 0; steps < MOST_FRAMES &&
                        remote_read(python->pid, frame, words, sizeof words) == sizeof words;
         steps++) {
        uint64_t address = words[python->at.frame_code / 8] & ~UINT64_C(3); /* 3.14 tags it */
        struct known *code = HASH_GET(python->code, &address, sizeof address);
        if (!code->is_read)
            code->frame = code_frame(python, address);
        code->is_read = true;
        if (code->frame)
            frames[count++] = code->frame;
        frame = words[python->at.frame_caller / 8];
    }
    return count;
}

static bool is_in_interpreter(const struct frame *frame)
{
    return list_has_match(PYTHON_FILES, frame->module);
}

void python_add_frames(struct python *python, pid_t tid, struct stack *stack)
{
    size_t first = 0, end = stack->depth;
    while (first < end && !is_in_interpreter(stack->frames[first]))
        first++;
    while (end > first && !is_in_interpreter(stack->frames[end - 1]))
        end--;
    const struct frame *frames[MOST_FRAMES];
    size_t count = first < end ? read_frames(python, tid, frames) : 0, outer = stack->depth - end;
    if (!count || first + count + outer > DEEPEST_STACK)
        return;
    memmove(stack->frames + first + count, stack->frames + end, outer * sizeof *frames);
    memcpy(stack->frames + first, frames, count * sizeof *frames);
    stack->depth = first + count + outer;
}
