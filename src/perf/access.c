#include "perf/access.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "events/pmu.h"
#include "perf/cures.h"
#include "sys/file.h"
#include "sys/syscall.h"

enum {
    CAPABILITY_VERSION_3 = 0x20080522,
    CAPABILITY_SYS_ADMIN = 21,
    CAPABILITY_PERFMON = 38,
    PRCTL_GET_SECCOMP = 21,
    SECCOMP_FILTERS = 2,
};

static uint64_t effective_capabilities(void)
{
    struct {
        uint32_t version;
        int pid;
    } header = {CAPABILITY_VERSION_3, 0};
    struct {
        uint32_t effective, permitted, inheritable;
    } halves[2] = {{0}};
    sys_call(SYS_capget, &header, halves);
    return (uint64_t)halves[1].effective << 32 | halves[0].effective;
}

/* Only the first namespace maps every id to itself. */
static bool in_user_namespace(void)
{
    char map[40];
    uint64_t numbers[3] = {0};
    if (file_read("/proc/self/uid_map", map, sizeof map) < 0)
        return false;
    const char *at = map;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        while (*at == ' ')
            at++;
        scan_unsigned(&at, 10, &numbers[i]);
    }
    return numbers[0] != 0 || numbers[1] != 0 || numbers[2] != UINT32_MAX;
}

void access_read(struct access *access)
{
    uint64_t capabilities = effective_capabilities();
    *access = (struct access){
        .paranoid = 2,
        .is_root = sys_call(SYS_geteuid) == 0,
        .has_perfmon = capabilities >> CAPABILITY_PERFMON & 1,
        .has_sys_admin = capabilities >> CAPABILITY_SYS_ADMIN & 1,
        .in_user_namespace = in_user_namespace(),
        .has_seccomp_filter = sys_call(SYS_prctl, PRCTL_GET_SECCOMP) == SECCOMP_FILTERS,
    };
    access->has_perf_event =
        file_read_integer("/proc/sys/kernel/perf_event_paranoid", &access->paranoid) != -ENOENT ||
        !file_exists("/proc/sys/kernel");
}

bool access_is_privileged(const struct access *access)
{
    return (access->has_perfmon || access->has_sys_admin) && !access->in_user_namespace;
}

/* Levels above 2 are Debian's and Ubuntu's, and on most of their kernels only CAP_SYS_ADMIN lifts
 * them. */
static bool needs_sys_admin(const struct access *access)
{
    return access->paranoid > 2;
}

static bool is_level_lifted(const struct access *access)
{
    return access_is_privileged(access) && (access->has_sys_admin || !needs_sys_admin(access));
}

static void put_level_cure(int level, struct text *out)
{
    text_format(out, ". %s sudo sysctl kernel.perf_event_paranoid=%d", cure_run_on_host(), level);
}

void explain_seccomp(struct text *out)
{
    struct access access;
    access_read(&access);
    text_put(out, "a seccomp filter blocks perf_event_open. ");
    if (!in_container())
        text_put(out, "Allow that call; in a systemd unit, add SystemCallFilter=perf_event_open");
    else if (cure_add_perfmon() && !access.has_perfmon)
        text_put(out, cure_add_perfmon());
    else
        text_put(out, "Allow that call in the container's seccomp profile");
    if (needs_sys_admin(&access) && !is_level_lifted(&access)) {
        text_format(out, ". Also, kernel.perf_event_paranoid is %ld", access.paranoid);
        put_level_cure(2, out);
    }
}

void explain_denial(const struct access *access, int level, struct text *out)
{
    if (access->paranoid <= level || is_level_lifted(access)) {
        if (access->has_seccomp_filter)
            explain_seccomp(out);
        else
            text_format(out,
                        "a security module (SELinux, AppArmor, lockdown) or the PMU's driver "
                        "denies it, which the kernel's log may show. %s sudo dmesg",
                        cure_run_on_host());
        return;
    }
    bool is_real_root = access->is_root && !access->in_user_namespace;
    text_format(out, "kernel.perf_event_paranoid is %ld", access->paranoid);
    if (access->in_user_namespace && (access->has_perfmon || access->has_sys_admin))
        text_put(out, ", and capabilities within a user namespace do not lift it");
    else if (access->has_perfmon)
        text_put(out, ", which on this kernel CAP_PERFMON does not lift");
    else if (is_real_root)
        text_format(out, ", and root here lacks %s",
                    needs_sys_admin(access) ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
    if (is_real_root && !needs_sys_admin(access) && cure_add_perfmon())
        text_format(out, ". %s", cure_add_perfmon());
    else
        put_level_cure(level, out);
}

static bool hypervisor_from_cpu(struct text *out)
{
#ifdef __x86_64__
    enum { HYPERVISOR_LEAF = 0x40000000 };
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    if (!(ecx >> 31))
        return false;
    unsigned signature[4] = {0};
    __cpuid(HYPERVISOR_LEAF, eax, signature[0], signature[1], signature[2]);
    const char *name = (const char *)signature;
    text_put_printable(out, after_prefix(name, "KVMKVM") ? "KVM" : name);
    return true;
#else
    (void)out;
    return false;
#endif
}

bool hypervisor_name(const char *sysfs, struct text *out)
{
    static const struct {
        char file[40], pattern[20], name[12];
    } signs[] = {
        {"firmware/devicetree/base/compatible", "linux,dummy-virt", "QEMU"},
        {"firmware/devicetree/base/compatible", "riscv-virtio", "QEMU"},
        {"hypervisor/type", "xen", "Xen"},
        {"class/dmi/id/sys_vendor", "QEMU", "QEMU"},
        {"class/dmi/id/sys_vendor", "VMware*", "VMware"},
        {"class/dmi/id/product_name", "KVM*", "KVM"},
        {"class/dmi/id/product_name", "*Virtual*", "unnamed"},
        {"class/dmi/id/product_name", "Google Compute*", "Google"},
    };
    if (hypervisor_from_cpu(out))
        return true;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        char path[PMU_PATH_SIZE], content[48];
        TEXT_PRINT(path, "%s/%s", sysfs, signs[i].file);
        if (file_read(path, content, sizeof content) > 0 &&
            wildcard_matches(signs[i].pattern, span_of(signs[i].pattern).length, content)) {
            text_put(out, signs[i].name);
            return true;
        }
    }
    return false;
}

void explain_no_pmu(const char *sysfs, struct text *out)
{
    char storage[56];
    struct text name = TEXT_OVER(storage);
    if (hypervisor_name(sysfs, &name))
        text_format(out,
                    "this virtual machine (%s) has no PMU. Have the hypervisor pass it on (QEMU: "
                    "-cpu host,pmu=on), or use a metal instance",
                    name.data);
    else
        text_format(out,
                    "the kernel has found no PMU for this CPU, and its log may say why. "
                    "%s sudo dmesg | grep -iE 'perf|pmu'",
                    cure_run_on_host());
}
