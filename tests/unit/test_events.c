/* The parser's properties, the plan, and the numbers that sysfs spells. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "events/generic.h"
#include "events/libpfm.h"
#include "events/metrics.h"
#include "events/portable.h"
#include "format/columns.h"
#include "unit.h"

#if __has_include(<perfmon/pfmlib.h>)
#include <perfmon/pfmlib.h>

#define SAME_PLACE(ours, our_field, theirs, their_field)                                \
    _Static_assert(offsetof(struct ours, our_field) == offsetof(theirs, their_field) && \
                       sizeof(struct ours) == sizeof(theirs),                           \
                   "libpfm.h differs from libpfm4's header")
SAME_PLACE(libpfm_pmu, type, pfm_pmu_info_t, type);
SAME_PLACE(libpfm_pmu, first_event, pfm_pmu_info_t, first_event);
SAME_PLACE(libpfm_pmu, fixed_counters, pfm_pmu_info_t, num_fixed_cntrs);
SAME_PLACE(libpfm_event, pmu, pfm_event_info_t, pmu);
SAME_PLACE(libpfm_event, attribute_count, pfm_event_info_t, nattrs);
SAME_PLACE(libpfm_attribute, type, pfm_event_attr_info_t, type);
_Static_assert(LIBPFM_NOT_FOUND == PFM_ERR_NOTFOUND && LIBPFM_USER == PFM_PLM3 &&
                   LIBPFM_PERF_EXTENDED == (int)PFM_OS_PERF_EVENT_EXT &&
                   LIBPFM_PMU_LIMIT >= (int)PFM_PMU_MAX,
               "libpfm.h differs from libpfm4's header");
#endif

#define NO_SYSFS "/nowhere"

static struct event_set set, copy;
static char error_storage[1024];

static int parse(const char *list)
{
    struct text error = TEXT_OVER(error_storage);
    memset(&set, 0, sizeof set);
    return events_parse(&set, list, NO_SYSFS, column_name_is_taken, &error);
}

static int column_index(const char *name)
{
    for (int i = 0; i < set.count; i++)
        if (strcmp(set.events[i].name, name) == 0)
            return i;
    return -1;
}

START_TEST(well_formed_lists_keep_their_events_and_groups)
{
    static const char *const names[] = {
        "cycles", "CS", "r1c2:u", "LLC-misses:k", "faults", "mem:0x8/8:w", "faults/name='a,}'/"};
    uint64_t seed = 4;
    for (int round = 0; round < 2000; round++) {
        char storage[2048];
        struct text list = TEXT_OVER(storage);
        int groups[EVENTS_MAX], count = 0, group_count = 0;
        for (uint64_t items = 1 + random_below(&seed, 12); items > 0; items--) {
            int members = (int)random_below(&seed, 4);
            group_count += members > 0;
            text_put(&list, members ? "{" : "");
            for (int i = 0; i < MAX_OF(members, 1); i++) {
                text_format(&list, "%s%.*s%s", i ? "," : "", (int)random_below(&seed, 3), "  ",
                            names[random_below(&seed, COUNT_OF(names))]);
                groups[count++] = members ? group_count : 0;
            }
            text_put(&list, members ? "} ," : ",");
        }
        ck_assert_msg(parse(list.data) == 0, "%s: %s", list.data, error_storage);
        ck_assert_int_eq(set.count, count);
        for (int i = 0; i < count; i++)
            ck_assert(set.events[i].typed_group == groups[i] &&
                      column_index(set.events[i].name) == i);
    }
}
END_TEST

START_TEST(any_text_gives_events_or_an_error)
{
    static const char *const pieces[] = {"cs", "cycles", ",", ",", "{", "}", ":", "u",    "/",
                                         "=",  "'",      " ", "r", "1", "*", "@", "mem:", "name"};
    uint64_t seed = 7;
    for (int round = 0; round < 1500; round++) {
        char storage[128];
        struct text list = TEXT_OVER(storage);
        for (uint64_t left = random_below(&seed, 9); left > 0; left--)
            text_put(&list, pieces[random_below(&seed, COUNT_OF(pieces))]);
        errno = EDOM;
        int status = parse(list.data);
        ck_assert_int_eq(errno, EDOM);
        ck_assert_msg(status == 0 ? set.count > 0 && !*error_storage : *error_storage, "%s",
                      list.data);
        for (int i = 0; i < set.count; i++)
            ck_assert(set.events[i].part_count > 0 || set.events[i].fault != FAULT_NONE);
    }
}
END_TEST

START_TEST(no_event_takes_a_column_of_the_report)
{
    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (column_is_of_waits(column)) /* their files have no events */
            continue;
        char list[128];
        const char *name = column_table[column].name;
        snprintf(list, sizeof list, "cs/name=%s/,%s", name, name);
        ck_assert_msg(parse(list) == -EINVAL && set.count == 2 && column_index(name) < 0, "%s",
                      name);
        ck_assert_int_eq(set.events[0].fault, FAULT_UNKNOWN_NAME);
    }
    ck_assert_int_eq(parse("cs/name=x" RAW_VALUE_SUFFIX "/"), -EINVAL);
}
END_TEST

START_TEST(metrics_and_sets_use_the_names_of_columns)
{
    for (size_t i = 0; i < metric_count; i++) {
        const char *formula = metric_table[i].formula;
        ck_assert_uint_lt(strnlen(formula, sizeof metric_table->formula),
                          sizeof metric_table->formula);
        for (struct span name; metric_next_name(&formula, &name);) {
            char event[32];
            snprintf(event, sizeof event, "%.*s", SPAN_ARGUMENTS(name));
            if (metric_named(name))
                ck_assert_msg(metric_named(name) < &metric_table[i], "%s stands below", event);
            else if (!metric_name_is_time(name))
                ck_assert_msg(parse(event) == 0 && column_index(event) == 0, "%s", event);
        }
    }
    for (size_t i = 0; i < named_set_count; i++)
        ck_assert_msg(parse(named_set_table[i].name) == 0 && set.count > 1, "%s",
                      named_set_table[i].name);
    ck_assert_str_eq(modifiers_after(span_of("cycles"), "cycles:u"), ":u");
    ck_assert_ptr_null(modifiers_after(span_of("cycles"), "cycles#2"));
}
END_TEST

START_TEST(a_plan_restores_the_set_unless_anything_differs)
{
    static char storage[EVENT_PLAN_MAX];
    struct text plan = TEXT_OVER(storage);
    const char *list = "{cycles,r1a8}:u,mem:0x10:w,runqueue-wait,nonsense";
    parse(list);
    set.user_only = true;
    events_write_plan(&set, list, NO_SYSFS, &plan);
    ck_assert(!events_read_plan(&copy, "cycles", NO_SYSFS, plan.data));
    ck_assert(!events_read_plan(&copy, NULL, NO_SYSFS, plan.data));
    ck_assert(!events_read_plan(&copy, list, "/sys", plan.data));
    for (size_t at = 0; at < plan.length; at++) {
        char kept = plan.data[at];
        plan.data[at] = at % 2 ? '\0' : kept == '1' ? '2' : '1';
        ck_assert(!events_read_plan(&copy, list, NO_SYSFS, plan.data) && copy.count == 0);
        plan.data[at] = kept;
    }
    ck_assert(events_read_plan(&copy, list, NO_SYSFS, plan.data));
    ck_assert(copy.count == 5 && copy.user_only);
    for (int i = 0; i < copy.count; i++)
        ck_assert_mem_eq(&copy.events[i], &set.events[i], offsetof(struct event, parts));
}
END_TEST

START_TEST(scales_keep_their_precision)
{
    struct event_scale scale;
    ck_assert(scale_parse("2.3283064365386962890625e-10", &scale)); /* 2^-32 */
    ck_assert_uint_eq(scale_apply(UINT64_C(1) << 62, scale, 6), UINT64_C(1073741824000000));
    ck_assert(scale_parse("6.103515625e-5", &scale) && scale_apply(3 << 13, scale, 0) == 2);
    ck_assert(scale_parse("64", &scale) && scale_apply(5, scale, 0) == 320);
    ck_assert(scale_parse("1E+30", &scale) && scale_apply(1, scale, 0) == UINT64_MAX);
    ck_assert_uint_eq(scale_apply(7, (struct event_scale){0}, 3), 7000);
    const char *wrong[] = {"", "0", "-1", "1.2.3", "1e", "1e999", "2 J"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        ck_assert_msg(!scale_parse(wrong[i], &scale), "%s", wrong[i]);
}
END_TEST

START_TEST(ranges_are_read_in_turn)
{
    const char *cursor = "0-3,8,9-2";
    unsigned first, last;
    ck_assert(range_next(&cursor, &first, &last) && first == 0 && last == 3);
    ck_assert(range_next(&cursor, &first, &last) && first == 8 && last == 8);
    ck_assert(!range_next(&cursor, &first, &last));
}
END_TEST

UNIT_MAIN("events", well_formed_lists_keep_their_events_and_groups,
          any_text_gives_events_or_an_error, no_event_takes_a_column_of_the_report,
          metrics_and_sets_use_the_names_of_columns,
          a_plan_restores_the_set_unless_anything_differs, scales_keep_their_precision,
          ranges_are_read_in_turn)
