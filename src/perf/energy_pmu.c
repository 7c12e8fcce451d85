/* energy_pmu.c: RAPL through the kernel's power PMU, one group for each socket or die. */
#include <sys/ioctl.h>

#include "perf/counter_open.h"
#include "perf/energy_source.h"
#include "sys/file.h"

enum { PLACES_MAX = 64, CPUS_MAX = 65536 };

/* What one group measures: a socket, or a die of one. */
struct place {
    uint16_t socket, die;
    bool is_open;
    uint8_t failed; /* a bit for each domain */
};

struct survey {
    struct energy_meter *meter;
    uint32_t type;
    unsigned listed, opened; /* a bit for each domain */
    uint64_t configs[ENERGY_DOMAIN_COUNT][3];
    bool by_die;
    int error, place_count;
    struct place places[PLACES_MAX];
};

static bool describe_domain(struct survey *survey, const struct pmu *pmu, enum energy_domain domain)
{
    static const char names[][13] = {"energy-pkg", "energy-cores", "energy-gpu", "energy-ram",
                                     "energy-psys"};
    struct pmu_event event;
    struct perf_event_attr attr = {0};
    if (pmu_event_read(pmu, span_of(names[domain]), &event) < 0 || !event.scale.mantissa ||
        pmu_set_terms(pmu, &attr, event.terms) < 0)
        return false;
    survey->meter->scales[domain] = event.scale;
    survey->configs[domain][0] = attr.config;
    survey->configs[domain][1] = attr.config1;
    survey->configs[domain][2] = attr.config2;
    return true;
}

/* Leaves value alone if the file is missing. */
static void read_cpu_file(const struct survey *survey, unsigned cpu, const char *file, long *value)
{
    char path[PMU_PATH_SIZE];
    TEXT_PRINT(path, "%s/devices/system/cpu/cpu%u/%s", survey->meter->sysfs, cpu, file);
    file_read_integer(path, value);
}

/* NULL for a CPU whose topology is unknown, as that of an offline one is. */
static struct place *place_of(struct survey *survey, unsigned cpu)
{
    long socket = -1, die = 0;
    read_cpu_file(survey, cpu, "topology/physical_package_id", &socket);
    if (socket < 0)
        return NULL;
    if (survey->by_die)
        read_cpu_file(survey, cpu, "topology/die_id", &die);
    struct place wanted = {.socket = (uint16_t)socket, .die = (uint16_t)die};
    struct place *place = survey->places;
    for (; place < survey->places + survey->place_count; place++)
        if (place->socket == wanted.socket && place->die == wanted.die)
            return place;
    if (survey->place_count == PLACES_MAX)
        return NULL;
    survey->place_count++;
    *place = wanted;
    return place;
}

/* cpumask names one CPU for each set of counters. */
static bool lists_a_socket_twice(struct survey *survey, const struct pmu *pmu)
{
    char mask[256];
    const char *cursor = mask;
    int listed = 0;
    pmu_read(pmu, mask, sizeof mask, "cpumask");
    for (unsigned first, last; range_next(&cursor, &first, &last) && last < CPUS_MAX;)
        for (unsigned cpu = first; cpu <= last; cpu++)
            if (place_of(survey, cpu))
                listed++;
    bool twice = listed > survey->place_count;
    survey->place_count = 0;
    return twice;
}

static int open_counter(const struct survey *survey, enum energy_domain domain, unsigned cpu,
                        const struct energy_counter *leader)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = survey->type,
                                   .config = survey->configs[domain][0],
                                   .config1 = survey->configs[domain][1],
                                   .config2 = survey->configs[domain][2],
                                   .read_format = COUNTERS_READ_FORMAT,
                                   .disabled = !leader};
    return (int)sys_call(SYS_perf_event_open, &attr, -1, cpu, leader ? leader->fd.number : -1,
                         PERF_FLAG_FD_CLOEXEC);
}

/* All perf descriptors share one inode, so only this tells ours from one that took its number. */
static uint64_t event_id_of(const struct energy_counter *counter)
{
    uint64_t id = 0;
    if (kept_fd_intact(&counter->fd))
        sys_call(SYS_ioctl, counter->fd.number, PERF_EVENT_IOC_ID, &id);
    return id;
}

static void open_group(struct survey *survey, struct place *place, unsigned cpu)
{
    struct energy_meter *meter = survey->meter;
    struct energy_counter *leader = NULL;
    unsigned failed = 0;
    for (enum energy_domain domain = 0; domain < ENERGY_DOMAIN_COUNT; domain++) {
        bool is_repeat = domain == ENERGY_PLATFORM && survey->opened >> domain & 1;
        if (!(survey->listed >> domain & 1) || is_repeat)
            continue;
        int fd = open_counter(survey, domain, cpu, leader);
        int error = fd < 0 ? -fd : energy_add_counter(meter, NULL, fd);
        if (error) {
            survey->error = error;
            failed |= 1U << domain;
            continue;
        }
        /* There are never more accounts than counters, so one is free. */
        struct energy_counter *counter = &meter->counters[meter->counter_count - 1];
        counter->account = energy_account_of(meter, place->socket, domain);
        counter->event_id = event_id_of(counter);
        if (!leader)
            leader = counter;
        leader->group_size++;
        survey->opened |= 1U << domain;
    }
    place->is_open = leader != NULL;
    place->failed = (uint8_t)failed;
}

/* A sum that lacks a die would be wrong, and a socket that is left out would go unnoticed. */
static void note_unopened(const struct survey *survey, const struct place *place)
{
    for (enum energy_domain domain = 0; domain < ENERGY_PLATFORM; domain++) {
        if (!((survey->opened & place->failed) >> domain & 1))
            continue;
        struct energy_account *account = energy_account_of(survey->meter, place->socket, domain);
        if (account)
            account->gap = GAP_NOT_OPEN;
    }
}

static bool note_cpu(const char *name, void *cpu_limit)
{
    const char *digits = after_prefix(name, "cpu");
    uint64_t cpu;
    if (digits && parse_unsigned(digits, &cpu) && cpu < CPUS_MAX)
        *(unsigned *)cpu_limit = MAX_OF(*(unsigned *)cpu_limit, (unsigned)cpu + 1);
    return true;
}

static unsigned count_cpus(const char *sysfs)
{
    char path[PMU_PATH_SIZE];
    unsigned cpu_limit = 0;
    folder_visit(TEXT_PRINT(path, "%s/devices/system/cpu", sysfs), note_cpu, &cpu_limit);
    return cpu_limit;
}

static bool is_online(const struct survey *survey, unsigned cpu)
{
    long online = 1; /* a CPU that cannot go offline has no such file */
    read_cpu_file(survey, cpu, "online", &online);
    return online;
}

int energy_pmu_open(struct energy_meter *meter)
{
    struct pmu pmu;
    if (pmu_find(&pmu, meter->sysfs, span_of("power")) < 0)
        return ENOENT;
    struct survey survey = {.meter = meter, .type = pmu.type, .error = ENOENT};
    for (enum energy_domain domain = 0; domain < ENERGY_DOMAIN_COUNT; domain++)
        if (describe_domain(&survey, &pmu, domain))
            survey.listed |= 1U << domain;
    survey.by_die = !meter->is_amd && lists_a_socket_twice(&survey, &pmu);

    unsigned cpu_limit = survey.listed ? count_cpus(meter->sysfs) : 0;
    for (unsigned cpu = 0; cpu < cpu_limit && !is_denial(survey.error); cpu++) {
        struct place *place = place_of(&survey, cpu);
        if (place && !place->is_open && is_online(&survey, cpu))
            open_group(&survey, place, cpu);
    }
    for (int i = 0; i < survey.place_count; i++)
        note_unopened(&survey, &survey.places[i]);
    /* Only now, so that all sockets start together. */
    for (int i = 0; i < meter->counter_count; i++)
        if (meter->counters[i].group_size)
            sys_call(SYS_ioctl, meter->counters[i].fd.number, PERF_EVENT_IOC_ENABLE, 0);
    return meter->counter_count ? 0 : survey.error;
}

static void poll_group(const struct energy_meter *meter, struct energy_counter *leader)
{
    struct group_reading reading;
    bool whole = event_id_of(leader) == leader->event_id &&
                 sys_read(leader->fd.number, &reading, sizeof reading) > 0 &&
                 reading.size == leader->group_size;
    for (int i = 0; i < leader->group_size; i++) {
        struct energy_account *account = leader[i].account;
        if (!whole) {
            energy_note_gap(account, GAP_DESCRIPTOR_LOST);
            continue;
        }
        /* A busy socket fills even 64 bits within months; the subtraction allows for that. */
        energy_credit(account, scale_apply(reading.values[i] - leader[i].last,
                                           meter->scales[account->domain], 6));
        leader[i].last = reading.values[i];
    }
}

void energy_pmu_poll(struct energy_meter *meter)
{
    for (int i = 0; i < meter->counter_count; i++)
        if (meter->counters[i].group_size)
            poll_group(meter, &meter->counters[i]);
}
