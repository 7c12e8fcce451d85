/* Command lines, lists of CPUs and functions' names. */
#include <string.h>

#include "format/command.h"
#include "sys/seat.h"
#include "tool/profile/symbols.h"
#include "unit.h"

static const char *shortened(const char *command, size_t room)
{
    static char storage[512];
    struct text out = text_over(storage, room + 1);
    command_put_shortened(&out, command);
    ck_assert_msg(!out.overflowed, "%zu: %s", room, command);
    return storage;
}

START_TEST(a_command_keeps_its_files_and_shows_its_gaps)
{
    ck_assert_str_eq(shortened("cc -c a.c", 9), "cc -c a.c");
    ck_assert_str_eq(
        shortened("cc -O2 -I/one/long/path -I/another/long/path src/a.c -Wall -Wextra -o a.o", 50),
        "cc -O2 -I/one/long/path ... src/a.c ... a.o");
    ck_assert_str_eq(
        shortened("sh -c aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", 40),
        "sh -c aaaaaaaaaaaaaaaaaaaaaaaaaa ...");
}
END_TEST

START_TEST(any_command_fits_and_stays_text)
{
    static const char *const pieces[] = {
        " ", " ", "-I", "/", ".c", ".", "é", "日本", "abcdefghijklmnop", "x"};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        char storage[1024];
        struct text command = TEXT_OVER(storage);
        for (int left = rand_r(&seed) % 60; left > 0; left--)
            text_put(&command, pieces[(size_t)rand_r(&seed) % COUNT_OF(pieces)]);
        size_t room = 40 + (size_t)rand_r(&seed) % 100;
        const char *result = shortened(storage, room);
        if (command.length <= room ? strcmp(result, storage) != 0 : !strstr(result, " ..."))
            ck_abort_msg("%s became %s", storage, result);
        for (const char *at = result; *at; at += utf8_length(at))
            if (!utf8_length(at))
                ck_abort_msg("a cut character in %s", result);
    }
}
END_TEST

START_TEST(a_list_of_cpus_reads_back)
{
    char storage[8192];
    struct text list = TEXT_OVER(storage);
    seat_put_allowed(&list, &(struct seat){.allowed = {0x800000000000010f, 3}});
    ck_assert_str_eq(storage, "0-3,8,63-65");
    unsigned seed = 1;
    for (int round = 0; round < 500; round++) {
        struct seat seat = {0};
        uint64_t count = 0;
        for (size_t word = 0; word < COUNT_OF(seat.allowed); word++) {
            seat.allowed[word] = (uint64_t)rand_r(&seed) << rand_r(&seed) % 40;
            count += (uint64_t)__builtin_popcountll(seat.allowed[word]);
        }
        text_cut(&list, 0);
        seat_put_allowed(&list, &seat);
        ck_assert_uint_eq(cpu_list_count(storage), count);
    }
    static const char *const bad[] = {"", "3-Jan", "4-2", "1,1", "0-99999", "-1", "1.5"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_uint_eq(cpu_list_count(bad[i]), 0);
}
END_TEST

START_TEST(a_function_keeps_only_its_name)
{
    static const char *const cases[][2] = {
        {"flush.constprop.0", "flush"},
        {"void app::put<std::pair<int, long> >(int, char const*) [clone .cold]", "app::put"},
        {"app::(anonymous namespace)::run(void*)", "app::run"},
        {"Pool::start()::{lambda(void*)#1}::_FUN(void*)", "Pool::start::{lambda#1}::_FUN"},
        {"<app::Cache as core::fmt::Debug>::fmt", "<app::Cache as core::fmt::Debug>::fmt"},
        {"void app.operators.Join.open(int)", "app.operators.Join.open"},
        {"app::operators::join(int)", "app::operators::join"},
        {"app::Key::operator<(app::Key)", "app::Key::operator<(app::Key)"},
        {"JS:*render /srv/page.js:3:9", "JS:*render page.js:3:9"},
        {"py::<module>:<string>", "py::<module>:<string>"},
        {"StubRoutines (1)", "StubRoutines (1)"},
        {"app::run::<u8>", "app::run"},
        {"main.(*Server).handle", "main.(*Server).handle"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = symbol_shortened(cases[i][0]);
        ck_assert_str_eq(name, cases[i][1]);
        free(name);
    }
}
END_TEST

START_TEST(a_name_that_must_fit_keeps_its_method)
{
    static const char *const cases[][2] = {
        {"long app.Work.run(long)", "long app.Work.run(long)"},
        {"java.util.Map app.Cache.get(java.lang.Object, int)", "app.Cache.get"},
        {"void org.example.shop.orders.Basket.add(int)", "...shop.orders.Basket.add"},
        {"void org.example.Basket.<init>(java.util.List)", "org.example.Basket.<init>"},
        {"app::Key::operator()(app::Key, app::Key)", "...operator()(app::Key, app::Key)"},
        {"JS:*render file:///srv/www/site/lib/page.js:3:9", "JS:*render page.js:3:9"},
        {"py::Basket.add:/srv/www/shop/orders.py", "py::Basket.add:orders.py"},
        {"<app::store::Cache as core::fmt::Debug>::fmt", "...fmt::Debug>::fmt"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = symbol_fitted(cases[i][0], 26);
        ck_assert_str_eq(name, cases[i][1]);
        free(name);
    }
}
END_TEST

UNIT_MAIN("shortening", a_command_keeps_its_files_and_shows_its_gaps,
          any_command_fits_and_stays_text, a_list_of_cpus_reads_back,
          a_function_keeps_only_its_name, a_name_that_must_fit_keeps_its_method)
