#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "format/path.h"
#include "format/settings.h"
#include "unit.h"

static char error_storage[256];

static enum setting parse_one(struct settings *settings, enum setting setting, const char *value)
{
    const char *values[SETTING_COUNT] = {0};
    struct text error = TEXT_OVER(error_storage);
    values[setting] = value;
    return settings_parse(settings, values, &error);
}

START_TEST(switches)
{
    static const char *const words[] = {"0", "1", "False", "TRUE", "no", "yes", "off", "On"};
    struct settings settings;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        ck_assert_int_eq(parse_one(&settings, SETTING_RAW, words[i]), SETTING_COUNT);
        ck_assert_int_eq(settings.raw, i % 2);
    }
    ck_assert_int_eq(parse_one(&settings, SETTING_RAW, "2"), SETTING_RAW);
    ck_assert(!settings.raw && strstr(error_storage, "'2'"));
    ck_assert_int_eq(parse_one(&settings, SETTING_REGIONS, " MPI , omp,"), SETTING_COUNT);
    ck_assert_uint_eq(settings.regions, REGIONS_OMP | REGIONS_MPI);
}
END_TEST

START_TEST(durations_round_trip)
{
    uint64_t seed = 5, ns;
    for (int i = 0; i < 5000; i++) {
        uint64_t ms = 1 + random_below(&seed, 10000000);
        char spellings[3][40];
        snprintf(spellings[0], 40, "%lu", ms);
        snprintf(spellings[1], 40, "%lu.%03lus", ms / 1000, ms % 1000);
        snprintf(spellings[2], 40, "%lu000 us", ms);
        for (int which = 0; which < 3; which++) {
            ck_assert(duration_parse(spellings[which], NS_PER_MS, &ns));
            ck_assert_uint_eq(ns, ms * NS_PER_MS);
        }
    }
    static const char *const bad[] = {
        "", "s", ".", "-1", "1x", "1e3", "1,5s", "99999999999999h", "10us", "25h"};
    struct settings settings;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(parse_one(&settings, SETTING_INTERVAL, bad[i]) == SETTING_INTERVAL, "%s",
                      bad[i]);
}
END_TEST

static const char *path_for(const char *setting, bool launched)
{
    static char pattern_storage[PATH_SIZE], path_storage[PATH_SIZE];
    struct process_identity process = {.id = 0xab,
                                       .pid = 42,
                                       .placement = {.launched = launched, .rank = 3, .ranks = 4},
                                       .run = "..",
                                       .host = "node",
                                       .program = "a/b"};
    struct text pattern = TEXT_OVER(pattern_storage), path = TEXT_OVER(path_storage);
    struct text error = TEXT_OVER(error_storage);
    if (!path_make_pattern(&pattern, setting, &process, &error))
        return NULL;
    path_fill(&path, pattern.data, &process);
    return path.data;
}

START_TEST(paths)
{
    ck_assert_int_eq(chdir("/usr"), 0);
    setenv("SCRATCH", "/s%p", 1);
    ck_assert_str_eq(path_for("r.%p.%h.%e.%%.csv", false), "/usr/r.42.node.a_b.%.csv");
    ck_assert_str_eq(path_for("%q{SCRATCH}/%j/x", false), "/s%p/__/x");
    ck_assert_str_eq(path_for("/o/", false), "/o/pcshim.p00000000000000ab.csv");
    ck_assert_str_eq(path_for("/o.d/job.csv", true), "/o.d/job.r3.csv");
    ck_assert_str_eq(path_for("/o.d/job", true), "/o.d/job.r3");
    ck_assert_str_eq(path_for("/o/%r.csv", true), "/o/3.csv");
    ck_assert_str_eq(path_for("/dev/null", true), "/dev/null");
}
END_TEST

START_TEST(any_setting_gives_an_absolute_path_or_a_reason)
{
    static const char *const pieces[] = {"%", "q", "{",    "}",    "p",       "r",
                                         "/", ".", "HOME", "\x01", "%q{PATH}"};
    uint64_t seed = 6;
    for (int i = 0; i < 20000; i++) {
        char storage[8000];
        struct text setting = TEXT_OVER(storage);
        for (uint64_t left = 1 + random_below(&seed, i % 100 ? 8 : 900); left > 0; left--)
            text_put(&setting, pieces[random_below(&seed, COUNT_OF(pieces))]);
        const char *path = path_for(storage, i % 2);
        ck_assert(path ? path[0] == '/' && !strchr(path, '\x01') : error_storage[0] != '\0');
    }
}
END_TEST

UNIT_MAIN("settings", switches, durations_round_trip, paths,
          any_setting_gives_an_absolute_path_or_a_reason)
