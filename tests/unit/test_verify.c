/* The verdicts that no emulator can bring about, on made-up readings. */
#include <string.h>

#include "format/notes.h"
#include "tool/cmd/doctor/verify/judge.h"
#include "unit.h"

static struct reading counted(double value, uint32_t notes)
{
    return (struct reading){.has_row = true,
                            .columns = 1,
                            .mean = value,
                            .lowest = value,
                            .highest = value,
                            .notes = notes};
}

START_TEST(misses_must_follow_the_working_set)
{
    static const struct {
        double small, large, large_ms;
        enum check_verdict verdict;
    } cases[] = {
        {40, 131000, 12, RIGHT},
        {90, 400000, 12, RIGHT},              /* with prefetches */
        {0, 0, 12, WRONG},                    /* stuck, and with no note */
        {131072, 131072, 12, WRONG},          /* it counts loads */
        {900000, 36000000, 12, WRONG},        /* it counts cycles */
        {7870, 7886, 0.3, CANNOT_BE_COUNTED}, /* the large set was no slower */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct check check = {.expected = 131040, .factor = 8};
        judge_walks(&check, (struct walk){counted(cases[i].small, 0), 0.3e6},
                    (struct walk){counted(cases[i].large, 0), cases[i].large_ms * 1e6});
        ck_assert_msg(check.verdict == cases[i].verdict, "case %zu: %s", i, check.remark);
    }
}
END_TEST

static enum check_verdict verdict_on_100(struct reading reading)
{
    struct check check = {.expected = 100, .factor = 1.01};
    judge_count(&check, reading);
    return check.verdict;
}

START_TEST(only_a_marked_estimate_may_be_rough)
{
    ck_assert_int_eq(verdict_on_100(counted(106, 0)), WRONG);
    ck_assert_int_eq(verdict_on_100(counted(94, 0)), WRONG);
    ck_assert_int_eq(verdict_on_100(counted(106, NOTE_MULTIPLEXED)), RIGHT);
    ck_assert_int_eq(verdict_on_100(counted(120, NOTE_MULTIPLEXED)), WRONG);
}
END_TEST

START_TEST(an_empty_cell_needs_a_reason)
{
    struct reading empty = {.has_row = true, .columns = 1, .empty_columns = 1};
    ck_assert_int_eq(verdict_on_100((struct reading){0}), WRONG);
    ck_assert_int_eq(verdict_on_100(empty), WRONG);
    empty.notes = NOTE_MULTIPLEXED;
    ck_assert_int_eq(verdict_on_100(empty), WRONG);
    empty.notes = NOTE_STUCK_ZERO;
    ck_assert_int_eq(verdict_on_100(empty), CANNOT_BE_COUNTED);
}
END_TEST

static enum check_verdict verdict_on_200(uint64_t samples, bool has_gaps)
{
    struct check check = {.expected = 200, .factor = 1.05};
    judge_samples(&check, (struct sample_reading){true, samples, has_gaps});
    return check.verdict;
}

START_TEST(samples_may_be_missing_only_if_their_file_says_so)
{
    ck_assert_int_eq(verdict_on_200(199, false), RIGHT);
    ck_assert_int_eq(verdict_on_200(100, false), WRONG);
    ck_assert_int_eq(verdict_on_200(100, true), CANNOT_BE_COUNTED);
    ck_assert_int_eq(verdict_on_200(400, true), WRONG);
}
END_TEST

UNIT_MAIN("verify", misses_must_follow_the_working_set, only_a_marked_estimate_may_be_rough,
          an_empty_cell_needs_a_reason, samples_may_be_missing_only_if_their_file_says_so)
