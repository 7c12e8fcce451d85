/* energy_powercap.c: RAPL through sysfs, where each zone has a counter that wraps.
 *
 * intel-rapl:N is a socket, a die or the platform, on AMD too, and intel-rapl:N:M a part of it.
 * The zones of intel-rapl-mmio only repeat these. */
#include <string.h>

#include "perf/energy_source.h"
#include "sys/clock.h"
#include "sys/file.h"
#include "sys/syscall.h"

#define ZONE_PREFIX "intel-rapl:"
#define SHORTEST_POLL_NS (10 * NS_PER_MS)
#define LONGEST_POLL_NS (10 * NS_PER_S)

/* More than any zone draws. A microjoule at this power takes a nanosecond. */
#define MOST_WATTS 1000

struct search {
    struct energy_meter *meter;
    int error;
};

static const char *zone_path(char storage[PMU_PATH_SIZE], const struct energy_meter *meter,
                             struct span zone, const char *file)
{
    return text_print(storage, PMU_PATH_SIZE, "%s/class/powercap/%.*s/%s", meter->sysfs,
                      SPAN_ARGUMENTS(zone), file);
}

/* On AMD the zone "core" shows one core's counter, not the sum of all. */
static bool is_one_core(const struct energy_meter *meter, enum energy_domain domain)
{
    return meter->is_amd && domain == ENERGY_CORES;
}

/* The names are package-0, package-0-die-1 and psys, and below them core, uncore and dram. */
static struct energy_account *account_of_zone(struct energy_meter *meter, const char *zone)
{
    static const char parts[][7] = {
        [ENERGY_CORES] = "core", [ENERGY_UNCORE] = "uncore", [ENERGY_DRAM] = "dram"};
    char path[PMU_PATH_SIZE], name[32];
    struct span top = span_until(zone + strlen(ZONE_PREFIX), ":");
    top = (struct span){zone, (size_t)(span_end(top) - zone)};
    bool is_top = !*span_end(top);
    file_read(zone_path(path, meter, top, "name"), name, sizeof name);
    if (is_top && after_prefix(name, "psys"))
        return energy_account_of(meter, 0, ENERGY_PLATFORM);
    const char *digits = after_prefix(name, "package-");
    uint64_t socket;
    if (!digits || !scan_unsigned(&digits, 10, &socket))
        return NULL;
    if (is_top)
        return energy_account_of(meter, (uint32_t)socket, ENERGY_PACKAGE);
    file_read(zone_path(path, meter, span_of(zone), "name"), name, sizeof name);
    for (enum energy_domain domain = ENERGY_CORES; domain <= ENERGY_DRAM; domain++)
        if (strcmp(name, parts[domain]) == 0 && !is_one_core(meter, domain))
            return energy_account_of(meter, (uint32_t)socket, domain);
    return NULL;
}

static int read_value(int fd, uint64_t *value)
{
    char digits[32] = {0};
    const char *cursor = digits;
    long length = sys_call(SYS_pread64, fd, digits, sizeof digits - 1, 0);
    if (length < 0)
        return (int)-length;
    return scan_unsigned(&cursor, 10, value) ? 0 : EIO;
}

/* The file stays open, because the host may give up the right to read it. */
static int open_zone(struct energy_meter *meter, const char *zone, struct energy_account *account)
{
    char path[PMU_PATH_SIZE];
    long range = 0;
    uint64_t value = 0;
    file_read_integer(zone_path(path, meter, span_of(zone), "max_energy_range_uj"), &range);
    int fd = sys_open(zone_path(path, meter, span_of(zone), "energy_uj"), O_RDONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return -fd;
    int error = read_value(fd, &value);
    if (error)
        sys_close(fd);
    else
        error = energy_add_counter(meter, account, fd);
    if (error)
        return error;
    struct energy_counter *counter = &meter->counters[meter->counter_count - 1];
    counter->last = value;
    counter->range_uj = (uint64_t)MAX_OF(range, 0);
    counter->read_at_ns = steady_ns();
    memcpy(counter->zone, zone, strlen(zone));
    return 0;
}

/* Whether a further zone would only repeat the counter that the account has. */
static bool is_served(const struct energy_meter *meter, const struct energy_account *account)
{
    bool repeats = meter->is_amd || account->domain == ENERGY_PLATFORM;
    for (int i = 0; repeats && i < meter->counter_count; i++)
        if (meter->counters[i].account == account)
            return true;
    return false;
}

static bool visit_zone(const char *zone, void *context)
{
    struct search *search = context;
    struct energy_meter *meter = search->meter;
    if (!after_prefix(zone, ZONE_PREFIX) || strlen(zone) >= ENERGY_ZONE_SIZE)
        return true;
    struct energy_account *account = account_of_zone(meter, zone);
    if (!account || is_served(meter, account))
        return true;
    int error = open_zone(meter, zone, account);
    if (error) {
        search->error = error;
        account->gap = GAP_NOT_OPEN;
    } else if (is_served(meter, account)) {
        account->gap = GAP_NONE;
    }
    return true;
}

static uint64_t soonest_wrap_ns(const struct energy_counter *counter)
{
    return scale_by(counter->range_uj, NS_PER_US, MOST_WATTS);
}

int energy_powercap_open(struct energy_meter *meter)
{
    char path[PMU_PATH_SIZE];
    struct search search = {meter, ENOENT};
    folder_visit(zone_path(path, meter, span_of("."), ""), visit_zone, &search);
    uint64_t period_ns = LONGEST_POLL_NS;
    for (int i = 0; i < meter->counter_count; i++)
        if (meter->counters[i].range_uj)
            period_ns = MIN_OF(period_ns, soonest_wrap_ns(&meter->counters[i]) / 2);
    meter->poll_period_ns = MAX_OF(period_ns, SHORTEST_POLL_NS);
    return meter->counter_count ? 0 : search.error;
}

/* A zone is made anew when its driver is reloaded or its socket comes back online. */
static int read_zone(const struct energy_meter *meter, struct energy_counter *counter,
                     uint64_t *value)
{
    struct stat status;
    if (sys_fstat(counter->fd.number, &status) == 0 && status.st_nlink > 0 &&
        read_value(counter->fd.number, value) == 0)
        return 0;
    char path[PMU_PATH_SIZE];
    struct kept_fd renewed;
    int fd = sys_open(zone_path(path, meter, span_of(counter->zone), "energy_uj"),
                      O_RDONLY | O_NONBLOCK, 0);
    if (kept_fd_adopt(&renewed, fd, KEPT_FILE) < 0)
        return EIO;
    kept_fd_close(&counter->fd);
    counter->fd = renewed;
    return read_value(renewed.number, value);
}

static void poll_zone(const struct energy_meter *meter, struct energy_counter *counter,
                      uint64_t now_ns)
{
    uint64_t value = 0;
    if (!kept_fd_intact(&counter->fd))
        return energy_note_gap(counter->account, GAP_DESCRIPTOR_LOST);
    if (read_zone(meter, counter, &value))
        return energy_note_gap(counter->account, GAP_UNREAD);
    /* Only a reader that was stopped, as by Ctrl-Z, falls this far behind. */
    bool overslept = counter->range_uj && now_ns - counter->read_at_ns >
                                              MAX_OF(soonest_wrap_ns(counter), 2 * LONGEST_POLL_NS);
    bool wrapped = value < counter->last;
    if (overslept || (wrapped && counter->range_uj < counter->last))
        energy_note_gap(counter->account, GAP_WRAPPED);
    else
        energy_credit(counter->account, value - counter->last + (wrapped ? counter->range_uj : 0));
    counter->last = value;
    counter->read_at_ns = now_ns;
}

void energy_powercap_poll(struct energy_meter *meter)
{
    uint64_t now_ns = steady_ns();
    for (int i = 0; i < meter->counter_count; i++)
        poll_zone(meter, &meter->counters[i], now_ns);
}
