/* suggest.c: the known name that is nearest to a mistyped one. */
#include <string.h>

#include "events/generic.h"
#include "events/libpfm.h"
#include "events/portable.h"
#include "events/resolve.h"
#include "events/tracepoint.h"

enum { LONGEST_NAME = 127 };

struct nearest {
    const char *sysfs;
    struct span typed;
    unsigned distance; /* of best; until there is one, the least that is too far */
    char best[LONGEST_NAME + 1];
};

static struct nearest nearest_to(const struct resolver *resolver, struct span typed)
{
    return (struct nearest){resolver->set->sysfs, typed, (unsigned)typed.length / 4 + 2, ""};
}

static bool alike(char a, char b)
{
    return word_is(&a, 1, (char[]){b, '\0'}) || (is_one_of(a, ":.") && is_one_of(b, ":.")) ||
           (is_one_of(a, "-_") && is_one_of(b, "-_"));
}

/* The edits that turn a into b, where swapping two neighbours is one edit. */
static unsigned distance_between(struct span a, struct span b)
{
    uint8_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= a.length; i++) {
        uint8_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.length; j++) {
            int least = (int)(i + j);
            if (i && j)
                least = MIN_OF(above[j - 1] + !alike(a.start[i - 1], b.start[j - 1]),
                               MIN_OF(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && alike(a.start[i - 1], b.start[j - 2]) &&
                alike(a.start[i - 2], b.start[j - 1]))
                least = MIN_OF(least, two_above[j - 2] + 1);
            row[j] = (uint8_t)least;
        }
    }
    return rows[a.length % 3][b.length];
}

static bool offer(const char *name, void *context)
{
    struct nearest *nearest = context;
    struct span known = span_of(name), typed = nearest->typed;
    size_t longer = MAX_OF(known.length, typed.length);
    if (!known.length || longer > LONGEST_NAME ||
        longer - MIN_OF(known.length, typed.length) >= nearest->distance)
        return true;
    unsigned distance = distance_between(typed, known);
    if (distance < nearest->distance && distance < longer) {
        nearest->distance = distance;
        memcpy(nearest->best, name, known.length + 1);
    }
    return true;
}

static bool offer_pmu_events(const char *name, void *context)
{
    struct nearest *nearest = context;
    struct pmu pmu;
    if (pmu_find(&pmu, nearest->sysfs, span_of(name)) == 0)
        pmu_visit(&pmu, "events", offer, nearest);
    return true;
}

static void offer_vendor_event(const struct libpfm_event *event,
                               const struct libpfm_attribute *mask, void *context)
{
    char storage[LONGEST_NAME + 2];
    struct text name = TEXT_OVER(storage);
    text_format(&name, "%s%s%s", event->name, mask ? ":" : "", mask ? mask->name : "");
    offer(name.data, context);
}

static void offer_own_names(struct nearest *nearest)
{
    for (size_t i = 0; i < generic_count; i++) {
        offer(generic_table[i].name, nearest);
        offer(generic_table[i].alias, nearest);
    }
    for (unsigned i = 0; i < CACHE_NAME_COUNT; i++) {
        char storage[40];
        struct text name = TEXT_OVER(storage);
        if (generic_cache_name(i, &name))
            offer(name.data, nearest);
    }
    for (size_t i = 0; i < portable_count; i++)
        offer(portable_table[i].name, nearest);
    for (size_t i = 0; i < named_set_count; i++)
        offer(named_set_table[i].name, nearest);
}

static void put_guess(struct resolver *resolver, const struct nearest *nearest)
{
    if (*nearest->best)
        text_format(resolver->error, "; did you mean '%s'?", nearest->best);
    else
        text_put_char(resolver->error, ';');
    text_put(resolver->error, " 'pcshim list' shows them all");
}

/* The text without its modifiers, and without a model's prefix. */
static struct span bare_name(const char *text)
{
    const char *end = span_end(span_until(text, ":"));
    if (after_prefix(end, "::"))
        return bare_name(end + 2);
    while (*end && modifiers_add(&(struct modifiers){0}, end))
        end = span_end(span_until(end + 1, ":"));
    return (struct span){text, (size_t)(end - text)};
}

enum outcome reject_unknown(struct resolver *resolver, const char *complaint)
{
    if (resolver->failed)
        return REJECTED;
    struct nearest nearest = nearest_to(resolver, bare_name(resolver->text));
    offer_own_names(&nearest);
    pmus_visit(nearest.sysfs, offer_pmu_events, &nearest);
    if (span_until(nearest.typed.start, ":").length < nearest.typed.length)
        tracepoints_visit(nearest.sysfs, span_of("*"), span_of("*"), offer, &nearest);
    bool has_libpfm = libpfm_visit(offer_vendor_event, &nearest);
    reject(resolver, NULL, "unknown event '%s'", resolver->text);
    if (complaint)
        text_format(resolver->error, " (%s)", complaint);
    else if (!has_libpfm && !*nearest.best)
        text_put(resolver->error, " (a vendor's names need libpfm4, which is not installed)");
    if (span_is(nearest.typed, nearest.best))
        nearest.best[0] = '\0';
    put_guess(resolver, &nearest);
    return REJECTED;
}

enum outcome reject_unknown_term(struct resolver *resolver, const struct pmu *pmu, struct span term)
{
    if (resolver->failed)
        return REJECTED;
    struct nearest nearest = nearest_to(resolver, term);
    pmu_visit(pmu, "format", offer, &nearest);
    pmu_visit(pmu, "events", offer, &nearest);
    offer("name", &nearest);
    offer("period", &nearest);
    reject(resolver, term.start, "%s has no term or event '%.*s'", pmu->name, SPAN_ARGUMENTS(term));
    put_guess(resolver, &nearest);
    return REJECTED;
}

enum outcome reject_unknown_pmu(struct resolver *resolver, struct span name)
{
    if (resolver->failed)
        return REJECTED;
    struct nearest nearest = nearest_to(resolver, name);
    pmus_visit(nearest.sysfs, offer, &nearest);
    reject(resolver, NULL, "unknown event '%s': this machine has no PMU '%.*s'", resolver->text,
           SPAN_ARGUMENTS(name));
    put_guess(resolver, &nearest);
    return REJECTED;
}
