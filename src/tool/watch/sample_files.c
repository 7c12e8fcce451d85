#include "tool/watch/sample_files.h"

#include <stdlib.h>
#include <unistd.h>

#include "perf/sampler.h"
#include "record/perf_file.h"
#include "record/perf_sample.h"
#include "tool/base/clock.h"
#include "tool/watch/jit_files.h"
#include "tool/watch/mapped.h"

enum { SAMPLE_TASK_WORD = 2 };

struct sampled_thread {
    UT_hash_handle hh;
    char name[THREAD_NAME_SIZE];
    bool is_in_file;
};

/* A process while it runs one program: an exec begins a new one. */
struct sampled_process {
    UT_hash_handle hh; /* keyed by pid */
    pid_t pid;
    struct sample_files *files;
    struct process_identity identity;
    bool has_own_identity; /* from its shim or the tree, and not made up here */
    bool has_shim, is_paused, is_foreign, was_gone, has_called_exec;
    struct recording_origin origin;
    struct mapped mapped;
    struct jit_files jit;
    struct sampled_thread *threads;
    struct perf_file *file; /* from its first sample on; made only when it is first written */
};

struct sample_files {
    const struct watch *watch;
    const struct roster *roster;
    struct sampled_process *processes;
    struct sampled_process *newest; /* of those with a file; it stays open for the account */
    struct arena arena;
    uint64_t lost, first_loss_ns;
};

struct sample_files *sample_files_create(const struct watch *watch, const struct roster *roster)
{
    struct sample_files *files = must_alloc(1, sizeof *files);
    *files = (struct sample_files){.watch = watch, .roster = roster};
    return files;
}

static struct sampled_process *find_process(const struct sample_files *files, pid_t pid)
{
    struct sampled_process *process;
    HASH_FIND_INT(files->processes, &pid, process);
    return process;
}

static struct sampled_thread *thread_of(struct sampled_process *process, pid_t tid)
{
    struct sampled_thread *thread = HASH_GET(process->threads, &tid, sizeof tid);
    if (!*thread->name)
        thread_name_from_proc(thread->name, process->pid, tid);
    return thread;
}

static void free_process(struct sampled_process *process)
{
    if (process->file)
        kept_fd_close(&process->file->fd);
    arena_free(&process->files->arena, process->file, sizeof *process->file);
    mapped_clear(&process->mapped);
    HASH_FREE_ALL(process->threads);
    free(process);
}

static void put_start(struct perf_file *file)
{
    static struct mapping_scan scan;
    struct sampled_process *process = file->owner;
    const struct sampler *sampler = process->files->watch->sampler;
    perf_put_stream_header(&file->writer, &sampler->attr, sampler->event->name, &process->identity,
                           process->origin);
    perf_put_name(&file->writer, process->pid, thread_of(process, process->pid)->name, 0);
    for (const struct sampled_thread *thread = process->threads; thread; thread = thread->hh.next)
        if (thread->is_in_file)
            perf_put_name(&file->writer, *(const pid_t *)thread->hh.key, thread->name, 0);
    if (!sampler->attr.exclude_kernel)
        perf_put_kernel_mapping(&file->writer, &scan);
    mapped_put(&process->mapped, process->mapped.count, &file->writer);
    perf_file_spill(file);
}

/* With the roster's identity its file lies beside its rows. But the roster may know the process in
 * an earlier or a later program. */
static void ask_roster_for_identity(struct sampled_process *process)
{
    const struct member *member = roster_find(process->files->roster, process->pid);
    if (process->has_own_identity || !member || member->custody == CUSTODY_OPEN ||
        (!member->watch->is_attached && strcmp(member->name, process->identity.program) != 0))
        return;
    process->identity = member->identity;
    process->origin.born_ns = member->watch->is_attached ? member->born_ns : 0;
    process->has_own_identity = true;
}

static void complain_once(const char *path, int error)
{
    static bool has_complained;
    if (!has_complained)
        complain_unless_quiet("cannot write %s: %s. " RECORDING_ENDS, path, error_text(error));
    has_complained = true;
}

static void make_file(struct sampled_process *process)
{
    struct sample_files *files = process->files;
    struct perf_file *file = process->file;
    ask_roster_for_identity(process);
    file->put_start = put_start;
    file->failed = !process->has_shim &&
                   !only_list_matches(files->watch->settings->only, process->identity.program);
    if (file->failed)
        return;
    process->origin.uid = process_user(process->pid);
    char *stem = writer_stem_of(files->watch->writer, &process->identity);
    snprintf(file->path, sizeof file->path, "%s", stem);
    free(stem);
    if (!perf_file_create(file, process->identity.pid, SAMPLES_ENDING))
        return;
    perf_file_put_start(file);
    if (files->newest && find_process(files, files->newest->pid) != files->newest)
        free_process(files->newest);
    files->newest = process;
}

/* The file's name waits until here for the shim to say who the process is. */
static void spill(struct perf_writer *writer)
{
    struct perf_file *file = (struct perf_file *)writer;
    if (!file->put_start)
        make_file(file->owner);
    perf_file_spill(file);
}

/* The last count of its mappings are new. */
static void look_for_jit(struct sampled_process *process, size_t count)
{
    const struct mapped *mapped = &process->mapped;
    for (size_t i = mapped->count - count; i < mapped->count && !process->jit.owner.pid; i++) {
        if (!mapping_is_anonymous(mapped->records[i]))
            continue;
        const struct member *member = roster_find(process->files->roster, process->pid);
        bool is_older = member && process->files->watch->is_attached;
        jit_files_expect(&process->jit, process->pid,
                         is_older ? member->born_ns : process->origin.started_ns);
    }
}

static void finish_jit(struct sampled_process *process)
{
    if (process->file && !process->file->failed)
        jit_files_keep(&process->jit, process->file->path, process->origin.started_ns);
    if (process->has_called_exec) /* the files are the next program's now */
        return;
    jit_files_tidy(&process->jit, process->pid);
    jit_files_close(&process->jit);
}

static void end_process(struct sampled_process *process)
{
    if (process->file)
        spill(&process->file->writer);
    finish_jit(process);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is there
    HASH_DEL(process->files->processes, process);
    if (process != process->files->newest)
        free_process(process);
}

/* Replaces any process with this pid. model is its parent, itself before an exec, or NULL. */
static struct sampled_process *begin_process(struct sample_files *files, pid_t pid,
                                             const struct sampled_process *model, uint64_t time)
{
    const struct watch *watch = files->watch;
    struct sampled_process *process = must_alloc(1, sizeof *process);
    uint64_t started_ns = clock_now_ns() - growth(time, clock_kernel_ns());
    *process = (struct sampled_process){
        .pid = pid,
        .files = files,
        .identity = model ? model->identity : *watch->writer->process,
        .is_paused = watch->settings->paused,
        .is_foreign = model ? model->is_foreign
                            : !watch->follows_children && !roster_find(files->roster, pid),
        .origin.started_ns = MAX_OF(started_ns, watch->files->not_before_ns)};
    identity_set_process(&process->identity, pid, 0, started_ns);
    struct sampled_process *former = find_process(files, pid);
    if (former && former == model) {
        former->has_called_exec = true;
        process->jit = former->jit;
    }
    if (former)
        end_process(former);
    HASH_ADD_INT(files->processes, pid, process);
    return process;
}

static void copy_name(char *to, const char *name)
{
    *stpncpy(to, name, THREAD_NAME_SIZE - 1) = '\0';
}

static void name_program(struct sampled_process *process, const char *name)
{
    copy_name(process->identity.program, name);
    copy_name(thread_of(process, process->pid)->name, name);
}

/* One that is older than the events, or whose fork was lost, is read from /proc. */
static struct sampled_process *process_of(struct sample_files *files, pid_t pid, uint64_t time)
{
    struct sampled_process *process = find_process(files, pid);
    if (process)
        return process;
    char name[THREAD_NAME_SIZE] = "(unknown)";
    thread_name_from_proc(name, pid, pid);
    process = begin_process(files, pid, NULL, time);
    name_program(process, name);
    look_for_jit(process, mapped_catch_up(&process->mapped, pid, 0));
    return process;
}

static struct perf_writer *writer_of(struct sampled_process *process)
{
    if (process->file)
        return &process->file->writer;
    struct perf_file *file = process->file = arena_alloc(&process->files->arena, sizeof *file);
    if (!file)
        return NULL;
    file->arena = &process->files->arena;
    file->complain = complain_once;
    file->owner = process;
    perf_file_start(file, process->pid);
    file->writer.spill = spill;
    ask_roster_for_identity(process);
    mapped_put(&process->mapped, process->mapped.count, &file->writer);
    return &file->writer;
}

static void take_sample(struct sample_files *files, const struct ring *ring,
                        struct perf_event_header header, uint64_t time)
{
    uint64_t task = ring_word(ring, SAMPLE_TASK_WORD);
    pid_t pid = (pid_t)(uint32_t)task, tid = (pid_t)(task >> 32);
    if (pid <= 0 || tid <= 0) /* it is in the last steps of its end */
        return;
    struct sampled_process *process = process_of(files, pid, time);
    struct perf_writer *writer =
        process->is_paused || process->is_foreign ? NULL : writer_of(process);
    if (!writer)
        return;
    struct sampled_thread *thread = thread_of(process, tid);
    if (!thread->is_in_file) {
        if (tid != pid)
            perf_put_task(writer, PERF_RECORD_FORK, tid, time - 1);
        perf_put_name(writer, tid, thread->name, time - 1);
    }
    thread->is_in_file = true;
    perf_put_sample(writer, ring, header, &files->watch->sampler->attr);
}

static void take_fork(struct sample_files *files, const struct task_record *record)
{
    struct sampled_process *parent = process_of(files, (pid_t)record->parent_pid, record->time);
    struct sampled_process *process = parent;
    const char *name = thread_of(parent, (pid_t)record->parent_tid)->name;
    if (record->pid != record->parent_pid && record->pid == record->tid) {
        process = begin_process(files, (pid_t)record->pid, parent, record->time);
        process->mapped = mapped_copy(&parent->mapped);
        look_for_jit(process, process->mapped.count);
        process->is_paused = parent->is_paused;
        process->is_foreign |= !files->watch->follows_children ||
                               (name_is_of_pcrun(name) && !files->watch->is_attached);
    }
    struct sampled_thread *thread = HASH_GET(process->threads, &record->tid, sizeof record->tid);
    copy_name(thread->name, name);
    thread->is_in_file = false;
}

/* The kernel may take samples after this record, in the thread's last moments. Its entry then comes
 * back without a name, so the main thread's stays. */
static void take_exit(const struct sample_files *files, const struct task_record *record)
{
    struct sampled_process *process = find_process(files, (pid_t)record->pid);
    struct sampled_thread *thread = NULL;
    if (process && record->tid != record->pid)
        HASH_FIND_INT(process->threads, &record->tid, thread);
    if (thread) {
        HASH_DEL(process->threads, thread);
        free(thread);
    }
}

static void take_name(struct sample_files *files, const struct name_record *record, uint64_t time)
{
    pid_t pid = (pid_t)record->pid, tid = (pid_t)record->tid;
    const char *name = (const char *)(record + 1);
    if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
        name_program(begin_process(files, pid, find_process(files, pid), time), name);
        return;
    }
    struct sampled_process *process = process_of(files, pid, time);
    struct sampled_thread *thread = thread_of(process, tid);
    copy_name(thread->name, name);
    if (process->file && (thread->is_in_file || tid == pid))
        perf_put_name(&process->file->writer, tid, name, time);
}

static void take_mapping(struct sample_files *files, const struct mapping_record *record,
                         uint64_t time)
{
    if (!mapping_is_needed(record))
        return;
    struct sampled_process *process = process_of(files, (pid_t)record->pid, time);
    mapped_add(&process->mapped, record);
    look_for_jit(process, 1);
    if (process->file)
        mapped_put(&process->mapped, 1, &process->file->writer);
}

void sample_files_take(struct sample_files *files, const struct ring *ring,
                       struct perf_event_header header, uint64_t time)
{
    static uint64_t copy[RECORD_SIZE_MAX / sizeof(uint64_t) + 1];
    const void *record = copy;
    if (header.type != PERF_RECORD_SAMPLE)
        ring_copy(ring, 0, copy, header.size);
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        return take_sample(files, ring, header, time);
    case PERF_RECORD_FORK:
        return take_fork(files, record);
    case PERF_RECORD_EXIT:
        return take_exit(files, record);
    case PERF_RECORD_COMM:
        return take_name(files, record, time);
    case PERF_RECORD_MMAP2:
        return take_mapping(files, record, time);
    case PERF_RECORD_LOST:
        files->lost += ((const struct lost_record *)record)->count;
        if (!files->first_loss_ns)
            files->first_loss_ns = time;
        return;
    default: { /* of throttling, and of samples that the hardware lost */
        const struct sideband_trailer *trailer = (const void *)((char *)copy + header.size);
        const struct sampled_process *process = find_process(files, (pid_t)trailer[-1].pid);
        if (process && process->file)
            perf_put_from_ring(&process->file->writer, ring, header.size);
    }
    }
}

void sample_files_note(struct sample_files *files, pid_t pid, const struct notice *notice)
{
    struct sampled_process *process = process_of(files, pid, notice->kernel_ns);
    process->identity = notice->process;
    process->has_own_identity = process->has_shim = true;
    process->is_foreign = false;
    process->is_paused = notice->is_paused;
}

static void write_process(struct sampled_process *process, uint64_t first_loss_ns)
{
    size_t added =
        first_loss_ns ? mapped_catch_up(&process->mapped, process->pid, first_loss_ns) : 0;
    look_for_jit(process, added);
    if (!process->file)
        return;
    struct perf_writer *writer = &process->file->writer;
    mapped_put(&process->mapped, added, writer);
    if (writer->length) {
        perf_put_round(writer);
        spill(writer);
    }
}

static void write_losses(struct sample_files *files, uint64_t time)
{
    if (!files->newest || !files->lost)
        return;
    perf_put_lost(&files->newest->file->writer, files->newest->pid, files->lost, time);
    perf_file_spill(files->newest->file);
    files->lost = 0;
}

void sample_files_write(struct sample_files *files, uint64_t time)
{
    struct sampled_process *process, *next;
    HASH_ITER(hh, files->processes, process, next) {
        write_process(process, files->first_loss_ns);
        if (process->was_gone)
            end_process(process);
        else
            process->was_gone = getpgid(process->pid) < 0;
    }
    files->first_loss_ns = 0;
    write_losses(files, time);
}

/* A run without a sample still needs a file to say so. */
static void make_file_for_account(struct sample_files *files, uint64_t time)
{
    const struct process_identity *program = files->watch->writer->process;
    struct sampled_process *process = process_of(files, program->pid, time);
    if (!process->has_own_identity)
        process->identity = *program;
    process->has_own_identity = true;
    if (writer_of(process))
        spill(&process->file->writer);
}

void sample_files_account(struct sample_files *files, uint64_t lost, const struct count *gain,
                          uint64_t time)
{
    files->lost += lost;
    sample_files_write(files, time);
    /* The table is next, while the watcher may go on in the background. */
    for (struct sampled_process *process = files->processes; process; process = process->hh.next)
        if (process->was_gone)
            finish_jit(process);
    if (!files->newest)
        make_file_for_account(files, time);
    if (files->newest && gain->enabled_ns) {
        perf_put_gain(&files->newest->file->writer, files->newest->pid, gain, time);
        perf_file_spill(files->newest->file);
    }
    write_losses(files, time);
}

void sample_files_destroy(struct sample_files *files)
{
    while (files->processes)
        end_process(files->processes); // NOLINT(clang-analyzer-unix.Malloc): uthash moves the head
    if (files->newest)
        free_process(files->newest);
    free(files);
}
