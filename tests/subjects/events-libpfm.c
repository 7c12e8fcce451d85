/* Prints libpfm4's own encoding of each argument. */
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (pfm_initialize() != PFM_SUCCESS)
        return 1;
    for (int i = 1; i < argc; i++) {
        struct perf_event_attr attr = {0};
        pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof argument};
        int status = pfm_get_os_event_encoding(argv[i], PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT,
                                               &argument);
        if (status != PFM_SUCCESS)
            return fprintf(stderr, "%s: %s\n", argv[i], pfm_strerror(status)) > 0;
        printf("type=%u config=%lu config1=%lu exclude_user=%d exclude_kernel=%d exclusive=%d "
               "precise_ip=%d %s=%lu\n",
               attr.type, (unsigned long)attr.config, (unsigned long)attr.config1,
               attr.exclude_user, attr.exclude_kernel, attr.exclusive, attr.precise_ip,
               attr.freq ? "sample_freq" : "sample_period", (unsigned long)attr.sample_period);
    }
    return 0;
}
