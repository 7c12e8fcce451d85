#include <string.h>

#include "format/sample_setting.h"
#include "format/trace_setting.h"
#include "unit.h"

static char storage[300];

START_TEST(sample_settings_mean_what_they_say)
{
    static const struct {
        const char *text;
        struct sample_spec spec;
    } cases[] = {
        {"on", {"", 999, true, false, DEFAULT_STACK_SIZE}},
        {"99Hz", {"", 99, true, true, DEFAULT_STACK_SIZE}},
        {"cycles:u", {"cycles:u", 999, true, false, DEFAULT_STACK_SIZE}},
        {"4khz,stack=0", {"", 4000, true, true, 0}},
        {"stack=63k", {"", 999, true, false, 63 * 1024}},
        {"cpu/event=1,umask=2/@10000,stack=9", {"cpu/event=1,umask=2/", 10000, false, true, 16}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text error = TEXT_OVER(storage);
        struct sample_spec spec;
        const struct sample_spec *wanted = &cases[i].spec;
        ck_assert_msg(sample_setting_parse(&spec, cases[i].text, &error), "%s", error.data);
        ck_assert_str_eq(spec.event, wanted->event);
        ck_assert(spec.rate == wanted->rate && spec.is_frequency == wanted->is_frequency &&
                  spec.has_rate == wanted->has_rate && spec.stack_size == wanted->stack_size);
    }
    ck_assert(recording_is_off(NULL) && recording_is_off("OFF") && !recording_is_off("1hz"));
}

START_TEST(any_text_is_understood_or_explained)
{
    static const char *const pieces[] = {"cycles", "@", "hz", "k",        ",", "stack=",     "0",
                                         "4096",   "/", "M",  "intel_pt", "-", "99999999999"};
    uint64_t seed = 7;
    for (int round = 0; round < 30000; round++) {
        char setting_storage[200];
        struct text setting = TEXT_OVER(setting_storage), error = TEXT_OVER(storage);
        for (uint64_t count = 1 + random_below(&seed, 6); count; count--)
            text_put(&setting, pieces[random_below(&seed, COUNT_OF(pieces))]);
        struct trace_spec trace;
        bool is_sound = trace_setting_parse(&trace, setting.data, &error)
                            ? aux_size_is_valid(trace.buffer_size)
                            : error.length > 0;
        text_cut(&error, 0);
        struct sample_spec spec, again;
        if (sample_setting_parse(&spec, setting.data, &error)) {
            sample_setting_write(&error, &spec);
            is_sound = is_sound && sample_setting_parse(&again, storage, &error) &&
                       strcmp(spec.event, again.event) == 0 && spec.rate == again.rate &&
                       spec.is_frequency == again.is_frequency &&
                       spec.stack_size == again.stack_size;
        }
        if (!is_sound || error.length == 0)
            ck_abort_msg("%s: %s", setting.data, error.data);
    }
}

UNIT_MAIN("recording settings", sample_settings_mean_what_they_say,
          any_text_is_understood_or_explained)
