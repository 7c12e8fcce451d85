#include "sys/usage.h"

#include <string.h>
#include <sys/resource.h>

#include "sys/file.h"
#include "sys/syscall.h"
#include "sys/text.h"

/* The kernel's three CPU clocks of a thread: sampled at ticks (all, user), and exact. */
enum thread_clock { SAMPLED_TOTAL, SAMPLED_USER, EXACT_TOTAL };

static uint64_t thread_clock_ns(pid_t tid, enum thread_clock which)
{
    enum { PER_THREAD = 4 };
    return sys_clock_ns((clockid_t)(~(unsigned)tid << 3 | PER_THREAD | which));
}

uint64_t sibling_cpu_ns(pid_t tid)
{
    return thread_clock_ns(tid, EXACT_TOTAL);
}

/* Divides the exact time in the sampled proportion, as the kernel does for getrusage. */
static void split_cpu_time(struct usage *usage, uint64_t user, uint64_t total)
{
    usage->user_ns = user < total ? scale_by(usage->cpu_ns, user, total) : usage->cpu_ns;
    usage->known |= USAGE_SPLIT;
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

void usage_from_rusage(struct usage *usage, const struct rusage *rusage)
{
    *usage = (struct usage){
        .known = USAGE_CPU | USAGE_SPLIT | USAGE_SWITCHES | USAGE_FAULTS,
        .cpu_ns = timeval_ns(rusage->ru_utime) + timeval_ns(rusage->ru_stime),
        .user_ns = timeval_ns(rusage->ru_utime),
        .voluntary_switches = (uint64_t)rusage->ru_nvcsw,
        .involuntary_switches = (uint64_t)rusage->ru_nivcsw,
        .minor_faults = (uint64_t)rusage->ru_minflt,
        .major_faults = (uint64_t)rusage->ru_majflt,
    };
}

/* The clock comes first: reading it refreshes getrusage, which otherwise lags by up to a tick. */
static void read_own(struct usage *usage, clockid_t clock, int who, unsigned wanted)
{
    uint64_t cpu_ns = sys_clock_ns(clock);
    struct rusage rusage;
    struct timespec probe;
    /* It can truly be 0: in a guest, stolen time is taken off a short thread's few microseconds. */
    bool readable = cpu_ns || sys_call(SYS_clock_gettime, clock, &probe) == 0;
    *usage = (struct usage){.known = readable ? USAGE_CPU : 0, .cpu_ns = cpu_ns};
    if (wanted == USAGE_CPU || !readable || sys_call(SYS_getrusage, who, &rusage) < 0)
        return;
    usage_from_rusage(usage, &rusage);
    uint64_t rounded_total = usage->cpu_ns;
    usage->cpu_ns = cpu_ns;
    split_cpu_time(usage, usage->user_ns, rounded_total);
}

static const char *task_path(char path[64], pid_t pid, pid_t tid, const char *file)
{
    if (pid)
        return text_print(path, 64, "/proc/%d/task/%d/%s", pid, tid, file);
    if (tid)
        return text_print(path, 64, "/proc/self/task/%d/%s", tid, file);
    return text_print(path, 64, "/proc/self/%s", file); /* two look-ups fewer */
}

struct task {
    pid_t pid, tid;
    const struct usage_files *files; /* or NULL */
};

static int open_file(const struct task *task, enum usage_file file)
{
    static const char names[][10] = {"status", "stat", "schedstat", "io"};
    char path[64];
    if (task->files && kept_fd_intact(&task->files->fds[file]))
        return task->files->fds[file].number;
    return sys_open(task_path(path, task->pid, task->tid, names[file]), O_RDONLY, 0);
}

static void close_file(const struct task *task, enum usage_file file, int fd)
{
    const struct kept_fd *kept = task->files ? &task->files->fds[file] : NULL;
    if (!kept || !kept->identity || kept->number != fd)
        sys_close(fd);
}

/* Returns the length, or 0. */
static long read_line(const struct task *task, enum usage_file file, char *line, size_t size)
{
    int fd = open_file(task, file);
    if (fd < 0)
        return 0;
    long length = sys_call(SYS_pread64, fd, line, size - 1, 0);
    close_file(task, file, fd);
    length = MAX_OF(length, 0);
    line[length] = '\0';
    return length;
}

/* The number at a position in a line of space-separated fields. */
static bool field_at(const char *line, int position, uint64_t *value)
{
    for (; *line && position > 0; line++)
        if (*line == ' ')
            position--;
    return scan_unsigned(&line, 10, value);
}

struct status_field {
    const char *label;
    unsigned base;
    uint64_t *value;
};

static bool find_field(const char *text, const struct status_field *field)
{
    const char *number = after_label(text, field->label);
    while (number && *number == ' ')
        number++;
    return number && scan_unsigned(&number, field->base, field->value) && *number; /* not cut */
}

/* Two fields that stand close together. status can be many kilobytes long and the stack small, so
 * it is read in overlapping pieces. */
static bool read_status(const struct task *task, struct status_field one, struct status_field other)
{
    enum { OVERLAP = 128 };
    char window[640];
    int fd = open_file(task, USAGE_FILE_STATUS);
    if (fd < 0)
        return false;
    bool found = false;
    size_t kept = 0;
    for (long at = 0; !found;) {
        long got = sys_call(SYS_pread64, fd, window + kept, sizeof window - 1 - kept, at);
        if (got <= 0)
            break;
        at += got;
        size_t length = kept + (size_t)got;
        window[length] = '\0';
        found = find_field(window, &one) && find_field(window, &other);
        kept = MIN_OF(length, (size_t)OVERLAP);
        memmove(window, window + length - kept, kept);
    }
    close_file(task, USAGE_FILE_STATUS, fd);
    return found;
}

static void add_switches(struct usage *usage, const struct task *task)
{
    struct status_field voluntary = {"\nvoluntary_ctxt_switches:\t", 10,
                                     &usage->voluntary_switches};
    struct status_field forced = {"\nnonvoluntary_ctxt_switches:\t", 10,
                                  &usage->involuntary_switches};
    if (read_status(task, voluntary, forced))
        usage->known |= USAGE_SWITCHES;
}

/* Returns what follows the name, which may hold anything; or NULL. */
static const char *read_stat(const struct task *task, char *line, size_t size)
{
    long length = read_line(task, USAGE_FILE_STAT, line, size);
    while (length > 0 && line[length - 1] != ')')
        length--;
    return length > 0 ? line + length : NULL;
}

static void add_stat(struct usage *usage, const struct task *task)
{
    enum { MINOR_FAULTS = 8, MAJOR_FAULTS = 10, USER_TICKS = 12, SYSTEM_TICKS = 13 };
    char line[384];
    const char *fields = read_stat(task, line, sizeof line);
    if (!fields)
        return;
    uint64_t user_ticks, system_ticks;
    if (field_at(fields, MINOR_FAULTS, &usage->minor_faults) &&
        field_at(fields, MAJOR_FAULTS, &usage->major_faults))
        usage->known |= USAGE_FAULTS;
    if ((usage->known & (USAGE_CPU | USAGE_SPLIT)) == USAGE_CPU &&
        field_at(fields, USER_TICKS, &user_ticks) && field_at(fields, SYSTEM_TICKS, &system_ticks))
        split_cpu_time(usage, user_ticks, user_ticks + system_ticks);
}

static bool read_schedstat(struct schedstat *figures, const struct task *task)
{
    char line[72];
    return read_line(task, USAGE_FILE_SCHEDSTAT, line, sizeof line) &&
           field_at(line, 0, &figures->cpu_ns) && field_at(line, 1, &figures->runqueue_ns) &&
           field_at(line, 2, &figures->turns);
}

bool schedstat_from_proc(struct schedstat *figures, pid_t pid, pid_t tid,
                         const struct usage_files *files)
{
    return read_schedstat(figures, &(struct task){pid, tid, files});
}

static void add_schedstat(struct usage *usage, const struct task *task)
{
    struct schedstat figures;
    if (!read_schedstat(&figures, task) || figures.turns == 0)
        return;
    if (!(usage->known & USAGE_CPU))
        usage->cpu_ns = figures.cpu_ns;
    usage->runqueue_ns = figures.runqueue_ns;
    usage->known |= USAGE_CPU | USAGE_RUNQUEUE;
}

/* Returns the length of what it read. */
static long add_io(struct usage *usage, const struct task *task)
{
    char text[256];
    long length = read_line(task, USAGE_FILE_IO, text, sizeof text);
    if (length && number_after(text, "rchar:", &usage->read_bytes) &&
        number_after(text, "wchar:", &usage->write_bytes) &&
        number_after(text, "\nread_bytes:", &usage->disk_read_bytes) &&
        number_after(text, "\nwrite_bytes:", &usage->disk_write_bytes))
        usage->known |= USAGE_IO;
    return length;
}

/* Reading the io file counts as I/O too, and regions read it at each call. So that is taken off. */
static void add_own_io(struct usage *usage, pid_t tid)
{
    static THREAD_LOCAL pid_t reader; /* after a fork, the kernel starts from 0 */
    static THREAD_LOCAL uint64_t own_bytes;
    if (reader != tid)
        own_bytes = 0;
    reader = tid;
    long length = add_io(usage, &(struct task){.tid = tid});
    usage->read_bytes = growth(own_bytes, usage->read_bytes);
    own_bytes += (uint64_t)length;
}

static void add_from_proc(struct usage *usage, const struct task *task, unsigned wanted)
{
    if (wanted & ~usage->known & USAGE_IO)
        add_io(usage, task);
    if (wanted & ~usage->known & (USAGE_CPU | USAGE_RUNQUEUE))
        add_schedstat(usage, task);
    if (wanted & ~usage->known & (USAGE_SPLIT | USAGE_FAULTS))
        add_stat(usage, task);
    if (wanted & ~usage->known & USAGE_SWITCHES)
        add_switches(usage, task);
}

void usage_of_self(struct usage *usage, unsigned wanted)
{
    read_own(usage, CLOCK_THREAD_CPUTIME_ID, RUSAGE_THREAD, wanted);
    if (wanted & USAGE_IO)
        add_own_io(usage, sys_gettid());
    if (wanted & USAGE_RUNQUEUE)
        add_schedstat(usage, &(struct task){.tid = sys_gettid()});
}

void usage_files_open(struct usage_files *files, pid_t pid, pid_t tid, unsigned wanted)
{
    static const uint8_t parts[] = {USAGE_SWITCHES, USAGE_FAULTS, USAGE_RUNQUEUE, USAGE_IO};
    for (enum usage_file file = 0; file < USAGE_FILE_COUNT; file++) {
        if (wanted & parts[file])
            kept_fd_adopt(&files->fds[file], open_file(&(struct task){pid, tid, NULL}, file),
                          KEPT_THREAD_FILE);
    }
}

void usage_files_close(struct usage_files *files)
{
    for (enum usage_file file = 0; file < USAGE_FILE_COUNT; file++)
        kept_fd_close(&files->fds[file]);
}

void usage_of_sibling(struct usage *usage, pid_t tid, unsigned wanted)
{
    usage_through_files(usage, tid, NULL, wanted);
}

void usage_through_files(struct usage *usage, pid_t tid, const struct usage_files *files,
                         unsigned wanted)
{
    struct timespec probe;
    *usage = (struct usage){.cpu_ns = sibling_cpu_ns(tid)};
    /* 0 is either a thread that has yet to run, or one that is gone. */
    if (!usage->cpu_ns && sys_call(SYS_sched_rr_get_interval, tid, &probe) < 0)
        return;
    usage->known = USAGE_CPU;
    if (wanted & USAGE_SPLIT) {
        uint64_t user = thread_clock_ns(tid, SAMPLED_USER);
        split_cpu_time(usage, user, thread_clock_ns(tid, SAMPLED_TOTAL));
    }
    add_from_proc(usage, &(struct task){.tid = tid, .files = files}, wanted);
}

void usage_add_from_proc(struct usage *usage, pid_t pid, pid_t tid, const struct usage_files *files,
                         unsigned wanted)
{
    add_from_proc(usage, &(struct task){pid, tid, files}, wanted);
}

void usage_of_process(struct usage *usage)
{
    read_own(usage, CLOCK_PROCESS_CPUTIME_ID, RUSAGE_SELF, USAGE_CPU | USAGE_SPLIT);
}

struct usage usage_since(const struct usage *earlier, const struct usage *later)
{
    struct usage since = *later;
#define X(total) since.total = growth(earlier->total, later->total);
    USAGE_TOTALS(X)
#undef X
    since.user_ns = MIN_OF(since.user_ns, since.cpu_ns);
    return since;
}

void usage_add(struct usage *sum, const struct usage *more)
{
    sum->known |= more->known;
#define X(total) sum->total += more->total;
    USAGE_TOTALS(X)
#undef X
}

bool thread_name_from_proc(char name[THREAD_NAME_SIZE], pid_t pid, pid_t tid)
{
    char path[64], line[THREAD_NAME_SIZE + 1] = {0};
    if (file_read(task_path(path, pid, tid, "comm"), line, sizeof line) < 0)
        return false;
    memcpy(name, line, THREAD_NAME_SIZE - 1);
    name[THREAD_NAME_SIZE - 1] = '\0';
    return true;
}

struct memory memory_from_proc(pid_t pid, pid_t tid, const struct usage_files *files)
{
    uint64_t now_kib, peak_kib;
    if (!read_status(&(struct task){pid, tid, files},
                     (struct status_field){"\nVmRSS:\t", 10, &now_kib},
                     (struct status_field){"\nVmHWM:\t", 10, &peak_kib}))
        return (struct memory){0};
    return (struct memory){now_kib * 1024, peak_kib * 1024};
}

uint64_t memory_peak_with_forebears(void)
{
    struct rusage rusage;
    if (sys_call(SYS_getrusage, RUSAGE_THREAD, &rusage) < 0)
        return 0;
    return (uint64_t)rusage.ru_maxrss * 1024;
}

/* The name stands in parentheses, just before the fields. */
static void take_name(char name[THREAD_NAME_SIZE], const char *line, const char *fields)
{
    const char *start = after_label(line, "(");
    struct text text = text_over(name, THREAD_NAME_SIZE);
    if (start && start < fields)
        text_put_bytes(&text, start, (size_t)(fields - 1 - start));
}

bool thread_stat_from_proc(struct thread_stat *stat, pid_t pid, pid_t tid)
{
    enum { STATE = 1, PARENT, FLAGS = 7, FAULTS_OF_CHILDREN = 9, THREADS = 18, START = 20 };
    enum { CODE = 24, STACK = 26, LAST_CPU = 37 };
    enum { FLAG_EXITING = 4, FLAG_FORKED = 0x40 };
    char line[512];
    uint64_t parent, flags, faults_of_children, code, stack;
    const char *fields = read_stat(&(struct task){.pid = pid, .tid = tid}, line, sizeof line);
    if (!fields || !field_at(fields, PARENT, &parent) || !field_at(fields, FLAGS, &flags) ||
        !field_at(fields, FAULTS_OF_CHILDREN, &faults_of_children) ||
        !field_at(fields, THREADS, &stat->threads) ||
        !field_at(fields, START, &stat->start_ticks) || !field_at(fields, CODE, &code) ||
        !field_at(fields, STACK, &stack) || !field_at(fields, LAST_CPU, &stat->last_cpu))
        return false;
    take_name(stat->name, line, fields);
    stat->has_reaped = faults_of_children > 0;
    stat->state = fields[STATE];
    stat->is_exiting = flags & FLAG_EXITING;
    stat->is_copy = flags & FLAG_FORKED;
    stat->parent = (pid_t)parent;
    stat->is_hidden = code == 1;
    stat->image = code && stack ? code + 3 * stack : 0;
    return true;
}

bool thread_signals_from_proc(pid_t tid, uint64_t *pending, uint64_t *blocked)
{
    return read_status(&(struct task){.tid = tid},
                       (struct status_field){"\nSigPnd:\t", 16, pending},
                       (struct status_field){"\nSigBlk:\t", 16, blocked});
}
