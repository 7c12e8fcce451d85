#include <fnmatch.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

#include "format/cell.h"
#include "sys/text.h"
#include "unit.h"

static void random_string(uint64_t *seed, char *out, size_t most, const char *alphabet)
{
    size_t length = random_below(seed, most);
    for (size_t i = 0; i < length; i++)
        out[i] = alphabet[random_below(seed, strlen(alphabet))];
    out[length] = '\0';
}

START_TEST(format_agrees_with_snprintf_at_every_capacity)
{
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        char ours[96], theirs[96];
        size_t capacity = 1 + random_below(&seed, sizeof ours);
        unsigned long wide = random_next(&seed) >> random_below(&seed, 64);
        int narrow = (int)random_next(&seed);
        struct text text = text_over(ours, capacity);
#define SAMPLE \
    "%lu %d|%016lx %02u%% %.*s%c", wide, narrow, wide, (unsigned)i % 120, i % 5, "abc", 'z'
        text_format(&text, SAMPLE);
        int length = snprintf(theirs, capacity, SAMPLE);
        ck_assert_str_eq(ours, theirs);
        ck_assert_int_eq(text.overflowed, (size_t)length >= capacity);
    }
}
END_TEST

START_TEST(numbers_that_do_not_fit_are_refused)
{
    uint64_t value;
    ck_assert(parse_unsigned("18446744073709551615", &value) && value == UINT64_MAX);
    ck_assert(!parse_unsigned("18446744073709551616", &value));
    ck_assert(!parse_unsigned("", &value) && !parse_unsigned("-1", &value) &&
              !parse_unsigned("1x", &value));
}
END_TEST

START_TEST(wildcards_agree_with_fnmatch)
{
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        char pattern[8], name[8];
        random_string(&seed, pattern, sizeof pattern, "ab*?");
        random_string(&seed, name, sizeof name, "ab");
        ck_assert_int_eq(wildcard_matches(pattern, strlen(pattern), name),
                         fnmatch(pattern, name, 0) == 0);
    }
}
END_TEST

START_TEST(times_agree_with_gmtime)
{
    uint64_t seed = 3;
    for (int i = 0; i < 20000; i++) {
        uint64_t ns = random_next(&seed);
        time_t seconds = (time_t)(ns / NS_PER_S);
        char ours[40], theirs[40];
        struct text text = TEXT_OVER(ours);
        cell_put_time(&text, ns);
        size_t length = strftime(theirs, sizeof theirs, "%FT%T", gmtime(&seconds));
        snprintf(theirs + length, sizeof theirs - length, ".%06luZ", ns % NS_PER_S / 1000);
        ck_assert_str_eq(ours, theirs);
    }
}
END_TEST

START_TEST(cells_keep_text_as_text)
{
    static const char *const cases[][2] = {
        {"plain", "plain"},
        {"a,b", "\"a,b\""},
        {"\"", "\"\"\"\""},
        {"two\nlines", "\"two\nlines\""},
        {"=1+1", "'=1+1"},
        {"-a,b", "\"'-a,b\""},
        {"\tx", "'\tx"},
        {"gr\xc3\xb6", "gr\xc3\xb6"},
        {"cut\xc3", "cut\xef\xbf\xbd"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char storage[32];
        struct text text = TEXT_OVER(storage);
        cell_put_text(&text, cases[i][0]);
        ck_assert_str_eq(storage, cases[i][1]);
    }
}
END_TEST

START_TEST(any_bytes_become_utf8)
{
    uint64_t seed = 4;
    ck_assert_ptr_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
    for (int i = 0; i < 20000; i++) {
        char bytes[10], storage[64];
        wchar_t wide[64];
        random_string(&seed, bytes, sizeof bytes,
                      "a\x1b\x80\x9b\xa0\xbf\xc0\xc2\xe0\xed\xf0\xf4\xff");
        struct text text = TEXT_OVER(storage);
        cell_put_text(&text, bytes);
        ck_assert_uint_ne(mbstowcs(wide, storage, 64), (size_t)-1);
        text_cut(&text, 0);
        text_put_printable(&text, bytes);
        ck_assert_uint_ne(mbstowcs(wide, storage, 64), (size_t)-1);
        for (const wchar_t *at = wide; *at; at++)
            ck_assert(*at >= 0x20 && (*at < 0x7f || *at >= 0xa0));
    }
}
END_TEST

UNIT_MAIN("text", format_agrees_with_snprintf_at_every_capacity,
          numbers_that_do_not_fit_are_refused, wildcards_agree_with_fnmatch,
          times_agree_with_gmtime, cells_keep_text_as_text, any_bytes_become_utf8)
