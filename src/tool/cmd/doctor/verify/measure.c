#include "tool/cmd/doctor/verify/measure.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tool/base/message.h"
#include "tool/base/temporary.h"
#include "tool/profile/profile.h"
#include "tool/read/load.h"

#define SELF "/proc/self/exe"

char *measure(struct processes *processes, struct experiment experiment)
{
    static unsigned runs;
    char name[32];
    snprintf(name, sizeof name, "run%u.csv", ++runs);
    char *report = temporary_path(name, false);
    if (!report)
        return NULL;
    char *output = escaped_copy(report, "%", '%');
    char *request = must_format("%s:%" PRIu64, experiment.workload, experiment.size);
    char *title = must_format("the workload %s", request);
    char *events = (char *)experiment.events;
    char *sample = must_format("--sample=%s", experiment.sample ? experiment.sample : "off");
    char *const argv[] = {"pcshim", "run", "-q",     "-e",         events,  sample, "-o",
                          output,   SELF,  "doctor", "--workload", request, NULL};
    if (!processes_run(processes, SELF, argv, title)) {
        free(report);
        report = NULL;
    }
    free(sample);
    free(title);
    free(request);
    free(output);
    return report;
}

struct search {
    const char *row, *column;
    struct reading found;
};

/* The copies of a column are NAME#2, NAME#3 and so on. */
static bool is_or_copies(const char *name, const char *column)
{
    const char *rest = after_prefix(name, column);
    return rest && (*rest == '\0' || *rest == '#');
}

static void take_row(const struct loaded_row *row, void *context)
{
    struct search *search = context;
    struct reading *found = &search->found;
    const char *name = row->text[row->scope == SCOPE_REGION ? COLUMN_REGION : COLUMN_NAME];
    bool is_by_watcher = row->notes & (NOTE_OUTSIDE | NOTE_LAST_SEEN);
    if (is_by_watcher || strcmp(name, search->row) != 0)
        return;
    *found = (struct reading){.has_row = true, .notes = row->notes, .lowest = (double)UINT64_MAX};
    double sum = 0;
    for (int amount = 0; amount < row->amount_count; amount++) {
        if (!is_or_copies(row->amounts->list[amount].name, search->column))
            continue;
        double value = (double)row->counts[amount].value;
        found->columns++;
        if (!row->counts[amount].measured)
            found->empty_columns++;
        found->lowest = MIN_OF(found->lowest, value);
        found->highest = MAX_OF(found->highest, value);
        sum += value;
    }
    found->mean = sum / MAX_OF(found->columns, 1);
}

struct reading read_column(char *report, const char *thread_or_region, const char *column)
{
    struct search search = {.row = thread_or_region, .column = column};
    struct loader *loader =
        loader_open(&(struct load_request){.files = {.paths = &report, .path_count = 1}});
    if (loader) {
        loader_sums(loader, IN_MAIN | IN_REGIONS, take_row, &search);
        loader_close(loader);
    }
    return search.found;
}

static uint64_t samples_in_pool(const struct node *root, const char *name)
{
    uint64_t samples = 0;
    for (const struct node *program = root->first_child; program; program = program->next_sibling)
        for (const struct node *pool = program->first_child; pool; pool = pool->next_sibling)
            if (strcmp(pool->frame->name, name) == 0)
                samples += pool->samples;
    return samples;
}

struct sample_reading read_samples(char *report, const char *thread)
{
    struct files files;
    struct profile profile;
    files_find(&files, &(struct file_query){.paths = &report, .path_count = 1}, FILE_SAMPLES);
    profile_load(&profile,
                 &(struct profile_request){.files = &files, .leaves_only = true, .quiet = true});
    bool lacked_counter = profile.count.running_ns < profile.count.enabled_ns;
    struct sample_reading reading = {.has_file = profile.event != NULL,
                                     .samples = samples_in_pool(&profile.tree.root, thread),
                                     .has_gaps =
                                         profile.lost || profile.throttles || lacked_counter};
    profile_free(&profile);
    files_free(&files);
    return reading;
}
