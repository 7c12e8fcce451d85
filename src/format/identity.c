#include "format/identity.h"

#include <sys/utsname.h>

#include "format/command.h"
#include "sys/file.h"
#include "sys/syscall.h"

const struct thread_identity unattributed_identity = {.name = UNATTRIBUTED_NAME,
                                                      .entry = UNATTRIBUTED_NAME};
const struct thread_identity remainder_identity = {
    .serial = UINT64_MAX, .name = UNATTRIBUTED_NAME, .entry = REMAINDER_ENTRY};

void identity_set_place(struct process_identity *process, const char *run)
{
    struct utsname system;
    struct text host = TEXT_OVER(process->host), id = TEXT_OVER(process->run);
    text_put(&host, sys_call(SYS_uname, &system) == 0 ? system.nodename : "");
    process->placement = launcher_placement();
    if (run || !process->placement.in_job || !launcher_run_id(&id))
        text_put(&id, run ? run : "local");
}

static void drop_cut_character(struct text *text)
{
    size_t start = text->length;
    while (start > 0 && text->length - start < 3 && (text->data[start - 1] & 0xc0) == 0x80)
        start--;
    if (text->overflowed && start > 0 && utf8_length(text->data + start - 1) == 0)
        text_cut(text, start - 1);
}

static void set_program(struct process_identity *process, const char *path)
{
    struct text program = TEXT_OVER(process->program);
    const char *name = base_name(path);
    scan_char(&name, '-'); /* a login shell is called -bash */
    text_put(&program, name);
    drop_cut_character(&program);
}

/* Not on the stack, and touched only for a long command. What lies beyond it is cut. */
LARGE_STATIC char whole_command[32 * 1024];

static void put_words(struct text *out, char *const *argv)
{
    for (char *const *word = argv; *word && !out->overflowed; word++) {
        if (word != argv)
            text_put_char(out, ' ');
        text_format(out, "%.*s", (int)out->capacity, *word);
    }
}

void identity_set_command(struct process_identity *process, char *const *argv)
{
    struct text command = TEXT_OVER(process->command);
    set_program(process, argv[0] ? argv[0] : "");
    put_words(&command, argv);
    if (!command.overflowed)
        return;
    struct text whole = TEXT_OVER(whole_command);
    put_words(&whole, argv);
    command = TEXT_OVER(process->command);
    command_put_shortened(&command, whole.data);
}

/* A title is padded to the length of what it replaced. */
static void join_words(char *joined, const char *words, size_t length)
{
    for (size_t at = 0; at < length; at++)
        joined[at] = words[at] ? words[at] : ' ';
    while (length > 0 && joined[length - 1] == ' ')
        length--;
    joined[length] = '\0';
}

void identity_read_command(struct process_identity *process, pid_t pid)
{
    char path[32];
    struct text command = TEXT_OVER(process->command);
    TEXT_PRINT(path, pid ? "/proc/%d/cmdline" : "/proc/self/cmdline", pid);
    long length = file_read(path, whole_command, sizeof whole_command);
    set_program(process, whole_command);
    join_words(whole_command, whole_command, (size_t)MAX_OF(length, 0));
    command_put_shortened(&command, whole_command);
}

void identity_set_title(struct process_identity *process, const char *arguments, size_t length)
{
    join_words(process->title, arguments, MIN_OF(length, (size_t)COMMAND_MAX));
}

/* A bijection in which every input bit reaches every output bit. */
static uint64_t mix(uint64_t value)
{
    for (int round = 0; round < 3; round++)
        value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    return value;
}

void identity_set_process(struct process_identity *process, pid_t pid, pid_t ppid, uint64_t unix_ns)
{
    uint64_t id = mix((uint64_t)pid);
    for (const char *at = process->host; *at; at++)
        id = mix(id ^ (unsigned char)*at);
    process->id = mix(id ^ unix_ns);
    process->pid = pid;
    process->ppid = ppid;
}

void identity_put_process_id(struct text *out, const struct process_identity *process)
{
    text_put_char(out, 'p');
    text_put_padded(out, process->id, 16, 16);
}
