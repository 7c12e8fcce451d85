#include "sys/seat.h"

#include "sys/syscall.h"

const uint16_t seat_calls[] = {SYS_getcpu, SYS_sched_getaffinity};

void seat_read(struct seat *seat, pid_t tid, uint64_t last_cpu)
{
    seat->last_cpu = (uint32_t)last_cpu;
    seat->knows_last_cpu = true;
    sys_call(SYS_sched_getaffinity, tid, sizeof seat->allowed, seat->allowed);
}

void seat_read_own(struct seat *seat)
{
    unsigned cpu = 0;
    if (sys_call(SYS_getcpu, &cpu) == 0)
        seat_read(seat, 0, cpu);
}

static bool is_allowed(const struct seat *seat, unsigned cpu)
{
    return cpu < MOST_CPUS && seat->allowed[cpu / 64] >> cpu % 64 & 1;
}

void seat_put_allowed(struct text *out, const struct seat *seat)
{
    const char *separator = "";
    for (unsigned word = 0; word < COUNT_OF(seat->allowed); word++) {
        for (uint64_t left = seat->allowed[word]; left; left &= left - 1) {
            unsigned cpu = 64 * word + (unsigned)__builtin_ctzll(left);
            if (cpu == 0 || !is_allowed(seat, cpu - 1))
                text_format(out, "%s%u", separator, cpu);
            else if (!is_allowed(seat, cpu + 1))
                text_format(out, "-%u", cpu);
            separator = ",";
        }
    }
}

uint64_t cpu_list_count(const char *list)
{
    uint64_t count = 0;
    for (uint64_t first, last, least = 0; scan_unsigned(&list, 10, &first); least = last + 1) {
        last = first;
        if (scan_char(&list, '-') && !scan_unsigned(&list, 10, &last))
            return 0;
        if (first < least || last < first || last >= MOST_CPUS)
            return 0;
        count += last - first + 1;
        scan_char(&list, ',');
    }
    return *list ? 0 : count;
}
