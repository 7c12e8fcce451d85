#include "format/duties.h"

#define OF(identifier) (1U << SETTING_##identifier)
#define OF_REPORT (OF(OUTPUT) | OF(RUN))

/* In the order of the duties' bits. */
static const unsigned dependencies[] = {
    OF_REPORT,
    OF_REPORT | OF(EVENTS) | OF(RAW) | OF(SYSFS) | OF(INTERVAL),
    OF_REPORT | OF(SAMPLE),
    OF_REPORT,
};

/* It covers the version, since a watcher understands only the shim of its own release. */
static uint64_t digest_of(size_t duty, const char *const values[SETTING_COUNT])
{
    uint64_t digest = text_digest(0, PCSHIM_VERSION);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (dependencies[duty] & 1U << setting)
            digest = text_digest(digest, values[setting] ? values[setting] : "");
    return digest;
}

void duties_write(struct text *out, unsigned duties, const char *const values[SETTING_COUNT],
                  const char *path_start)
{
    for (size_t duty = 0; duty < COUNT_OF(dependencies); duty++)
        text_format(out, "%lx,", duties & 1U << duty ? digest_of(duty, values) : 0);
    text_put(out, path_start);
}

unsigned duties_read(const char *const values[SETTING_COUNT], const char **path_start)
{
    unsigned duties = 0;
    const char *at = values[SETTING_WATCHER];
    for (size_t duty = 0; at && duty < COUNT_OF(dependencies); duty++) {
        uint64_t digest;
        if (!scan_unsigned(&at, 16, &digest) || !scan_char(&at, ','))
            return 0;
        if (digest && digest == digest_of(duty, values))
            duties |= 1U << duty;
    }
    *path_start = at;
    return duties;
}
