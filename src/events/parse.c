/* parse.c: from a list to a set: named sets and patterns, column names, and the first grouping. */
#include <errno.h>
#include <string.h>

#include "events/cores.h"
#include "events/metrics.h"
#include "events/portable.h"
#include "events/resolve.h"
#include "events/syntax.h"
#include "events/tracepoint.h"

enum {
    REPEAT_SUFFIX_SIZE = 3 /* "#64" */
};

struct parser {
    struct resolver resolver;
    const char *list;
    struct list_item item;
    uint64_t brought; /* a bit for each event that only a named set has asked for */
    bool too_many;
    bool (*is_taken)(const char *name);
};

static bool is_reserved(const struct parser *parser, const char *name)
{
    return parser->is_taken && parser->is_taken(name);
}

static int index_of_column(const struct event_set *set, const char *name)
{
    for (int i = 0; i < set->count; i++)
        if (strcmp(set->events[i].name, name) == 0)
            return i;
    return -1;
}

/* What the modifiers mean for how the count can be trusted. */
static void follow_modes(struct event *event)
{
    const struct perf_event_attr *attr = event->parts;
    if (!event->part_count)
        return;
    event->never_idle &= event_counts_user_mode(event) && !event->timer_parts;
    if (!event->has_mode)
        return;
    event->twin = TWIN_NONE;
    event->unfiltered =
        attr->type == PERF_TYPE_SOFTWARE && (attr->exclude_user || attr->exclude_kernel) &&
        (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* Resolves the text into the resolver's event, and spells its column. */
static enum outcome resolve_event(struct parser *parser, const struct modifiers *shared,
                                  struct text *column)
{
    struct resolver *resolver = &parser->resolver;
    resolver->modifiers = *shared;
    resolver->given_name = (struct span){0};
    if (resolve_text(resolver, column) == REJECTED)
        return REJECTED;
    event_correct_generic(resolver->event, resolver->set->sysfs);
    if (resolver->event->from_twin) /* it has no modes, so "@sched:u" keeps it as it is */
        resolver->modifiers = (struct modifiers){0};
    modifiers_apply(&resolver->modifiers, resolver->event);
    follow_modes(resolver->event);
    if (column->length) {
        modifiers_write(&resolver->modifiers, column);
    } else if (resolver->given_name.length) {
        text_put_bytes(column, resolver->given_name.start, resolver->given_name.length);
        if (is_reserved(parser, column->data))
            return reject(resolver, resolver->given_name.start, "the report has such a column");
    } else {
        text_put(column, resolver->text);
        modifiers_write(shared, column);
    }
    if (column->overflowed)
        return reject(resolver, resolver->text,
                      "a column's name has at most %zu bytes; give a shorter one with name=",
                      column->capacity - 1);
    return RESOLVED;
}

static void name_column(const struct event_set *set, struct event *event, const char *wanted,
                        bool is_taken)
{
    struct text name = TEXT_OVER(event->name);
    text_put(&name, wanted);
    size_t length = name.length;
    for (unsigned number = 2; is_taken; number++) {
        text_cut(&name, length);
        text_format(&name, "#%u", number);
        is_taken = index_of_column(set, name.data) >= 0;
    }
}

static void add_event(struct parser *parser, const char *text, const struct modifiers *shared,
                      bool is_brought)
{
    struct resolver *resolver = &parser->resolver;
    struct event_set *set = resolver->set;
    if (set->count == EVENTS_MAX) {
        parser->too_many = true;
        return;
    }
    struct event *event = &set->events[set->count];
    char storage[EVENT_NAME_SIZE - REPEAT_SUFFIX_SIZE];
    struct text column = TEXT_OVER(storage);
    resolver->event = event;
    resolver->text = text;
    bool is_taken = false;
    if (resolve_event(parser, shared, &column) == REJECTED) {
        *event = (struct event){.fault = FAULT_UNKNOWN_NAME};
        column = TEXT_OVER(storage);
        text_put(&column, text);
        is_taken = is_reserved(parser, column.data);
    }
    /* A named set brings only what the list does not have, before or after it. */
    int namesake = index_of_column(set, column.data);
    if (namesake >= 0 && (is_brought || parser->brought >> namesake & 1)) {
        if (!is_brought)
            parser->brought &= ~(UINT64_C(1) << namesake);
        *event = (struct event){0};
        return;
    }
    name_column(set, event, column.data, is_taken || namesake >= 0);
    event->typed_group = (uint8_t)MIN_OF(parser->item.group, UINT8_MAX);
    if (is_brought)
        parser->brought |= UINT64_C(1) << set->count;
    set->count++;
}

static const struct built_in_metric *metric_here(struct parser *parser, struct span name)
{
    const struct built_in_metric *first = metric_named(name);
    return first ? metric_for_core(first, resolver_core_kind(&parser->resolver, 0)) : NULL;
}

/* Adds the events of a named set or of a formula. */
static void add_members(struct parser *parser, const char *members, const struct modifiers *shared)
{
    for (struct span member; metric_next_name(&members, &member);) {
        const struct built_in_metric *metric = metric_here(parser, member);
        char copy[32];
        if (metric)
            add_members(parser, metric->formula, shared);
        else if (!metric_name_is_time(member))
            add_event(parser, SPAN_COPY(copy, member), shared, true);
    }
}

/* What a name stands for if it is a set, a metric after an @, or a preset of PAPI's that takes
 * several events on this CPU. Else NULL. */
static const char *members_of(struct parser *parser, struct span name)
{
    const struct named_set *set = named_set_find(name);
    if (set)
        return set->events;
    if (*name.start == '@') {
        const struct built_in_metric *any =
            metric_named((struct span){name.start + 1, name.length - 1});
        return any ? any->name : NULL;
    }
    const struct built_in_metric *metric = metric_here(parser, name);
    return metric && metric->form == METRIC_COUNT ? metric->formula : NULL;
}

static bool add_named_set(struct parser *parser, const char *text, struct modifiers shared)
{
    struct span name = span_until(text, ":");
    const char *members = members_of(parser, name);
    if (!members || modifiers_add(&shared, span_end(name)))
        return false;
    add_members(parser, members, &shared);
    return true;
}

struct pattern {
    struct parser *parser;
    struct modifiers shared;
    bool matched;
};

static bool add_match(const char *name, void *context)
{
    struct pattern *pattern = context;
    pattern->matched = true;
    add_event(pattern->parser, name, &pattern->shared, false);
    return !pattern->parser->too_many;
}

static bool add_tracepoint_pattern(struct parser *parser, const char *text, struct modifiers shared)
{
    struct span system = span_until(text, ":/");
    if (*span_end(system) != ':' || !*span_end(span_until(text, "*?")))
        return false;
    struct span name = span_until(span_end(system) + 1, ":");
    struct pattern pattern = {parser, shared, false};
    if (!modifiers_add(&pattern.shared, span_end(name)))
        tracepoints_visit(parser->resolver.set->sysfs, system, name, add_match, &pattern);
    return pattern.matched;
}

static int refuse(struct parser *parser, const char *at, const char *fault, int limit)
{
    struct resolver *resolver = &parser->resolver;
    struct event_set *set = resolver->set;
    text_format(resolver->error,
                "bad event list at position %zu: ", (size_t)(at - parser->list) + 1);
    if (limit)
        text_format(resolver->error, "the limit is %d ", limit);
    text_put(resolver->error, fault);
    if (*at && !limit) {
        char storage[24];
        struct text near = TEXT_OVER(storage);
        text_put(&near, at);
        text_put(resolver->error, " (at '");
        text_put_printable(resolver->error, near.data);
        text_put(resolver->error, near.overflowed ? "...')" : "')");
    }
    memset(set->events, 0, (size_t)set->count * sizeof *set->events);
    set->count = 0;
    return -EINVAL;
}

/* Returns NULL, or the place at which the modifiers of the item's group are wrong. */
static const char *take_group_modifiers(const struct list_item *item, struct modifiers *modifiers)
{
    char storage[80];
    struct text copy = TEXT_OVER(storage);
    text_put_bytes(&copy, item->group_modifiers.start, item->group_modifiers.length);
    *modifiers = (struct modifiers){0};
    const char *fault = copy.overflowed ? copy.data : modifiers_add(modifiers, copy.data);
    return fault ? item->group_modifiers.start + (fault - copy.data) : NULL;
}

/* Finds what makes the whole list unreadable, before any name is looked up. */
static int check_list(struct parser *parser)
{
    size_t length = 0;
    while (parser->list[length])
        if (++length > EVENT_LIST_MAX)
            return refuse(parser, parser->list + EVENT_LIST_MAX, "bytes", EVENT_LIST_MAX);
    struct list_reader reader = {.at = parser->list};
    struct list_item item;
    struct modifiers modifiers;
    int count = 0;
    while (list_read(&reader, &item)) {
        const char *fault = take_group_modifiers(&item, &modifiers);
        if (fault)
            return refuse(parser, fault, "unknown modifier", 0);
        if (item.text.length > EVENT_TEXT_MAX)
            return refuse(parser, item.text.start, "bytes for one event", EVENT_TEXT_MAX);
        if (++count > EVENTS_MAX)
            return refuse(parser, item.text.start, "events", EVENTS_MAX);
    }
    if (reader.fault || count == 0)
        return refuse(parser, reader.at, reader.fault ? reader.fault : "it has no event", 0);
    return 0;
}

static void add_item(struct parser *parser)
{
    char text[EVENT_TEXT_MAX + 1];
    struct modifiers shared;
    SPAN_COPY(text, parser->item.text);
    take_group_modifiers(&parser->item, &shared);
    parser->resolver.position = (size_t)(parser->item.text.start - parser->list) + 1;
    if (!add_named_set(parser, text, shared) && !add_tracepoint_pattern(parser, text, shared))
        add_event(parser, text, &shared, false);
}

/* Assumes that all hardware events fit the PMU at once. counters_open_first checks that. */
static bool may_share_group(const struct event *a, const struct event *b)
{
    if (!a->part_count || !b->part_count || a->hardware != b->hardware)
        return false;
    if (event_is_software(a) || event_is_software(b))
        return event_is_software(a) && event_is_software(b);
    if (a->typed_group || b->typed_group)
        return a->typed_group == b->typed_group &&
               (a->hardware || a->parts->type == b->parts->type);
    return a->hardware && !event_stands_alone(a) && !event_stands_alone(b);
}

static void form_groups(struct event_set *set)
{
    for (int i = 0; i < set->count; i++) {
        int leader = 0;
        while (leader < i && !may_share_group(&set->events[leader], &set->events[i]))
            leader++;
        set->events[i].group = (uint8_t)leader;
    }
}

/* On x86 the generic events are right as they are unless the CPU is hybrid, and finding that out
 * can wait until one of them has opened: most virtual machines have no PMU. */
static bool fits_at_once(const struct resolver *resolver)
{
    bool has_hardware = false;
    for (int i = 0; i < resolver->set->count; i++)
        has_hardware |= resolver->set->events[i].hardware;
#ifdef __x86_64__
    has_hardware &= resolver->cores.count >= 0 || strcmp(resolver->set->sysfs, "/sys") != 0;
#endif
    return has_hardware;
}

static int add_items(struct parser *parser)
{
    struct resolver *resolver = &parser->resolver;
    size_t error_start = resolver->error->length;
    for (struct list_reader reader = {.at = parser->list}; list_read(&reader, &parser->item);) {
        add_item(parser);
        if (parser->too_many) {
            text_cut(resolver->error, error_start);
            return refuse(parser, parser->item.text.start, "events", EVENTS_MAX);
        }
    }
    form_groups(resolver->set);
    if (fits_at_once(resolver))
        events_fit_to(resolver->set, resolver_cores(resolver));
    return resolver->failed ? -EINVAL : 0;
}

int events_parse(struct event_set *set, const char *list, const char *sysfs,
                 bool (*is_taken)(const char *name), struct text *error)
{
    struct parser parser = {.is_taken = is_taken,
                            .resolver = {.set = set, .error = error, .cores.count = -1},
                            .list = list ? list : DEFAULT_EVENTS};
    set->is_default = !list;
    set->sysfs = sysfs ? sysfs : "/sys";
    int saved_errno = errno; /* libpfm4 changes it */
    int status = check_list(&parser);
    if (status == 0)
        status = add_items(&parser);
    errno = saved_errno;
    return status;
}
