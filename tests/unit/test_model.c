/* How columns add up, and which files belong to a report. */
#include <stdio.h>

#include "format/file_name.h"
#include "format/path.h"
#include "tool/model/group.h"
#include "unit.h"

enum { ROWS = 20, PARTS = 3 };

static void add_row(struct group *group, const struct amounts *amounts, uint64_t end_ns,
                    uint64_t value)
{
    struct loaded_count counts[AMOUNTS_MAX] = {0};
    struct loaded_row row = {
        .start_ns = end_ns, .amounts = amounts, .amount_count = amounts->count, .counts = counts};
    for (int column = 0; column < COLUMN_COUNT; column++)
        row.text[column] = "";
    for (int amount = AMOUNT_FIRST_EVENT; amount < amounts->count; amount++)
        counts[amount] = (struct loaded_count){value, value != 0, true};
    group_add_row(group, &row);
}

START_TEST(a_column_adds_up_as_it_says_however_the_rows_are_grouped)
{
    struct amounts amounts;
    amounts_init(&amounts);
    int sum = amounts_add(&amounts, "sum", IN_MAIN), most = amounts_add(&amounts, "most", IN_MAIN);
    int last = amounts_add(&amounts, "last", IN_MAIN);
    amounts.list[most].adding = ADDS_LARGEST;
    amounts.list[last].adding = ADDS_LATEST;
    for (uint64_t seed = 1, round = 0; round < 200; round++) {
        struct group parts[PARTS] = {0}, whole = {0};
        uint64_t total = 0, largest = 0, latest = 0, latest_ns = 0;
        for (uint64_t index = 0; index < ROWS; index++) {
            uint64_t end_ns = random_below(&seed, 1000) * ROWS + index + 1;
            uint64_t value = random_below(&seed, 4) ? random_below(&seed, 1000) : 0; /* or empty */
            add_row(&parts[random_below(&seed, PARTS)], &amounts, end_ns, value);
            total += value;
            largest = MAX_OF(largest, value);
            latest = value && end_ns > latest_ns ? value : latest;
            latest_ns = value ? MAX_OF(latest_ns, end_ns) : latest_ns;
        }
        for (struct group *part = parts; part < parts + PARTS; group_release(part++))
            group_add_group(&whole, part);
        ck_assert_double_eq(group_figure(&whole, sum), total);
        ck_assert_double_eq(group_figure(&whole, most), largest);
        ck_assert_double_eq(group_figure(&whole, last), latest);
        group_release(&whole);
    }
    amounts_free(&amounts);
}

START_TEST(every_name_that_is_written_leads_back_to_its_report_alone)
{
    static const char *const bases[] = {"job", "a.b", "r1", "x.7", "regions"};
    static const char *const rotations[] = {"",       "",          ".1",
                                            ".14.gz", "-20260131", ".2026-01-31_09.zst"};
    static const struct {
        const char *ending;
        enum file_kind kind;
        enum scope scope;
    } endings[] = {
        {".csv", FILE_ROWS, SCOPE_THREAD},
        {".regions.csv", FILE_ROWS, SCOPE_REGION},
        {".intervals.csv", FILE_ROWS, SCOPE_INTERVAL},
        {".energy.csv", FILE_ROWS, SCOPE_ENERGY},
        {OUTCOME_ENDING, FILE_OUTCOME, SCOPE_THREAD},
        {".4711" SAMPLES_ENDING, FILE_SAMPLES, SCOPE_THREAD},
        {".4711-2" TRACE_ENDING, FILE_TRACE, SCOPE_THREAD},
    };
    for (uint64_t seed = 2, round = 0; round < 2000; round++) {
        size_t base = random_below(&seed, COUNT_OF(bases));
        size_t ending = random_below(&seed, COUNT_OF(endings));
        bool is_rank = random_below(&seed, 2), is_numbered = random_below(&seed, 2);
        char name[64], report[16];
        const char *rotation = endings[ending].kind == FILE_OUTCOME
                                   ? ""
                                   : rotations[random_below(&seed, COUNT_OF(rotations))];
        snprintf(name, sizeof name, "%s%s%s%s%s", bases[base], is_rank ? ".r12" : "",
                 is_numbered ? ".3" : "", endings[ending].ending, rotation);
        ck_assert_str_eq(name + file_name_live_length(name), rotation);
        enum kinship own = *rotation ? KIN_ROTATED : KIN_OWN;
        for (size_t other = 0; other < COUNT_OF(bases); other++) {
            struct file_role role;
            snprintf(report, sizeof report, "%s.csv", bases[other]);
            ck_assert_msg(file_name_belongs(name, report, &role) == (other == base), "%s", name);
            if (other != base)
                continue;
            ck_assert(role.kind == endings[ending].kind && role.scope == endings[ending].scope);
            ck_assert(role.kinship == (is_numbered ? KIN_NUMBERED : is_rank ? KIN_RANK : own));
        }
    }
}

UNIT_MAIN("model", a_column_adds_up_as_it_says_however_the_rows_are_grouped,
          every_name_that_is_written_leads_back_to_its_report_alone)
