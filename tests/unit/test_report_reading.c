/* Cells, records and pool names, against libc and against text that the shim's writer made. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "format/cell.h"
#include "tool/base/figure.h"
#include "tool/base/grid.h"
#include "tool/read/pool.h"
#include "tool/read/records.h"
#include "tool/read/values.h"
#include "unit.h"

START_TEST(counts_are_exact_or_refused)
{
    static const struct {
        const char *cell;
        enum value_state state;
        uint64_t value;
    } cases[] = {
        {"0", VALUE_OK, 0},
        {"18446744073709551615", VALUE_OK, UINT64_MAX},
        {" 12 ", VALUE_OK, 12},
        {"1.234", VALUE_OK, 1234},
        {"1.234.567,00", VALUE_OK, 1234567},
        {"12,34,567", VALUE_OK, 1234567},
        {"1'234'567", VALUE_OK, 1234567},
        {"1,000,000", VALUE_OK, 1000000},
        {"1234.000", VALUE_OK, 1234},
        {"1.234567E+06", VALUE_OK, 1234567},
        {"", VALUE_EMPTY, 0},
        {"NaN", VALUE_EMPTY, 0},
        {"1E+11", VALUE_DIGITS_LOST, 0},
        {"1.23456E+06", VALUE_DIGITS_LOST, 0},
        {"25,000", VALUE_AMBIGUOUS, 0},
        {"0.123", VALUE_NOT_A_COUNT, 0},
        {"1,234,5", VALUE_NOT_A_COUNT, 0},
        {"1.25E+01", VALUE_NOT_A_COUNT, 0},
        {"18446744073709551616", VALUE_NOT_A_COUNT, 0},
        {"0x10", VALUE_NOT_A_NUMBER, 0},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        uint64_t value;
        enum value_state state = value_read_count(cases[index].cell, &value);
        ck_assert_msg(state == cases[index].state && value == cases[index].value,
                      "'%s' gave state %d and %" PRIu64, cases[index].cell, state, value);
    }
}

START_TEST(written_counts_and_times_read_back)
{
    uint64_t seed = 1, value;
    for (int round = 0; round < 5000; round++) {
        uint64_t count = random_next(&seed) >> random_below(&seed, 44);
        ck_assert(value_read_count(figure_exact(count).text, &value) == VALUE_OK && value == count);
        if (count >= 1000000)
            ck_assert(value_read_count(figure_commas(count).text, &value) == VALUE_OK &&
                      value == count);
        char storage[40];
        struct text stamp = TEXT_OVER(storage);
        uint64_t ns = random_below(&seed, UINT64_C(8000000000) * 1000000) * NS_PER_US;
        cell_put_time(&stamp, ns);
        ck_assert_msg(value_read_time(stamp.data, &value) && value == ns, "%s", stamp.data);
    }
}

static void random_text(uint64_t *seed, const char *alphabet, char *text, size_t size)
{
    size_t length = random_below(seed, size);
    for (size_t at = 0; at < length; at++)
        text[at] = alphabet[random_below(seed, strlen(alphabet))];
    text[length] = '\0';
}

START_TEST(any_cell_is_survived)
{
    uint64_t seed = 2, value;
    double percent;
    for (int round = 0; round < 20000; round++) {
        char cell[80], pool[POOL_NAME_SIZE];
        random_text(&seed, "00123456789.,-+E :TZ%\xc2\xa0", cell, round % 8 ? 8 : sizeof cell);
        if (value_read_count(cell, &value) != VALUE_OK)
            ck_assert_uint_eq(value, 0);
        value_read_percent(cell, &percent);
        value_read_time(cell, &value);
        pool_name(cell, "", pool);
        char *fitted = text_fitted(cell, 10);
        ck_assert_uint_le(text_width(fitted), 10);
        free(fitted);
    }
}

START_TEST(records_give_back_the_fields_that_were_written)
{
    enum {
        RECORDS = 8000, /* enough to refill the buffer */
        FIELDS = 5
    };
    FILE *file = tmpfile();
    struct records *records = records_create();
    records->dialect = (struct dialect){',', '\n', false};
    records_seek(records, fileno(file), 0, 1);
    for (int reading = 0; reading <= 1; reading++) {
        uint64_t seed = 3;
        for (int record = 0; record < RECORDS; record++) {
            ck_assert(!reading ||
                      (records_peek(records) == RECORD_WHOLE && records->field_count == FIELDS));
            for (int field = 0; field < FIELDS; field++) {
                char text[24], storage[64];
                struct text cell = TEXT_OVER(storage);
                random_text(&seed, random_below(&seed, 3) ? "ab ;'" : "a ,\"\n", text, sizeof text);
                cell_put_text(&cell, text);
                if (reading)
                    ck_assert_str_eq(records->fields[field], text);
                else
                    fprintf(file, "%s%c", cell.data, field == FIELDS - 1 ? '\n' : ',');
            }
            if (reading)
                records_skip_record(records);
        }
        fflush(file);
    }
    ck_assert(records_peek(records) == RECORD_NONE);
    records_destroy(records);
    fclose(file);
}

START_TEST(pools_lose_their_serial_number_only)
{
    static const char *const cases[][2] = {
        {"pool-1-thread-7", "pool-1-thread-*"},
        {"G1 Conc#0", "G1 Conc#*"},
        {"Thread-12 (run)", "Thread-* (run)"},
        {"worker3", "worker*"},
        {"C2 CompilerThre", "C2 CompilerThre"},
        {"G1 Service", "G1 Service"},
        {"h264enc", "h264enc"},
        {"python3", "python3"},
        {"", ""},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        char pool[POOL_NAME_SIZE];
        pool_name(cases[index][0], "python3", pool);
        ck_assert_str_eq(pool, cases[index][1]);
    }
}

UNIT_MAIN("report reading", counts_are_exact_or_refused, written_counts_and_times_read_back,
          any_cell_is_survived, records_give_back_the_fields_that_were_written,
          pools_lose_their_serial_number_only)
