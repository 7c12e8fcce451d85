#include "format/trace_setting.h"

#include <string.h>

#include "format/sample_setting.h"

static bool parse_size(struct trace_spec *spec, const char *text, struct text *error)
{
    uint64_t size;
    if (!size_parse(span_of(text), &size) || size > LARGEST_TRACE_BUFFER) {
        text_format(error, "expected a buffer size of up to 1G, such as 4M, not '%.40s'", text);
        return false;
    }
    if (!aux_size_is_valid(size)) {
        text_format(error, "the buffer's size must be a power of two, in pages. Try %zuk",
                    power_of_two_below(MAX_OF(size, ring_page_size())) >> 10);
        return false;
    }
    spec->buffer_size = size;
    return true;
}

bool trace_setting_parse(struct trace_spec *spec, const char *setting, struct text *error)
{
    *spec = (struct trace_spec){.buffer_size = DEFAULT_TRACE_BUFFER};
    const char *rest = after_prefix(setting, TRACE_PMU);
    if (rest && *rest == '/') {
        struct span terms = span_until(rest + 1, "/");
        rest = *span_end(terms) && terms.length < sizeof spec->terms ? span_end(terms) + 1 : NULL;
        if (rest)
            memcpy(spec->terms, terms.start, terms.length);
    }
    if (!rest || (*rest && !is_one_of(*rest, ",:@"))) {
        text_format(error, "expected intel_pt, intel_pt,4M or intel_pt/cyc/,4M; not '%.40s'",
                    setting);
        return false;
    }
    return !*rest || parse_size(spec, rest + 1, error);
}
