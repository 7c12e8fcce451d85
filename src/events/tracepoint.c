#include "events/tracepoint.h"

#include <errno.h>

#include "events/generic.h"
#include "events/resolve.h"
#include "sys/file.h"
#include "sys/syscall.h"

/* Puts tracefs's folder into path. */
static int find_tracefs(const char *sysfs, struct text *path)
{
    static const char places[][24] = {"kernel/tracing", "kernel/debug/tracing"};
    int status = -ENOENT;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        text_cut(path, 0);
        text_format(path, "%s/%s", sysfs, places[i]);
        size_t length = path->length;
        text_put(path, "/events");
        long found = sys_call(SYS_faccessat, AT_FDCWD, path->data, R_OK | X_OK);
        text_cut(path, length);
        if (found == 0)
            return 0;
        if (found == -EACCES)
            status = -EACCES;
    }
    return status;
}

int tracefs_status(const char *sysfs)
{
    char storage[PMU_PATH_SIZE];
    struct text path = TEXT_OVER(storage);
    return find_tracefs(sysfs, &path);
}

struct walk {
    struct text path;
    struct span system, name;
    const char *current_system;
    name_visitor *visit;
    void *context;
    bool more;
};

static bool visit_name(const char *name, void *context)
{
    struct walk *walk = context;
    if (!wildcard_matches(walk->name.start, walk->name.length, name))
        return true;
    size_t length = walk->path.length;
    text_format(&walk->path, "/%s/id", name);
    bool is_event = file_exists(walk->path.data);
    text_cut(&walk->path, length);
    char whole[EVENT_NAME_SIZE];
    if (is_event)
        walk->more =
            walk->visit(TEXT_PRINT(whole, "%s:%s", walk->current_system, name), walk->context);
    return walk->more;
}

static bool visit_system(const char *system, void *context)
{
    struct walk *walk = context;
    if (!wildcard_matches(walk->system.start, walk->system.length, system))
        return true;
    size_t length = walk->path.length;
    text_format(&walk->path, "/%s", system);
    walk->current_system = system;
    folder_visit(walk->path.data, visit_name, walk);
    text_cut(&walk->path, length);
    return walk->more;
}

int tracepoints_visit(const char *sysfs, struct span system, struct span name, name_visitor *visit,
                      void *context)
{
    char storage[PMU_PATH_SIZE];
    struct walk walk = {TEXT_OVER(storage), system, name, NULL, visit, context, true};
    int status = find_tracefs(sysfs, &walk.path);
    text_put(&walk.path, "/events");
    return status < 0 ? status : folder_visit(walk.path.data, visit_system, &walk);
}

/* Whether the file has a line that starts "p:system/name " or "r:system/name ". */
static bool defines_probe(const char *path, struct span system, struct span name)
{
    char storage[EVENT_NAME_SIZE], chunk[256];
    struct text wanted = TEXT_OVER(storage);
    text_format(&wanted, ":%.*s/%.*s ", SPAN_ARGUMENTS(system), SPAN_ARGUMENTS(name));
    int fd = sys_open(path, O_RDONLY, 0);
    if (fd < 0)
        return false;
    size_t matched = 0;
    for (long got; matched < wanted.length && (got = sys_read(fd, chunk, sizeof chunk)) > 0;)
        for (long i = 0; i < got && matched < wanted.length; i++)
            if (chunk[i] == wanted.data[matched])
                matched++;
            else
                matched = chunk[i] == ':' ? 1 : 0;
    sys_close(fd);
    return matched == wanted.length;
}

enum outcome resolve_tracepoint(struct resolver *resolver)
{
    struct span system = span_until(resolver->text, ":");
    if (!*span_end(system))
        return NOT_MINE;
    struct span name = span_until(span_end(system) + 1, ":");
    char storage[PMU_PATH_SIZE];
    struct text path = TEXT_OVER(storage);
    if (!system.length || !name.length || find_tracefs(resolver->set->sysfs, &path) < 0)
        return NOT_MINE;
    size_t tracefs_length = path.length;
    text_format(&path, "/events/%.*s/%.*s/id", SPAN_ARGUMENTS(system), SPAN_ARGUMENTS(name));
    long id;
    int status = file_read_integer(path.data, &id);
    if (status < 0 && status != -EACCES)
        return NOT_MINE;
    struct event *event = resolver->event;
    event->source = SOURCE_TRACEPOINT;
    if (status < 0) {
        event->fault = FAULT_DENIED;
        event->cause = CAUSE_NO_TRACEFS;
    } else {
        event_encode(event, PERF_TYPE_TRACEPOINT, (uint64_t)id);
        /* The kernel tells the mode by the registers that a tracepoint hands over: only those of
         * system calls and uprobes hand over the user's. */
        text_cut(&path, tracefs_length);
        text_put(&path, "/uprobe_events");
        event->kernel_only =
            !span_is(system, "syscalls") && !defines_probe(path.data, system, name);
    }
    return resolver_take_modifiers(resolver, span_end(name));
}
