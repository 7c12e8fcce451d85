/* lookup.c: which source an event's text belongs to. */
#include <errno.h>

#include "events/generic.h"
#include "events/resolve.h"
#include "events/tracepoint.h"

enum outcome resolve_name(struct resolver *resolver, struct span name, struct text *spelling)
{
    struct event *event = resolver->event;
    struct generic_code generic;
    uint64_t code;
    if (generic_find(name, &generic, spelling)) {
        event_encode(event, generic.type, generic.config);
        event->source = SOURCE_GENERIC;
        event->twin = generic.twin;
        event->from_twin = twin_is_only_source(generic.twin);
        return RESOLVED;
    }
    if (raw_code_parse(name, &code)) {
        event_encode(event, PERF_TYPE_RAW, code);
        event->source = SOURCE_RAW;
        return RESOLVED;
    }
    const char *portable = resolve_portable(resolver, name);
    if (portable && spelling)
        text_put(spelling, portable);
    return portable ? RESOLVED : NOT_MINE;
}

/* Goes on to the modifiers, if the name before them was resolved. */
static enum outcome with_modifiers(struct resolver *resolver, enum outcome outcome,
                                   const char *modifiers)
{
    return outcome == RESOLVED ? resolver_take_modifiers(resolver, modifiers) : outcome;
}

/* libpfm4 has its own modifiers. perf's, which it does not know, may follow them. */
static enum outcome try_vendor(struct resolver *resolver, const char **complaint)
{
    const char *text = resolver->text;
    enum outcome outcome = resolve_vendor(resolver, text, complaint);
    size_t length = span_of(text).length;
    while (length > 0 && text[length] != ':')
        length--;
    if (outcome != NOT_MINE || !length || modifiers_add(&(struct modifiers){0}, text + length))
        return outcome;
    char shorter[EVENT_TEXT_MAX + 1];
    outcome = resolve_vendor(resolver, TEXT_PRINT(shorter, "%.*s", (int)length, text), complaint);
    return with_modifiers(resolver, outcome, text + length);
}

/* Manuals write in capitals what sysfs lists in small letters. This serves where libpfm4 is
 * missing or older than the CPU. */
static enum outcome try_small_letters(struct resolver *resolver, struct span name)
{
    char small[PMU_NAME_SIZE];
    if (name.length >= sizeof small)
        return NOT_MINE;
    for (size_t i = 0; i < name.length; i++) {
        char letter = name.start[i];
        small[i] = letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
    }
    return resolve_listed(resolver, (struct span){small, name.length}, false);
}

static bool is_common_system(struct span system)
{
    char name[32];
    return list_has_match("block,btrfs,cgroup,compaction,exceptions,ext4,filelock,filemap,"
                          "huge_memory,io_uring,ipi,irq*,kmem,kprobes,kvm,lock,migrate,mmap*,napi,"
                          "net,nfs*,nvme,pagemap,power,probe*,raw_syscalls,rcu,sched,sdt_*,signal,"
                          "skb,sock,syscalls,task,tcp,timer,tlb,udp,uprobes,vmscan,workqueue,"
                          "writeback,xfs",
                          SPAN_COPY(name, system));
}

static bool is_in_capitals(struct span name)
{
    return span_until(name.start, "abcdefghijklmnopqrstuvwxyz").length >= name.length;
}

/* Without tracefs, a tracepoint cannot be told from a slip of the hand, except by its system. */
static enum outcome try_hidden_tracepoint(struct resolver *resolver, struct span system)
{
    struct span name = span_until(span_end(system) + 1, ":");
    int status = name.length ? tracefs_status(resolver->set->sysfs) : 0;
    if (status == 0)
        return NOT_MINE;
    if (is_in_capitals(system)) /* as a vendor's EVENT:MASK is, and no system */
        return NOT_MINE;
    if (!is_common_system(system))
        return reject_unknown(resolver, "if it is a tracepoint: tracefs cannot be read");
    resolver->event->source = SOURCE_TRACEPOINT;
    resolver->event->cause = CAUSE_NO_TRACEFS;
    resolver->event->fault = status == -EACCES ? FAULT_DENIED : FAULT_UNSUPPORTED;
    return resolver_take_modifiers(resolver, span_end(name));
}

static enum outcome resolve_outside_names(struct resolver *resolver, struct span name,
                                          bool modifiers_follow)
{
    const char *complaint = NULL;
    enum outcome outcome = resolve_tracepoint(resolver);
    if (outcome != NOT_MINE)
        return outcome;
    if (modifiers_follow)
        outcome = with_modifiers(resolver, resolve_listed(resolver, name, true), span_end(name));
    if (outcome == NOT_MINE)
        outcome = try_vendor(resolver, &complaint);
    if (outcome == NOT_MINE && modifiers_follow)
        outcome = with_modifiers(resolver, try_small_letters(resolver, name), span_end(name));
    if (outcome != NOT_MINE)
        return outcome;
    if (resolve_name(resolver, name, NULL) == RESOLVED) /* the modifiers are at fault */
        return resolver_take_modifiers(resolver, span_end(name));
    if (!modifiers_follow && !complaint && *name.start != '@')
        outcome = try_hidden_tracepoint(resolver, name);
    if (list_has_match("duration_time*,user_time*,system_time*", resolver->text))
        complaint = "every row has wall_ns, user_ns and system_ns";
    return outcome == NOT_MINE ? reject_unknown(resolver, complaint) : outcome;
}

enum outcome resolve_text(struct resolver *resolver, struct text *spelling)
{
    if (after_prefix(resolver->text, "mem:"))
        return resolve_breakpoint(resolver);
    if (*span_end(span_until(resolver->text, "/")))
        return resolve_terms(resolver);
    struct span name = span_until(resolver->text, ":");
    struct modifiers modifiers = resolver->modifiers;
    bool modifiers_follow = !modifiers_add(&modifiers, span_end(name));
    if (!modifiers_follow || resolve_name(resolver, name, spelling) == NOT_MINE)
        return resolve_outside_names(resolver, name, modifiers_follow);
    resolver->modifiers = modifiers;
    return RESOLVED;
}
