#include "tool/view/page/samples.h"

#include <stdlib.h>

#include "tool/model/functions.h"
#include "tool/profile/symbols.h"
#include "tool/view/flame/flame.h"

static json_t *flame_of(const struct profile *profile)
{
    char *svg = NULL;
    if (profile->tree.root.weight) {
        FILE *out = must_open_string(&svg);
        draw_svg(profile, NULL, out);
        fclose(out);
    }
    json_t *flame = json_text(svg);
    free(svg);
    return flame;
}

json_t *flame_of_waits(const struct report *report, const struct run_summary *run)
{
    struct profile profile = {0};
    json_t *flame =
        profile_load_waits(&profile, report->loader, run->id) ? flame_of(&profile) : json_null();
    profile_free(&profile);
    return flame;
}

struct function_line {
    const struct hits *hits;
    const char *pool;
};

static int by_weight(const void *left, const void *right)
{
    const struct function_line *a = left, *b = right;
    int order = ORDER_OF(b->hits->weight, a->hits->weight);
    return order ? order : strcmp(a->hits->frame->name, b->hits->frame->name);
}

static json_t *describe_function(const struct function_line *line)
{
    const struct frame *frame = line->hits->frame;
    bool is_symbol = frame->kind == FRAME_NATIVE || frame->kind == FRAME_JIT;
    char *brief = is_symbol ? symbol_shortened(frame->name) : NULL;
    json_t *object = json_pack("{so so so so sf so}", "name", shown_text(frame->name), "brief",
                               shown_text(brief ? brief : frame->name), "pool",
                               shown_text(line->pool), "module", shown_text(frame->module), "share",
                               line->hits->share, "samples", json_count(line->hits->samples));
    free(brief);
    return object;
}

/* The heaviest of all pools, in one list. */
static void add_functions(json_t *samples, const struct profile *profile, size_t limit)
{
    struct functions functions = functions_of(profile);
    struct function_line *lines = must_alloc(HASH_COUNT(profile->tree.nodes), sizeof *lines);
    size_t count = 0;
    for (const struct pool_functions *pool = functions.pools;
         pool < functions.pools + functions.count; pool++)
        for (size_t index = 0; index < pool->count; index++)
            lines[count++] = (struct function_line){&pool->list[index], pool->label};
    qsort(lines, count, sizeof *lines, by_weight);
    json_t *list = json_array();
    for (size_t index = 0; index < MIN_OF(count, limit); index++)
        json_array_append_new(list, describe_function(&lines[index]));
    json_object_set_new(samples, "functions", list);
    json_object_set_new(samples, "functionsLeftOut", json_count(growth(limit, count)));
    free(lines);
    functions_release(&functions);
}

static bool has_sentence(const struct names *sentences, const char *text)
{
    for (size_t index = 0; index < sentences->count; index++)
        if (strcmp(sentences->items[index], text) == 0)
            return true;
    return false;
}

/* Those of the table, and then any that only the whole stacks give rise to. */
static json_t *warnings_of(const struct names *of_leaves, const struct names *of_stacks)
{
    json_t *warnings = json_array();
    for (size_t index = 0; index < of_leaves->count; index++)
        json_array_append_new(warnings, shown_text(of_leaves->items[index]));
    for (size_t index = 0; index < of_stacks->count; index++)
        if (!has_sentence(of_leaves, of_stacks->items[index]))
            json_array_append_new(warnings, shown_text(of_stacks->items[index]));
    return warnings;
}

/* The samples are read twice: as the table reads them, with the kernel as one line, for the top
 * functions; and with whole stacks for the flame graph. */
json_t *samples_of(const struct report *report, const struct run_summary *run, size_t limit)
{
    struct profile leaves, stacks = {0};
    bool has_file = report_samples(
        report, run, (struct profile_request){.leaves_only = true, .quiet = true}, &leaves);
    if (has_file)
        report_samples(report, run, (struct profile_request){.quiet = true}, &stacks);
    json_t *samples = json_pack("{so}", "warnings",
                                warnings_of(&leaves.remarks.sentences, &stacks.remarks.sentences));
    char *summary = has_file ? samples_sentence(&leaves, run->outcome) : NULL;
    json_object_set_new(samples, "summary", shown_text(summary));
    json_object_set_new(samples, "flame", flame_of(&stacks));
    add_functions(samples, &leaves, limit);
    free(summary);
    profile_free(&stacks);
    profile_free(&leaves);
    return samples;
}
