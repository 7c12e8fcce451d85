#include "format/settings.h"

#include <string.h>
#include <unistd.h>

#define PREFIX "PCSHIM_"

static const char variables[SETTING_COUNT][20] = {
#define X(identifier, ...) PREFIX #identifier,
    SETTINGS(X)
#undef X
};

const char *setting_variable(enum setting setting)
{
    return variables[setting];
}

void settings_collect(const char *values[SETTING_COUNT])
{
    memset(values, 0, SETTING_COUNT * sizeof *values);
    for (char **entry = environ; entry && *entry; entry++) {
        if (!after_prefix(*entry, PREFIX))
            continue;
        for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
            const char *rest = after_prefix(*entry, variables[setting]);
            if (rest && rest[0] == '=' && rest[1] && !values[setting])
                values[setting] = rest + 1;
        }
    }
}

bool duration_parse(const char *string, uint64_t bare_unit_ns, uint64_t *ns)
{
    static const uint64_t units[] = {1,
                                     NS_PER_US,
                                     NS_PER_MS,
                                     NS_PER_S,
                                     60 * NS_PER_S,
                                     60 * NS_PER_S,
                                     3600 * NS_PER_S,
                                     86400 * NS_PER_S};
    uint64_t digits = 0, divisor = 1;
    if (!scan_unsigned(&string, 10, &digits) &&
        !(string[0] == '.' && string[1] >= '0' && string[1] <= '9'))
        return false;
    if (*string == '.') {
        for (string++; *string >= '0' && *string <= '9'; string++) {
            if (digits >= UINT64_MAX / 10 || divisor >= UINT64_MAX / 10)
                continue; /* far below a nanosecond */
            digits = digits * 10 + (uint64_t)(*string - '0');
            divisor *= 10;
        }
    }
    while (*string == ' ')
        string++;
    int unit = list_position("ns,us,ms,s,m,min,h,d", string, strlen(string));
    if (unit < 0 && *string)
        return false;
    *ns = scale_by(digits, unit < 0 ? bare_unit_ns : units[unit], divisor);
    return *ns != UINT64_MAX;
}

/* Each reader returns NULL, or what it expected. */
static const char *read_switch(const char *value, bool *on)
{
    int index = list_position("0,1,false,true,no,yes,off,on", value, strlen(value));
    if (index < 0)
        return "1, true, yes, on, 0, false, no or off";
    *on = index % 2 == 1;
    return NULL;
}

static const char *read_regions(const char *value, unsigned *kinds)
{
    const char *word, *expected = NULL;
    for (size_t length; list_next(&value, &word, &length);) {
        int index = list_position("omp,mpi,papi,likwid", word, length);
        if (index >= 0)
            *kinds |= 1U << index;
        else if (!word_is(word, length, "none"))
            expected = "any of omp, mpi, papi and likwid";
    }
    return expected;
}

static const char *read_interval(const char *value, uint64_t *interval_ns)
{
    uint64_t ns;
    if (word_is(value, strlen(value), "off"))
        return NULL;
    if (!duration_parse(value, NS_PER_MS, &ns) || (ns && ns < SHORTEST_INTERVAL_NS) ||
        ns > LONGEST_INTERVAL_NS)
        return "a time from 1ms to 24h, such as 100ms or 2s";
    *interval_ns = ns;
    return NULL;
}

static const char *read_log(const char *value, enum log_level *level)
{
    int index = list_position("quiet,warn,debug", value, strlen(value));
    if (index < 0)
        return "quiet, warn or debug";
    *level = (enum log_level)index;
    return NULL;
}

static const char *read_setting(struct settings *settings, enum setting setting, const char *value)
{
    switch (setting) {
    case SETTING_RUN:
        if (strlen(value) >= RUN_ID_SIZE)
            return "at most 127 bytes";
        settings->run = value;
        return NULL;
    case SETTING_RAW:
        return read_switch(value, &settings->raw);
    case SETTING_PAUSED:
        return read_switch(value, &settings->paused);
    case SETTING_ENERGY:
        return read_switch(value, &settings->energy);
    case SETTING_SIGNALS:
        return read_switch(value, &settings->signals);
    case SETTING_TEMPORARY:
        return read_switch(value, &settings->temporary);
    case SETTING_REGIONS:
        return read_regions(value, &settings->regions);
    case SETTING_INTERVAL:
        return read_interval(value, &settings->interval_ns);
    case SETTING_LOG:
        return read_log(value, &settings->log);
    default:
        return NULL;
    }
}

bool recording_is_off(const char *setting)
{
    return !setting || list_position("0,false,no,off", setting, strlen(setting)) >= 0;
}

static const char *unless_off(const char *value)
{
    return recording_is_off(value) ? NULL : value;
}

enum setting settings_parse(struct settings *settings, const char *const values[SETTING_COUNT],
                            struct text *error)
{
    *settings = (struct settings){
        .events = values[SETTING_EVENTS],
        .output = values[SETTING_OUTPUT],
        .only = values[SETTING_ONLY],
        .sample = unless_off(values[SETTING_SAMPLE]),
        .trace = unless_off(values[SETTING_TRACE]),
        .sysfs = values[SETTING_SYSFS] ? values[SETTING_SYSFS] : "/sys",
        .plan = values[SETTING_PLAN],
        .signals = true,
        .log = LOG_WARN,
    };
    enum setting first_bad = SETTING_COUNT;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *expected =
            values[setting] ? read_setting(settings, setting, values[setting]) : NULL;
        if (expected && first_bad == SETTING_COUNT) {
            first_bad = setting;
            text_format(error, "expected %s, not '%.*s'", expected, 60, values[setting]);
        }
    }
    return first_bad;
}

bool only_list_matches(const char *list, const char *program)
{
    const char *pattern;
    bool empty = true;
    for (size_t length; list && list_next(&list, &pattern, &length); empty = false)
        if (wildcard_matches(pattern, length, program))
            return true;
    return empty;
}
