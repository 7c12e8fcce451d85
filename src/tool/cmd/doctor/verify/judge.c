#include "tool/cmd/doctor/verify/judge.h"

#include <math.h>
#include <stdlib.h>

#include "format/notes.h"
#include "tool/base/figure.h"
#include "tool/base/message.h"

/* For a count that is scaled up, or that holds the kernel's work too. */
#define ROUGH_FACTOR 1.10

/* Memory is some 50 times as slow as the first cache. */
#define LEAST_SLOWDOWN 3

void check_conclude(struct check *check, enum check_verdict verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(check->remark, sizeof check->remark, format, arguments);
    va_end(arguments);
    check->verdict = verdict;
}

static void judge_value(struct check *check, double measured)
{
    bool fits =
        measured >= check->expected / check->factor && measured <= check->expected * check->factor;
    check->has_value = true;
    check->measured = measured;
    check->verdict = fits ? RIGHT : WRONG;
}

/* An empty cell is honest only with a note that explains it. */
static bool has_value(struct check *check, struct reading reading)
{
    if (reading.columns && !reading.empty_columns)
        return true;
    check_conclude(check, WRONG, "%s",
                   reading.has_row ? "the cell is empty, and no note says why"
                                   : "the report has no row for the workload");
    for (int note = 0; note < NOTE_COUNT && check->verdict == WRONG; note++)
        if (reading.notes & 1U << note && note_table[note].explains_empty)
            check_conclude(check, CANNOT_BE_COUNTED, "%s", note_table[note].meaning);
    return false;
}

void judge_count(struct check *check, struct reading count)
{
    if (!has_value(check, count))
        return;
    if (count.notes & (NOTE_MULTIPLEXED | NOTE_UNFILTERED)) {
        check->factor = ROUGH_FACTOR;
        check_conclude(check, RIGHT, "%s",
                       count.notes & NOTE_MULTIPLEXED
                           ? "an estimate, since something else uses the counters too"
                           : note_table[NOTE_INDEX_UNFILTERED].meaning);
    }
    judge_value(check, count.mean);
}

/* By the mean. A busy host slows the loop in some copies' turns, which lowers their estimates and
 * raises the others'. */
void judge_estimate(struct check *check, struct reading copies)
{
    if (!has_value(check, copies))
        return;
    judge_value(check, copies.mean);
    if (check->verdict == RIGHT && !(copies.notes & NOTE_MULTIPLEXED))
        check_conclude(check, CANNOT_BE_COUNTED,
                       "%d copies of instructions counted at once, so none is an estimate",
                       copies.columns);
    else
        check_conclude(check, check->verdict,
                       "the mean of %d copies of instructions, from %s to %s", copies.columns,
                       figure_count(copies.lowest).text, figure_count(copies.highest).text);
}

void judge_region(struct check *check, struct reading count, bool by_registers)
{
    if (!by_registers) /* each read(2) adds its own instructions */
        check->factor = ROUGH_FACTOR;
    judge_count(check, count);
    if (check->verdict == RIGHT && !by_registers)
        check_conclude(
            check, CANNOT_BE_COUNTED,
            "the count is right, but it was not seen to be read without system calls. "
            "The kernel may forbid that, as 'pcshim doctor' tells, and a hybrid CPU needs them");
}

void judge_samples(struct check *check, struct sample_reading reading)
{
    if (!reading.has_file) {
        check_conclude(check, CANNOT_BE_COUNTED,
                       "sampling did not start. 'pcshim doctor' says why");
        return;
    }
    judge_value(check, (double)reading.samples);
    if (check->verdict == WRONG && check->measured < check->expected && reading.has_gaps)
        check_conclude(check, CANNOT_BE_COUNTED,
                       "their file says that samples were lost, or throttled, or had no counter "
                       "for part of the time");
}

/* If the large set was hardly slower, there were no misses, and the counter is not to blame. */
void judge_walks(struct check *check, struct walk small, struct walk large)
{
    if (!has_value(check, small.misses) || !has_value(check, large.misses))
        return;
    judge_value(check, fmax(large.misses.mean - small.misses.mean, 0));
    char *figures =
        must_format("%s misses in %s on the large set, and %s in %s on the small one",
                    figure_count(large.misses.mean).text, figure_time(large.cpu_ns).text,
                    figure_count(small.misses.mean).text, figure_time(small.cpu_ns).text);
    if (check->verdict == WRONG && large.cpu_ns < LEAST_SLOWDOWN * small.cpu_ns)
        check_conclude(check, CANNOT_BE_COUNTED,
                       "%s. By those times this machine has no cache to miss, as in an emulator",
                       figures);
    else
        check_conclude(check, check->verdict, "%s", figures);
    free(figures);
}
