/* access.h: what decides whether this process may count, and why it may not. Async-signal-safe.
 * Nothing here calls perf_event_open, which a seccomp filter may punish with death. */
#pragma once

#include "sys/text.h"

struct access {
    bool has_perf_event; /* the kernel was built with it */
    long paranoid;
    bool is_root;
    bool has_perfmon, has_sys_admin; /* capabilities, in this user namespace */
    bool in_user_namespace;          /* where capabilities count for nothing with perf_event */
    bool has_seccomp_filter;
};

void access_read(struct access *access);

bool access_is_privileged(const struct access *access);

/* Each of these appends a cause and its cure. */
void explain_seccomp(struct text *out);

/* For EACCES or EPERM from the kernel itself. level is the highest perf_event_paranoid that would
 * allow it: 2 for user mode, 1 for the kernel, 0 for a whole CPU. */
void explain_denial(const struct access *access, int level, struct text *out);

void explain_no_pmu(const char *sysfs, struct text *out);

/* Appends the hypervisor's name; false if this looks like a real machine. */
bool hypervisor_name(const char *sysfs, struct text *out);
