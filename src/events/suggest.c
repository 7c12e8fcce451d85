/* suggest.c: the known name that is nearest to a mistyped one. */
#include <string.h>

#include "events/generic.h"
#include "events/libpfm.h"
#include "events/portable.h"
#include "events/resolve.h"
#include "events/slips.h"
#include "events/tracepoint.h"

enum { LONGEST_NAME = 127 };

#define PERFS_ZEN_NAMES                                                                          \
    "all_*,bp_*,de_*,ex_*,fp_*,fpu_*,ic_*,l1_*,l2_*,ls_*,macro_*,op_*,packed_*,resyncs_*,sse_*," \
    "uops_*,wcb_*"

struct nearest {
    const char *sysfs;
    struct span typed;
    unsigned slips; /* between typed and best */
    char best[LONGEST_NAME + 1];
};

static struct nearest nearest_to(const struct resolver *resolver, struct span typed)
{
    return (struct nearest){resolver->set->sysfs, typed, TOO_MANY_SLIPS, ""};
}

static bool offer(const char *name, void *context)
{
    struct nearest *nearest = context;
    struct span known = span_of(name);
    if (!known.length || known.length > LONGEST_NAME)
        return true;
    unsigned slips = slips_between(nearest->typed, known);
    if (slips < nearest->slips) {
        nearest->slips = slips;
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
    char name[LONGEST_NAME + 2];
    TEXT_PRINT(name, "%s%s%s", event->name, mask ? ":" : "", mask ? mask->name : "");
    offer(name, context);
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

/* Why a name that is no slip of the hand may be right, and yet unknown here. Or NULL. */
static const char *likely_cause(struct resolver *resolver, struct span name)
{
    if (name.length > strlen("PAPI_") && word_is(name.start, strlen("PAPI_"), "PAPI_"))
        return "pcshim has only PAPI's common presets";
    if (span_until(name.start, "_.").length >= name.length)
        return NULL;
    if ((resolver_core_kind(resolver, 0) & ZEN_CORES) &&
        list_has_match(PERFS_ZEN_NAMES, name.start))
        return "perf has names of its own for AMD's events, which libpfm4 lacks. "
               "Give " PERFS_ENCODING;
    if (!libpfm_load())
        return "a vendor's names need libpfm4, which is not installed";
    if (!libpfm_knows_cpu())
        return "a vendor's names need a newer libpfm4: this one does not know the CPU. "
               "A raw code works without it, as does " PERFS_ENCODING;
    return NULL;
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
    libpfm_visit(offer_vendor_event, &nearest);
    reject(resolver, NULL, "unknown event '%s'", resolver->text);
    if (!complaint && !*nearest.best)
        complaint = likely_cause(resolver, nearest.typed);
    if (complaint)
        text_format(resolver->error, " (%s)", complaint);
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
