/* doctor.c: pcshim doctor, and its examination of access rights. */
#include "tool/cmd/doctor/doctor.h"

#include <stdlib.h>

#include "tool/cmd/command.h"
#include "tool/cmd/doctor/verify/verify.h"
#include "tool/cmd/doctor/verify/workloads.h"
#include "tool/watch/trial.h"

static const char help[] =
    "usage: pcshim doctor [--verify] [--sysfs PATH]\n\n"
    "Tries what pcshim needs as this user, and gives the cause and the cure of what is missing.\n\n"
    "  --verify      count workloads of known size instead; the status is 1 if a count is wrong\n"
    "  --sysfs PATH  where sysfs is mounted (PCSHIM_SYSFS)\n";

void diagnose(const char *topic, enum diagnosis verdict, const char *format, ...)
{
    static const char *const answers[] = {[FACT] = "", [WORKS] = "yes  ", [MISSING] = "no   "};
    va_list arguments;
    va_start(arguments, format);
    char *details = must_vformat(format, arguments), *safe = printable_copy(details);
    va_end(arguments);
    printf("%-18s%s%s\n", topic, answers[verdict], safe);
    free(safe);
    free(details);
}

static void examine_access(struct patient *patient)
{
    const struct access *access = &patient->access;
    struct trial trial;
    trial_run(&trial, "page-faults", patient->sysfs);
    patient->may_count = trial.counts;
    if (!trial.counts) {
        diagnose("perf_event", MISSING, "%s", trial.reason);
        return;
    }
    if (access_is_privileged(access))
        diagnose("perf_event", WORKS, "by the capability %s",
                 access->has_perfmon ? "CAP_PERFMON" : "CAP_SYS_ADMIN");
    else
        diagnose("perf_event", WORKS, "kernel.perf_event_paranoid is %ld", access->paranoid);
    char storage[TRIAL_REASON_SIZE];
    struct text reason = TEXT_OVER(storage);
    explain_denial(access, 1, &reason);
    diagnose("kernel mode", trial.user_only ? MISSING : WORKS, "%s",
             trial.user_only ? reason.data : "counts include the kernel's work for a thread");
}

static int doctor_main(int argc, char **argv)
{
    static const struct option options[] = {{"sysfs", required_argument, NULL, 's'},
                                            {"verify", no_argument, NULL, 'v'},
                                            {"workload", required_argument, NULL, 'w'},
                                            COMMON_OPTIONS,
                                            {0}};
    const char *sysfs = NULL;
    bool verifies = false;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 's')
            sysfs = optarg;
        else if (option == 'v')
            verifies = true;
        else if (option == 'w') /* how --verify starts its workloads */
            return workload_run(optarg);
        else
            return command_common_option(option, argv, help);
    }
    if (optind < argc) {
        complain("doctor takes no argument such as '%s'; see --help", argv[optind]);
        return EXIT_BAD_CALL;
    }
    struct patient patient = {.sysfs = sysfs_to_use(sysfs)};
    access_read(&patient.access);
    core_pmus_find(&patient.cores, patient.sysfs);
    if (verifies)
        return verify(&patient) ? 0 : EXIT_FAILURE;
    describe_machine(&patient);
    putchar('\n');
    examine_access(&patient);
    examine_counters(&patient);
    examine_features(&patient);
    return 0;
}

COMMAND(doctor_command) = {"doctor", "tell what works here, and how to cure what does not",
                           doctor_main};
