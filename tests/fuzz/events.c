/* events.c: any bytes as an event list, a plan and a sysfs scale. The first picks the machine. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "events/event.h"

static const char *const machines[] = {"machines/intel",      "machines/hybrid",   "machines/amd",
                                       "machines/big-little", "machines/neoverse", "machines/riscv",
                                       "machines/no-pmu",     "machines/absent"};

static struct event_set set, copy;

static void check_event(const struct event *event, int status)
{
    assert(event->name[0] && event->part_count <= EVENT_PARTS_MAX);
    assert(event->part_count > 0 || event->fault != FAULT_NONE);
    assert(status < 0 || event->fault != FAULT_UNKNOWN_NAME);
    for (const struct event *other = set.events; other < event; other++)
        assert(strcmp(other->name, event->name) != 0);
}

static void check_plan(const char *list, const char *sysfs)
{
    static char storage[2 * EVENT_PLAN_MAX];
    struct text plan = TEXT_OVER(storage);
    events_write_plan(&set, list, sysfs, &plan);
    memset(&copy, 0, sizeof copy);
    assert(events_read_plan(&copy, list, sysfs, plan.data) && copy.count == set.count);
    for (int i = 0; i < set.count; i++) {
        char first_storage[1024], second_storage[1024];
        struct text first = TEXT_OVER(first_storage), second = TEXT_OVER(second_storage);
        event_describe(&set.events[i], &first);
        event_describe(&copy.events[i], &second);
        assert(strcmp(first.data, second.data) == 0);
    }
}

/* Each unknown name is compared with all of libpfm4's, so a model with few is many times faster. */
__attribute__((constructor)) static void choose_small_model(void)
{
#ifdef __x86_64__
    setenv("LIBPFM_FORCE_PMU", "tmt", 0);
#endif
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const char *sysfs = machines[data[0] % COUNT_OF(machines)];
    char *list = strndup((const char *)data + 1, size - 1);
    char storage[2048];
    struct text error = TEXT_OVER(storage);

    memset(&set, 0, sizeof set);
    assert(!events_read_plan(&set, NULL, sysfs, list));
    int status = events_parse(&set, list, sysfs, NULL, &error);
    assert((status < 0) == (error.length > 0) && !strchr(error.data, '\n'));
    assert(set.count <= EVENTS_MAX && (status < 0 || set.count > 0));
    for (int i = 0; i < set.count; i++)
        check_event(&set.events[i], status);
    check_plan(list, sysfs);

    struct event_scale scale;
    if (scale_parse(list, &scale))
        assert(scale_apply(1000, scale, 0) <= scale_apply(1001, scale, 0));
    free(list);
    return 0;
}
