#include "tool/read/outcome.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "format/cell.h"
#include "tool/base/json.h"
#include "tool/base/lookup.h"
#include "tool/base/saving.h"
#include "tool/read/region_names.h"
#include "tool/read/values.h"

enum { OUTCOME_MAX = 64 << 20 }; /* bytes; a million files of rows */

struct saved_outcome {
    UT_hash_handle hh;
    struct outcome outcome;
    uint64_t outer_cpu_ns, nested_cpu_ns;
};

#define TEXT(member) #member, offsetof(struct outcome, member)

/* The members that are strings, each saved under its own name. */
static const struct {
    const char *key;
    size_t offset;
} texts[] = {
    {TEXT(run)},
    {TEXT(command)},
    {TEXT(only)},
    {TEXT(user_only_reason)},
    {TEXT(sampling_remark)},
    {TEXT(user)},
    {TEXT(cpu_model)},
    {TEXT(kernel)},
    {TEXT(version)},
    {TEXT(waits_remark)},
};

static const char **text_in(const struct outcome *outcome, size_t index)
{
    return (const char **)((const char *)outcome + texts[index].offset);
}

json_t *outcome_as_json(const struct outcome *outcome)
{
    char storage[32];
    struct text start = TEXT_OVER(storage);
    cell_put_time(&start, outcome->start_ns);
    int status = outcome->wait_status;
    bool has_ended = status != STILL_RUNNING;
    json_t *code = has_ended && WIFEXITED(status) ? json_integer(WEXITSTATUS(status)) : json_null();
    json_t *signal =
        has_ended && WIFSIGNALED(status) ? json_integer(WTERMSIG(status)) : json_null();
    json_t *object =
        json_pack("{so so ss so so}", "exit_status", code, "signal", signal, "start", start.data,
                  "wall_ns", json_count(outcome->wall_ns), "cpu_ns", json_count(outcome->cpu_ns));
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        json_object_set_new(object, texts[index].key, json_text(*text_in(outcome, index)));
    const struct throttling *seen = &outcome->throttling;
    json_object_set_new(object, "throttling",
                        seen->periods ? json_pack("{sf so so}", "quota", seen->quota, "periods",
                                                  json_count(seen->periods), "throttled_periods",
                                                  json_count(seen->throttled_periods))
                                      : json_null());
    return object;
}

int outcome_save(const struct outcome *outcome, const char *path, const struct files *rows)
{
    json_t *object = outcome_as_json(outcome), *sizes = json_object();
    size_t folder_size = (size_t)folder_length(path);
    for (const struct found_file *file = rows->list; file < rows->list + rows->count; file++)
        if (strncmp(file->path, path, folder_size) == 0)
            json_object_set_new(sizes, file->path + folder_size, json_count(file->size));
    json_object_set_new(object, "nested", json_boolean(outcome->is_nested));
    json_object_set_new(object, "bytes", sizes);
    if (outcome->metrics)
        json_object_set(object, "metrics", outcome->metrics);
    if (outcome->region_names)
        json_object_set(object, "region_names", outcome->region_names);
    char *text = json_dumps(object, JSON_INDENT(2));
    must_append(&text, "", "\n");
    int result = saving_write(path, text, O_NOFOLLOW | O_NONBLOCK);
    free(text);
    json_decref(object);
    return result;
}

static int wait_status_in(const json_t *object)
{
    const json_t *code = json_object_get(object, "exit_status");
    const json_t *signal = json_object_get(object, "signal");
    if (json_is_integer(code))
        return W_EXITCODE((uint8_t)json_integer_value(code), 0);
    return json_is_integer(signal) ? WTERMSIG((uint8_t)json_integer_value(signal)) : STILL_RUNNING;
}

/* Returns what is wrong, or NULL. */
static const char *read_outcome(json_t *object, struct outcome *outcome, json_error_t *error)
{
    const char *start;
    json_int_t wall_ns, cpu_ns;
    if (json_unpack_ex(object, error, 0, "{ss ss sI sI}", "run", &outcome->run, "start", &start,
                       "wall_ns", &wall_ns, "cpu_ns", &cpu_ns) != 0)
        return error->text;
    if (!value_read_time(start, &outcome->start_ns) || wall_ns < 0 || cpu_ns < 0)
        return "start is not a time, or a time is negative";
    outcome->wall_ns = (uint64_t)wall_ns;
    outcome->cpu_ns = (uint64_t)cpu_ns;
    outcome->is_nested = json_is_true(json_object_get(object, "nested"));
    outcome->wait_status = wait_status_in(object);
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        *text_in(outcome, index) = json_string_value(json_object_get(object, texts[index].key));
    outcome->metrics = json_object_get(object, "metrics");
    json_t *names = json_object_get(object, "region_names");
    outcome->region_names = json_is_object(names) ? names : NULL;
    json_t *seen = json_object_get(object, "throttling");
    outcome->throttling = (struct throttling){
        json_number_value(json_object_get(seen, "quota")),
        (uint64_t)json_integer_value(json_object_get(seen, "periods")),
        (uint64_t)json_integer_value(json_object_get(seen, "throttled_periods"))};
    return NULL;
}

/* The strings come from the one that started first, and the status from any that failed. */
static struct outcome merged(const struct outcome *sum, const struct outcome *more)
{
    struct outcome first = more->start_ns < sum->start_ns ? *more : *sum;
    uint64_t end_ns = MAX_OF(sum->start_ns + sum->wall_ns, more->start_ns + more->wall_ns);
    first.wall_ns = end_ns - first.start_ns;
    first.wait_status = sum->wait_status ? sum->wait_status : more->wait_status;
    first.waits_remark = sum->waits_remark ? sum->waits_remark : more->waits_remark;
    first.region_names = sum->region_names ? sum->region_names : more->region_names;
    if (sum->region_names)
        region_names_merge(sum->region_names, more->region_names);
    bool is_worse = more->throttling.throttled_periods > sum->throttling.throttled_periods;
    first.throttling = (is_worse ? more : sum)->throttling;
    return first;
}

static void load_one(struct outcomes *outcomes, const struct found_file *file, json_t *sizes)
{
    json_error_t error = {.text = "it is larger than 64 MiB"};
    json_t *object = file->size <= OUTCOME_MAX ? json_load_file(file->path, 0, &error) : NULL;
    struct outcome outcome;
    const char *problem = object ? read_outcome(object, &outcome, &error) : error.text;
    json_array_append_new(outcomes->documents, object);
    if (problem) {
        complain("%s: warning: left out, with the run's exit status and times: %s", file->path,
                 problem);
        return;
    }
    struct saved_outcome *sum = HASH_GET_STR(outcomes->by_run, outcome.run);
    sum->outcome = sum->outcome.run ? merged(&sum->outcome, &outcome) : outcome;
    if (outcome.is_nested)
        sum->nested_cpu_ns += outcome.cpu_ns;
    else
        sum->outer_cpu_ns += outcome.cpu_ns;
    /* The nested ones have more only if they ran on other hosts, or the outer file is gone. */
    sum->outcome.cpu_ns = MAX_OF(sum->outer_cpu_ns, sum->nested_cpu_ns);
    const char *name;
    json_t *size;
    json_object_foreach(json_object_get(object, "bytes"), name, size) {
        char *path = must_format("%.*s%s", folder_length(file->path), file->path, name);
        json_object_set_nocheck(sizes, path, size);
        free(path);
    }
    json_object_del(object, "bytes");
}

void outcomes_load(struct outcomes *outcomes, struct files *files)
{
    *outcomes = (struct outcomes){.documents = json_array()};
    json_t *sizes = NULL; /* the first object costs a read of /dev/urandom */
    struct found_file *end = files->list + files->count;
    for (const struct found_file *file = files->list; file < end; file++) {
        if (file->role.kind != FILE_OUTCOME || file->role.kinship != KIN_OWN)
            continue;
        if (!sizes)
            sizes = json_object();
        load_one(outcomes, file, sizes);
    }
    for (struct found_file *file = files->list; file < end; file++)
        file->is_whole =
            json_integer_value(json_object_get(sizes, file->path)) == (json_int_t)file->size + 1;
    json_decref(sizes);
}

void outcomes_release(struct outcomes *outcomes)
{
    HASH_FREE_ALL(outcomes->by_run);
    json_decref(outcomes->documents);
}

const struct outcome *outcomes_find(const struct outcomes *outcomes, const char *run)
{
    struct saved_outcome *found = outcomes->by_run;
    if (run)
        HASH_FIND_STR(outcomes->by_run, run, found);
    for (struct saved_outcome *saved = found; !run && saved; saved = saved->hh.next)
        if (saved->outcome.start_ns > found->outcome.start_ns)
            found = saved;
    return found ? &found->outcome : NULL;
}
