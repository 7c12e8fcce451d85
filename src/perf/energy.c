#include "perf/access.h"
#include "perf/counter_open.h"
#include "perf/cures.h"
#include "perf/energy_source.h"
#include "perf/forbidden.h"
#include "sys/file.h"

const char *energy_domain_name(enum energy_domain domain)
{
    static const char names[][9] = {"package", "cores", "uncore", "dram", "platform"};
    return names[domain];
}

const char *energy_source_name(enum energy_source source)
{
    return source == ENERGY_FROM_PMU ? "perf" : "powercap";
}

struct energy_account *energy_account_of(struct energy_meter *meter, uint32_t socket,
                                         enum energy_domain domain)
{
    if (domain == ENERGY_PLATFORM)
        socket = 0;
    struct energy_account *account = meter->accounts;
    for (; account < meter->accounts + meter->account_count; account++)
        if (account->socket == socket && account->domain == domain)
            return account;
    if (meter->account_count == ENERGY_COUNTERS_MAX)
        return NULL;
    meter->account_count++;
    *account = (struct energy_account){.socket = socket, .domain = domain};
    return account;
}

int energy_add_counter(struct energy_meter *meter, struct energy_account *account, int fd)
{
    if (meter->counter_count == ENERGY_COUNTERS_MAX) {
        sys_close(fd);
        return EMFILE;
    }
    struct energy_counter *counter = &meter->counters[meter->counter_count];
    *counter = (struct energy_counter){.account = account};
    int result = kept_fd_adopt(&counter->fd, fd, KEPT_FILE);
    if (result == 0)
        meter->counter_count++;
    return -result;
}

/* AMD and Hygon have one counter a socket, which some kernels offer once for each die. */
static bool is_amd(const char *sysfs)
{
    char path[PMU_PATH_SIZE], alias[32];
    file_read(TEXT_PRINT(path, "%s/devices/system/cpu/modalias", sysfs), alias, sizeof alias);
    return after_prefix(alias, "cpu:type:x86,ven0002") ||
           after_prefix(alias, "cpu:type:x86,ven0009");
}

bool energy_open(struct energy_meter *meter, const char *sysfs, bool may_use_perf)
{
    energy_close(meter);
    meter->sysfs = sysfs;
    meter->is_amd = is_amd(sysfs);
    meter->source = ENERGY_FROM_PMU;
    meter->perf_forbidden = !may_use_perf;
    meter->pmu_error = may_use_perf ? energy_pmu_open(meter) : EPERM;
    if (meter->counter_count)
        return true;
    energy_close(meter);
    meter->source = ENERGY_FROM_POWERCAP;
    meter->powercap_error = energy_powercap_open(meter);
    return meter->counter_count > 0;
}

void energy_poll(struct energy_meter *meter)
{
    for (int i = 0; i < meter->account_count; i++)
        if (meter->accounts[i].gap == GAP_UNREAD)
            meter->accounts[i].gap = GAP_NONE;
    if (meter->source == ENERGY_FROM_PMU)
        energy_pmu_poll(meter);
    else
        energy_powercap_poll(meter);
}

void energy_close(struct energy_meter *meter)
{
    while (meter->counter_count > 0)
        kept_fd_close(&meter->counters[--meter->counter_count].fd);
    meter->account_count = 0;
    meter->poll_period_ns = 0;
}

static void explain_absence(const char *sysfs, struct text *out)
{
    char storage[64];
    struct text hypervisor = TEXT_OVER(storage);
    text_format(out, "%s has no RAPL counters, in the power PMU or in powercap. ", sysfs);
    if (hypervisor_name(sysfs, &hypervisor))
        text_format(out, "This is a virtual machine (%s): measure on its host", hypervisor.data);
    else
        text_format(out, "Intel and AMD CPUs have them. %s sudo modprobe -a rapl intel_rapl_msr",
                    cure_run_on_host());
}

void energy_explain(const struct energy_meter *meter, struct text *out)
{
    if (meter->perf_forbidden) {
        text_put(out, PERF_FORBIDDEN_CAUSE);
    } else if (is_denial(meter->pmu_error)) {
        struct access access;
        access_read(&access);
        explain_denial(&access, 0, out);
    } else if (is_denial(meter->powercap_error)) {
        text_format(out,
                    "powercap is closed to this user. %s sudo chmod a+r "
                    "%s/class/powercap/intel-rapl:*/energy_uj",
                    cure_run_on_host(), meter->sysfs);
    } else if (meter->pmu_error != ENOENT) {
        text_format(out, "the power PMU does not open: %s", error_text(meter->pmu_error));
    } else if (meter->powercap_error != ENOENT) {
        text_format(out, "powercap cannot be read: %s", error_text(meter->powercap_error));
    } else {
        explain_absence(meter->sysfs, out);
    }
}
