#include "format/sample_setting.h"

#include <string.h>

bool size_parse(struct span text, uint64_t *bytes)
{
    const char *at = text.start;
    if (!scan_unsigned(&at, 10, bytes) || at > span_end(text))
        return false;
    size_t rest = (size_t)(span_end(text) - at);
    int shift = 10 * (list_position("k,m,g", at, rest) + 1); /* 0 for any other unit */
    if ((rest && !shift) || *bytes > UINT64_MAX >> shift)
        return false;
    *bytes <<= shift;
    return true;
}

static bool parse_rate(struct sample_spec *spec, struct span text)
{
    const char *at = text.start;
    if (!scan_unsigned(&at, 10, &spec->rate) || spec->rate == 0 || spec->rate > INT64_MAX)
        return false;
    size_t rest = (size_t)(span_end(text) - at);
    spec->has_rate = true;
    spec->is_frequency = rest > 0;
    if (word_is(at, rest, "khz") && spec->rate <= INT32_MAX)
        spec->rate *= 1000;
    else if (rest && !word_is(at, rest, "hz"))
        return false;
    return true;
}

/* Takes a final stack=SIZE off the text. */
static bool parse_stack_option(struct sample_spec *spec, struct span *text, struct text *error)
{
    const char *option = span_end(*text);
    while (option > text->start && option[-1] != ',')
        option--;
    const char *value = after_prefix(option, "stack=");
    uint64_t size;
    if (!value)
        return true;
    if (!size_parse(span_of(value), &size) || size > LARGEST_STACK_SIZE) {
        text_format(error, "expected a stack size from 0 to 63k, not '%.40s'", value);
        return false;
    }
    spec->stack_size = (uint32_t)(size + 7) & ~7U;
    text->length =
        option > text->start ? (size_t)(option - text->start) - 1 : 0; /* less the comma */
    return true;
}

bool sample_setting_parse(struct sample_spec *spec, const char *setting, struct text *error)
{
    *spec =
        (struct sample_spec){.rate = 999, .is_frequency = true, .stack_size = DEFAULT_STACK_SIZE};
    if (list_position("1,on,yes,true", setting, strlen(setting)) >= 0)
        return true;
    struct span event = span_of(setting), rate = event;
    if (!parse_stack_option(spec, &event, error))
        return false;
    const char *mark = memchr(event.start, '@', event.length);
    if (mark) {
        rate = (struct span){mark + 1, (size_t)(span_end(event) - mark - 1)};
        event.length = (size_t)(mark - event.start);
    } else if (is_one_of(*setting, "0123456789-")) {
        rate.length = event.length;
        event.length = 0;
    } else {
        rate.start = NULL;
    }
    if (rate.start && !parse_rate(spec, rate)) {
        text_format(error, "expected a rate as in 999hz or cache-misses@10000, not '%.*s'",
                    (int)MIN_OF(rate.length, 40), rate.start);
        return false;
    }
    if (!spec->is_frequency && event.length == 0) {
        text_format(error, "a period needs its event. Write %luhz, or cycles@%lu", spec->rate,
                    spec->rate);
        return false;
    }
    if (event.length >= sizeof spec->event) {
        text_format(error, "the event's name is longer than %zu bytes", sizeof spec->event - 1);
        return false;
    }
    memcpy(spec->event, event.start, event.length);
    return true;
}

void sample_setting_write(struct text *out, const struct sample_spec *spec)
{
    text_put(out, spec->event);
    if (spec->has_rate)
        text_format(out, "@%lu%s", spec->rate, spec->is_frequency ? "hz" : "");
    text_format(out, ",stack=%u", spec->stack_size);
}
