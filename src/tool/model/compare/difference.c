#include "tool/model/compare/difference.h"

#include <math.h>
#include <stdlib.h>

#include "tool/base/names.h"
#include "tool/model/function_totals.h"
#include "tool/model/summary.h"
#include "tool/profile/unwind.h"

/* Of the whole. Smaller changes are not worth a name, and smaller functions get no test. */
#define LEAST_SHARE 0.005
/* Fewer runs than this do not show how much a function varies from one run to the next. */
#define RUNS_TO_SHOW_NOISE 3
/* Then a change must be larger than this... */
#define USUAL_VARIATION 0.1
/* ...and where all else has moved this far the same way, the machine's speed may be the cause. */
#define SIGN_OF_DRIFT 0.05

struct side_loading {
    struct difference *difference;
    int side;
    struct tree stacks; /* of all its runs */
};

/* Without the module, which may have another name in another build. */
static const struct frame *frame_in(struct tree *tree, const struct frame *frame)
{
    return tree_frame(tree, frame->kind, frame->name, "");
}

static void copy_stacks(struct tree *tree, const struct node *node, const struct frame **stack,
                        size_t depth)
{
    if (node_own_weight(node))
        tree_add(tree, stack, depth, node_own_weight(node), node_own_samples(node));
    for (const struct node *child = node->first_child; child; child = child->next_sibling) {
        stack[-1] = frame_in(tree, child->frame);
        copy_stacks(tree, child, stack - 1, depth + 1);
    }
}

static void add_run(struct side_loading *loading, const struct profile *profile)
{
    struct difference *difference = loading->difference;
    int side = loading->side;
    struct function_totals totals = function_totals_of(profile, 0);
    for (size_t i = 0; i < totals.count && totals.list[i]->weight; i++) {
        const struct frame *frame = totals.list[i]->place.function;
        struct function_change *function = HASH_GET_STR(difference->functions, frame->name);
        function->name = function->hh.key;
        function->module =
            tree_frame(&difference->merged.tree, frame->kind, "", frame->module)->module;
        function->weight_in_run += totals.list[i]->weight;
        function->samples[side] += totals.list[i]->samples;
    }
    function_totals_release(&totals);
    for (struct function_change *function = difference->functions; function;
         function = function->hh.next) {
        sample_pad(&function->sides[side],
                   difference->runs[side]); /* 0 in the runs that lacked it */
        sample_add(&function->sides[side], (double)function->weight_in_run);
        function->weight_in_run = 0;
    }
    struct stack room;
    copy_stacks(&loading->stacks, &profile->tree.root, room.frames + COUNT_OF(room.frames), 0);
    difference->runs[side]++;
    difference->merged.lost += profile->lost;
    difference->merged.throttles += profile->throttles;
    count_add(&difference->merged.count, &profile->count);
}

/* False after a complaint. */
static bool is_like_the_others(struct profile *merged, const struct profile *profile)
{
    if (!merged->event) {
        merged->event = must_format("%s", profile->event);
        merged->user_only = profile->user_only;
        merged->is_clock = profile->is_clock;
        merged->is_software = profile->is_software;
    }
    if (strcmp(merged->event, profile->event) != 0)
        complain("some runs have samples of %s, and others of %s. Sample all in the same way",
                 merged->event, profile->event);
    else if (merged->user_only != profile->user_only)
        complain("only some of the runs were sampled in the kernel too. Sample all as one user");
    else
        return true;
    return false;
}

static bool load_run(struct side_loading *loading, const struct difference_request *request,
                     struct loader *loader, const char *run)
{
    struct profile profile;
    struct profile_request wanted = request->profile;
    wanted.files = loader_files(loader);
    wanted.rows = loader;
    wanted.run = run;
    bool fine = request->of_waits ? profile_load_waits(&profile, loader, run)
                                  : profile_load(&profile, &wanted);
    if (fine && profile.tree.root.weight) {
        fine = is_like_the_others(&loading->difference->merged, &profile);
        add_run(loading, &profile);
    }
    profile_free(&profile);
    return fine;
}

/* Sample files without their rows are taken for one run. */
static bool load_side(struct side_loading *loading, const struct difference_request *request)
{
    char *const *path = &request->paths[loading->side];
    struct loader *loader = loader_open(&(struct load_request){
        .files = {.paths = path, .path_count = 1}, .run = request->profile.run});
    struct summary summary = {0};
    bool fine = loader && summary_load(&summary, loader, (struct summary_request){0});
    for (size_t i = 0; fine && i < summary.run_count; i++)
        fine = load_run(loading, request, loader, summary.runs[i]->id);
    if (fine && !summary.run_count)
        fine = load_run(loading, request, loader, request->profile.run);
    if (fine && !loading->stacks.root.weight)
        complain("found no %s in %s. Record some with: pcrun %s -o out/ -- PROGRAM",
                 request->of_waits ? "waits" : "samples", *path,
                 request->of_waits ? "--waits" : "--sample 999hz");
    summary_release(&summary);
    loader_close(loader);
    return fine && loading->stacks.root.weight;
}

static double function_growth(const struct function_change *function)
{
    return function->sides[NEW].mean - function->sides[OLD].mean;
}

/* Of a side's share of samples in the function. One more sample on each end keeps it from 0. */
static double share_variance(const struct difference *difference,
                             const struct function_change *function, int side)
{
    double count = (double)difference->samples[side] + 2;
    double share = ((double)function->samples[side] + 1) / count;
    return share * (1 - share) / count;
}

static bool is_beyond_sampling_noise(const struct difference *difference,
                                     const struct function_change *function, double deviations)
{
    double variance = 0;
    for (int side = 0; side < SIDE_COUNT; side++)
        variance += pow(difference->weights[side], 2) * share_variance(difference, function, side);
    return fabs(function_growth(function)) > deviations * sqrt(variance);
}

static bool is_beyond_drift(const struct difference *difference,
                            const struct function_change *function, double deviations)
{
    const double *all = difference->weights;
    double old = function->sides[OLD].mean, new = function->sides[NEW].mean;
    double direction = new > old ? 1 : -1;
    if (fabs(new - old) <= USUAL_VARIATION * old)
        return false;
    double rest_growth = all[NEW] - all[OLD] - (new - old);
    if (direction * rest_growth <= SIGN_OF_DRIFT * (all[OLD] - old) + LEAST_SHARE * all[OLD])
        return true;
    double noise =
        sqrt(share_variance(difference, function, OLD) + share_variance(difference, function, NEW));
    return direction * (new / all[NEW] - old / all[OLD]) > deviations * noise;
}

static bool is_beyond_noise_of_runs(const struct function_change *function, double confidence)
{
    struct interval change =
        absolute_change(&function->sides[OLD], &function->sides[NEW], confidence);
    return change.low > 0 || change.high < 0;
}

static int by_size_of_change(const void *left, const void *right)
{
    const struct function_change *a = *(void *const *)left, *b = *(void *const *)right;
    int order = ORDER_OF(fabs(function_growth(b)), fabs(function_growth(a)));
    return order ? order : strcmp(a->name, b->name);
}

static void find_changes(struct difference *difference, double confidence)
{
    double least = LEAST_SHARE * fmax(difference->weights[OLD], difference->weights[NEW]);
    double tests = 0;
    struct function_change *function;
    for (function = difference->functions; function; function = function->hh.next) {
        for (int side = 0; side < SIDE_COUNT; side++)
            sample_pad(&function->sides[side], difference->runs[side]);
        if (fmax(function->sides[OLD].mean, function->sides[NEW].mean) >= least)
            tests++;
    }
    /* Each test is a chance of a false alarm, so they share the risk. */
    confidence = 1 - (1 - confidence) / fmax(tests, 1);
    double deviations = student_critical(confidence, 1000);
    bool shows_noise = MIN_OF(difference->runs[OLD], difference->runs[NEW]) >= RUNS_TO_SHOW_NOISE;
    for (function = difference->functions; function; function = function->hh.next) {
        function->has_changed = fabs(function_growth(function)) >= least &&
                                is_beyond_sampling_noise(difference, function, deviations) &&
                                (shows_noise ? is_beyond_noise_of_runs(function, confidence)
                                             : is_beyond_drift(difference, function, deviations));
        if (function->has_changed)
            APPEND_TO(difference->changed, difference->count) = function;
    }
    if (difference->count)
        qsort(difference->changed, difference->count, sizeof *difference->changed,
              by_size_of_change);
}

static struct stack_change *change_at(struct difference *difference, const struct node *node)
{
    return HASH_GET(difference->stacks, &node, sizeof node);
}

const struct stack_change *difference_at(const struct difference *difference,
                                         const struct node *node)
{
    const struct stack_change *change;
    HASH_FIND(hh, difference->stacks, &node, sizeof node, change);
    return change;
}

/* The one child that the other node lacks, or NULL if there are none or several. */
static const struct node *only_stranger(const struct node *node, const struct node *other)
{
    const struct node *stranger = NULL;
    size_t count = 0;
    for (const struct node *child = node->first_child; child; child = child->next_sibling) {
        const struct node *twin = other->first_child;
        while (twin && strcmp(twin->frame->name, child->frame->name) != 0)
            twin = twin->next_sibling;
        if (!twin) {
            stranger = child;
            count++;
        }
    }
    return count == 1 ? stranger : NULL;
}

struct merging {
    struct difference *difference;
    const struct node *renamed[SIDE_COUNT]; /* programs that are taken for the same */
    const struct frame *both_names;
};

static void merge_stacks(const struct merging *merging, int side, const struct node *node,
                         const struct frame **stack, size_t depth)
{
    struct difference *difference = merging->difference;
    struct tree *tree = &difference->merged.tree;
    if (node_own_weight(node)) {
        double weight = (double)node_own_weight(node) / (double)difference->runs[side];
        const struct node *leaf = tree_add(tree, stack, depth, 0, 0);
        struct stack_change *change = change_at(difference, leaf);
        uint64_t wider_by = (uint64_t)ceil(fmax(weight - change->own[!side], 0));
        change->own[side] = weight;
        tree_add(tree, stack, depth, wider_by, node_own_samples(node));
        struct function_change *function;
        HASH_FIND_STR(difference->functions, node->frame->name, function);
        for (const struct node *at = leaf; at; at = at->parent) {
            change_at(difference, at)->weights[side] += weight;
            if (function && function->has_changed)
                change_at(difference, at)->proven += side == NEW ? weight : -weight;
        }
    }
    for (const struct node *child = node->first_child; child; child = child->next_sibling) {
        bool is_renamed = merging->both_names && child == merging->renamed[side];
        stack[-1] = is_renamed ? merging->both_names : frame_in(tree, child->frame);
        merge_stacks(merging, side, child, stack - 1, depth + 1);
    }
}

/* As compare does with pools: where each side has one program of its own, they are the same. */
static void merge_sides(struct difference *difference, const struct side_loading sides[SIDE_COUNT])
{
    struct merging merging = {.difference = difference};
    for (int side = 0; side < SIDE_COUNT; side++)
        merging.renamed[side] = only_stranger(&sides[side].stacks.root, &sides[!side].stacks.root);
    if (merging.renamed[OLD] && merging.renamed[NEW]) {
        char *names = must_format("%s -> %s", merging.renamed[OLD]->frame->name,
                                  merging.renamed[NEW]->frame->name);
        merging.both_names = tree_frame(&difference->merged.tree, FRAME_THREADS, names, "");
        free(names);
    }
    struct stack room;
    for (int side = 0; side < SIDE_COUNT; side++)
        merge_stacks(&merging, side, &sides[side].stacks.root, room.frames + COUNT_OF(room.frames),
                     0);
}

bool difference_load(struct difference *difference, const struct difference_request *request)
{
    *difference = (struct difference){0};
    struct side_loading sides[SIDE_COUNT] = {{.difference = difference, .side = OLD},
                                             {.difference = difference, .side = NEW}};
    bool fine = load_side(&sides[OLD], request) && load_side(&sides[NEW], request);
    for (int side = 0; side < SIDE_COUNT && fine; side++) {
        const struct node *root = &sides[side].stacks.root;
        difference->samples[side] = root->samples;
        difference->weights[side] = (double)root->weight / (double)difference->runs[side];
    }
    if (fine) {
        find_changes(difference, request->confidence);
        merge_sides(difference, sides);
    }
    tree_free(&sides[OLD].stacks);
    tree_free(&sides[NEW].stacks);
    return fine;
}

void difference_release(struct difference *difference)
{
    HASH_FREE_ALL(difference->stacks);
    HASH_FREE_ALL(difference->functions);
    free(difference->changed);
    profile_free(&difference->merged);
}
