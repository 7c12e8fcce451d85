#include "tool/profile/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool/base/clock.h"
#include "tool/base/figure.h"
#include "tool/base/progress.h"
#include "tool/profile/unwind.h"
#include "tool/read/kinds.h"

struct loading {
    struct profile *profile;
    const struct profile_request *request;
    struct modules modules;
    struct nameless *nameless;
    struct progress progress;
    uint64_t bytes_done, first_period;
    /* The newest file decides which event is shown, and which run is the latest. */
    uint64_t newest_ns;
    char *newest_run;
    bool mixes_runs, mixes_events, mixes_modes;
};

struct open_file {
    const char *path, *problem;
    struct stream stream;
    struct stat status;
};

static void close_file(struct open_file *file)
{
    munmap((void *)file->stream.data, file->stream.size);
}

static bool open_file(struct open_file *file, struct found_file *found)
{
    *file = (struct open_file){
        .path = found->path,
        .problem = "it holds no samples from pcshim, or ends before its first record"};
    int fd = stat(found->path, &file->status) == 0 ? contents_open(found) : -errno;
    size_t size = fd >= 0 ? (size_t)MAX_OF(lseek(fd, 0, SEEK_END), 0) : 0;
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    if (fd < 0 || (size && data == MAP_FAILED))
        file->problem = contents_error_text(found, fd < 0 ? -fd : errno);
    if (fd >= 0)
        contents_close(found, fd);
    if (data == MAP_FAILED)
        return false;
    if (stream_start(&file->stream, data, size))
        return true;
    const char *other_kind = kind_other_than_ours(found->path, data, size);
    if (other_kind)
        file->problem = other_kind;
    close_file(file);
    return false;
}

static bool wants_run(const struct loading *loading, const struct stream *stream, bool knows_latest)
{
    const char *run = loading->request->run;
    if (run_is_latest(run))
        run = knows_latest ? loading->newest_run : NULL;
    return stream->started_ns >= loading->request->not_before_ns &&
           (!run || strcmp(run, stream->run) == 0);
}

/* NAME.1.csv's samples are NAME.csv's only if they have its run's id. A file is empty after its
 * rotation, until more samples come. */
static bool wants_file(const struct profile_request *request, const struct found_file *file)
{
    bool was_rotated = file > request->files->list && file[-1].is_continued;
    return file->role.kind == FILE_SAMPLES && (file->size || !was_rotated) &&
           (file->role.kinship != KIN_NUMBERED || run_is_named(request->run));
}

static void note_if_newest(struct loading *loading, const struct stream *stream)
{
    struct profile *profile = loading->profile;
    if (stream->started_ns <= loading->newest_ns)
        return;
    loading->newest_ns = stream->started_ns;
    free(loading->newest_run);
    free(profile->event);
    loading->newest_run = must_format("%s", stream->run);
    profile->event = must_format("%s", stream->event);
    profile->user_only = stream->attr.exclude_kernel;
    profile->is_software =
        stream->attr.type == PERF_TYPE_SOFTWARE || stream->attr.type == PERF_TYPE_TRACEPOINT;
    profile->is_clock = attr_is_clock(&stream->attr);
}

static void add_samples(struct loading *loading, struct process *process)
{
    struct profile *profile = loading->profile;
    const struct stream *stream = process->stream;
    const struct frame *program = tree_frame(&profile->tree, FRAME_THREADS, stream->program, "");
    struct stack stack;
    struct sample sample;
    for (const struct perf_event_header *record = NULL; (record = stream_next(stream, record));) {
        if (record->type != PERF_RECORD_SAMPLE || !stream_sample(stream, record, &sample))
            continue;
        unwind_sample(&stack, process, &sample);
        if (loading->request->by_thread)
            stack.frames[stack.depth++] = process_thread(process, record, sample.tid);
        stack.frames[stack.depth++] = process_pool(process, record, sample.tid);
        stack.frames[stack.depth++] = program;
        tree_add(&profile->tree, stack.frames, stack.depth, MAX_OF(sample.period, 1), 1);
        profile->partial += stack.is_partial;
        if (stack.lack)
            stack.lack->samples++;
        if (profile->tree.root.samples == 1)
            loading->first_period = sample.period;
        profile->periods_differ |= sample.period != loading->first_period;
        progress_update(&loading->progress,
                        loading->bytes_done + (uint64_t)((const char *)record - stream->data));
    }
}

static void add_file(struct loading *loading, const struct open_file *file)
{
    struct profile *profile = loading->profile;
    const struct stream *stream = &file->stream;
    char *kept_map = jit_map_kept_path(file->path);
    struct process process = {.stream = stream,
                              .kept_map = kept_map,
                              .modules = &loading->modules,
                              .nameless = loading->nameless,
                              .owner = stream->uid ? (uint32_t)stream->uid : file->status.st_uid,
                              .written_unix_ns = modified_unix_ns(&file->status)};
    process_survey(&process);
    if (process.is_cut)
        remarks_add(&profile->remarks, "%s is cut short or damaged; what comes before is used",
                    file->path);
    loading->mixes_runs |= strcmp(stream->run, loading->newest_run) != 0;
    loading->mixes_modes |= process.samples && stream->attr.exclude_kernel != profile->user_only;
    profile->lost += process.lost;
    count_add(&profile->count, &process.count);
    profile->throttles += process.throttles;
    struct figure root = figure_format("/proc/%u/root", process.pid);
    loading->modules.root = root.text;
    loading->modules.root_is_doubtful = true;
    add_samples(loading, &process);
    loading->modules.root = NULL;
    process_free(&process);
    free(kept_map);
}

/* Finds the newest recording, and the size of all. False if a file that the user named is bad. */
static bool look_at_starts(struct loading *loading, const struct files *files)
{
    uint64_t total = 0;
    for (struct found_file *at = files->list; at < files->list + files->count; at++) {
        struct open_file file;
        if (!wants_file(loading->request, at))
            continue;
        if (!open_file(&file, at)) {
            remarks_add(&loading->profile->remarks, "%s %s: %s",
                        at->named ? "cannot read" : "skipping", at->path, file.problem);
            if (at->named)
                return false;
            continue;
        }
        if (wants_run(loading, &file.stream, false)) {
            note_if_newest(loading, &file.stream);
            total += file.stream.size;
        }
        close_file(&file);
    }
    progress_start(&loading->progress, "reading samples", total);
    return true;
}

static void read_files(struct loading *loading, const struct files *files)
{
    struct remarks *remarks = &loading->profile->remarks;
    for (struct found_file *at = files->list; at < files->list + files->count; at++) {
        struct open_file file;
        if (!wants_file(loading->request, at) || !open_file(&file, at))
            continue;
        bool is_left_over = at->role.kinship == KIN_ROTATED &&
                            !run_is_named(loading->request->run) &&
                            strcmp(file.stream.run, loading->newest_run) != 0;
        if (wants_run(loading, &file.stream, true) && !is_left_over) {
            if (strcmp(file.stream.event, loading->profile->event) == 0)
                add_file(loading, &file);
            else
                loading->mixes_events = true;
            loading->bytes_done += file.stream.size;
        }
        close_file(&file);
    }
    progress_clear(&loading->progress);
    if (loading->mixes_events)
        remarks_add(remarks,
                    "only the samples of %s are shown, and not those of other events. --run "
                    "chooses a run",
                    loading->profile->event);
    if (loading->mixes_runs)
        remarks_add(remarks,
                    "these samples come from several runs. '--run latest' shows only the last");
    if (loading->mixes_modes)
        remarks_add(remarks, "only some of these processes were sampled in the kernel too");
}

/* The share of its threads' time in which the event could take samples. From 99% on, it is 1. */
static double share_seen(const struct profile *profile)
{
    struct count count = profile->count;
    double share = count.enabled_ns ? (double)count.running_ns / (double)count.enabled_ns : 1;
    return share < 0.99 ? share : 1;
}

static void remark_on_losses(struct profile *profile)
{
    struct remarks *remarks = &profile->remarks;
    double all = (double)profile->lost + (double)profile->tree.root.samples;
    if (profile->lost)
        remarks_add(
            remarks,
            "%s samples (%s) were lost to full buffers. Lower the rate, add ,stack=4k to it, or "
            "raise 'ulimit -l'",
            figure_commas(profile->lost).text, figure_percent((double)profile->lost / all).text);
    if (share_seen(profile) < 1 && profile->is_software)
        remarks_add(remarks,
                    "the program stopped its perf events, so only %s of the time has samples",
                    figure_percent(share_seen(profile)).text);
    else if (share_seen(profile) < 1)
        remarks_add(remarks,
                    "%s had a counter for only %s of the time, and the rest has no samples. Unless "
                    "the program stopped it, use "
                    "--sample cpu-clock, or free a counter, as by counting fewer events with -e",
                    profile->event, figure_percent(share_seen(profile)).text);
    if (profile->count.running_ns && !profile->count.value)
        remarks_add(remarks, "%s stayed at 0: it never happened, or a hypervisor hides it",
                    profile->event);
    if (profile->throttles)
        remarks_add(
            remarks,
            "the kernel held sampling back %s times, which skews the shares. Lower the rate",
            figure_commas(profile->throttles).text);
    if (profile_remark_on_depth(profile))
        remarks_add(remarks, "%s", profile_remark_on_depth(profile));
}

bool profile_load(struct profile *profile, const struct profile_request *request)
{
    *profile = (struct profile){0};
    struct loading loading = {
        .profile = profile,
        .request = request,
        .modules = {.request = request, .tree = &profile->tree, .remarks = &profile->remarks}};
    bool is_read = look_at_starts(&loading, request->files);
    if (is_read && profile->event) {
        loading.nameless = nameless_load(request->rows, &profile->tree);
        read_files(&loading, request->files);
        remark_on_losses(profile);
        remarks_add_lacks(&profile->remarks, profile->tree.root.samples);
    } else if (!request->quiet) { /* nothing will be printed that could carry them */
        profile_warn_of_losses(profile);
        remarks_free(&profile->remarks);
    }
    nameless_free(loading.nameless);
    modules_free(&loading.modules);
    free(loading.newest_run);
    return is_read;
}

void profile_free(struct profile *profile)
{
    tree_free(&profile->tree);
    free(profile->event);
    remarks_free(&profile->remarks);
}

char *profile_summary(const struct profile *profile)
{
    uint64_t samples = profile->tree.root.samples;
    double seen = share_seen(profile);
    return must_format(
        "%s sample%s of %s%s%s%s", figure_commas(samples).text, samples == 1 ? "" : "s",
        profile->event, profile->user_only ? " in user mode" : "",
        profile->lost ? figure_format(", %s lost", figure_commas(profile->lost).text).text : "",
        seen < 1 ? figure_format(", from %s of the time", figure_percent(seen).text).text : "");
}

const char *profile_remark_on_depth(const struct profile *profile)
{
    return profile->partial > profile->tree.root.samples / 5
               ? "many stacks are [incomplete]. If they are deep, try --sample 999hz,stack=63k"
               : NULL;
}

void profile_warn_of_losses(const struct profile *profile)
{
    for (size_t i = 0; i < profile->remarks.sentences.count; i++)
        complain("%s", profile->remarks.sentences.items[i]);
}
