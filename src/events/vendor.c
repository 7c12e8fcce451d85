/* vendor.c: the names in a vendor's manual, through libpfm4. */
#include "events/cores.h"
#include "events/generic.h"
#include "events/libpfm.h"
#include "events/resolve.h"

struct encoded {
    struct perf_event_attr attr;
    struct libpfm_pmu pmu;
    bool has_mode;
};

static int encode(const struct libpfm *libpfm, const char *text, struct encoded *out)
{
    struct perf_event_attr as_user = {.size = sizeof as_user};
    *out = (struct encoded){.attr = as_user, .pmu.size = sizeof out->pmu};
    struct libpfm_encoding encoding = {.attr = &as_user, .size = sizeof encoding};
    int status = libpfm->encode(text, LIBPFM_USER, LIBPFM_PERF_EXTENDED, &encoding);
    encoding.attr = &out->attr;
    if (status == 0)
        status = libpfm->encode(text, LIBPFM_USER | LIBPFM_KERNEL | LIBPFM_HYPERVISOR,
                                LIBPFM_PERF_EXTENDED, &encoding);
    /* If the default modes made no difference, the text chose its own. */
    out->has_mode = out->attr.exclude_kernel == as_user.exclude_kernel;
    struct libpfm_event event = {.size = sizeof event};
    if (status == 0)
        status = libpfm->event_info(encoding.index, LIBPFM_PERF_EXTENDED, &event);
    return status == 0 ? libpfm->pmu_info(event.pmu, &out->pmu) : status;
}

/* The length of the "model::" that starts the text, or 0. */
static size_t model_prefix_length(const char *text)
{
    struct span model = span_until(text, ":");
    return after_prefix(span_end(model), "::") ? model.length + 2 : 0;
}

static bool is_for_other_model(const struct libpfm *libpfm, const char *text)
{
    size_t length = model_prefix_length(text);
    struct libpfm_pmu pmu;
    for (int id = 0; length && libpfm_next_core(libpfm, &id, &pmu);)
        if (word_is(text, length - 2, pmu.name))
            return !pmu.is_present;
    return false;
}

/* libpfm4 takes the first CPU's model where it sees only one, and then gives no PMU's type. */
static void add_core_part(struct resolver *resolver, struct perf_event_attr attr)
{
    const struct core_pmus *cores = &resolver->cores;
    int core = cores->count - 1;
    while (core > 0 && cores->pmus[core].type != attr.type)
        core--;
    attr.type = cores->pmus[core].type;
    if (event_part_on_core(resolver->event, core) < 0)
        event_add_part(resolver->set, resolver->event, core, attr);
}

/* One name has another code on each core type, and libpfm4 gives only the first. */
static void resolve_on_hybrid(struct resolver *resolver, const struct libpfm *libpfm,
                              const char *text)
{
    struct event *event = resolver->event;
    event->any_core = false;
    event->part_count = 0;
    add_core_part(resolver, event->only_part);
    if (model_prefix_length(text)) {
        event_time_other_cores(resolver->set, event, &resolver->cores);
        return;
    }
    struct libpfm_pmu pmu;
    for (int id = 0; libpfm_next_core(libpfm, &id, &pmu);) {
        char qualified[EVENT_TEXT_MAX + 1];
        struct encoded other;
        TEXT_PRINT(qualified, "%s::%s", pmu.name, text);
        if (pmu.is_present && encode(libpfm, qualified, &other) == 0)
            add_core_part(resolver, other.attr);
    }
}

static bool is_same_on_every_core(const struct encoded *encoded, const struct core_pmus *cores)
{
    return libpfm_is_architectural(&encoded->pmu) ||
           (pmu_is_arm(cores->pmus) && arm_code_is_common(encoded->attr.config));
}

enum outcome resolve_vendor(struct resolver *resolver, const char *text, const char **complaint)
{
    const struct libpfm *libpfm = libpfm_load();
    struct event *event = resolver->event;
    if (!libpfm)
        return NOT_MINE;
    struct encoded encoded;
    int status = encode(libpfm, text, &encoded);
    if (status == LIBPFM_NOT_FOUND && is_for_other_model(libpfm, text))
        return resolve_as_missing(event, CAUSE_OTHER_CPU);
    if (status != 0) {
        if (status != LIBPFM_NOT_FOUND)
            *complaint = libpfm->error_text(status);
        return NOT_MINE;
    }
    TEXT_PRINT(event->meaning, "%s::%s", encoded.pmu.name, text + model_prefix_length(text));
    event_add_part(resolver->set, event, 0, encoded.attr);
    event_classify(event);
    event->source = SOURCE_VENDOR;
    event->has_mode = encoded.has_mode;
    if (encoded.pmu.type == LIBPFM_SOCKET_PMU)
        event->cause = CAUSE_WHOLE_MACHINE;
    if (encoded.pmu.type != LIBPFM_CORE_PMU)
        return RESOLVED;
    const struct core_pmus *cores = resolver_cores(resolver);
    event->hardware = event->any_core = true;
    if (cores->count > 1 && !is_same_on_every_core(&encoded, cores))
        resolve_on_hybrid(resolver, libpfm, text);
    return RESOLVED;
}
