#include "tool/model/crowding.h"

#include "tool/model/waits.h"

#define SHORTEST_LIFE_NS (50 * NS_PER_MS)
#define LEAST_THREADS_PER_CPU 1.4

/* The share of their CPUs that the threads must use, since those that take turns by choice leave
 * some idle. It is lower for a single CPU, which other programs often take a part of. */
#define LEAST_USE 0.75
#define LEAST_USE_OF_ONE 0.3

enum { LEAST_PREEMPTIONS = 5 };

/* It left its CPU mostly because it had to. */
static bool is_busy(const struct loaded_row *row)
{
    uint64_t preemptions = row_amount(row, AMOUNT_INVOLUNTARY_SWITCHES).value;
    return preemptions >= LEAST_PREEMPTIONS &&
           preemptions > row_amount(row, AMOUNT_VOLUNTARY_SWITCHES).value &&
           row_amount(row, AMOUNT_WALL_NS).value >= SHORTEST_LIFE_NS;
}

void crowds_add(struct crowd **crowds, const struct loaded_row *row)
{
    if (!row->start_ns || !is_busy(row) || !cpu_list_count(row->text[COLUMN_ALLOWED_CPUS]))
        return;
    char *key = must_format("%s %s", row->text[COLUMN_ALLOWED_CPUS], row->text[COLUMN_HOST]);
    struct crowd *crowd = HASH_GET_STR(*crowds, key);
    free(key);
    if (crowd->threads.rows == 1)
        crowd->second = row_copy(row);
    group_add_row(&crowd->threads, row);
}

void crowds_free(struct crowd *crowds)
{
    for (struct crowd *crowd = crowds; crowd; crowd = crowd->hh.next) {
        group_release(&crowd->threads);
        free(crowd->second);
    }
    HASH_FREE_ALL(crowds);
}

uint64_t crowd_cpus(const struct crowd *crowd)
{
    return cpu_list_count(crowd->threads.first->text[COLUMN_ALLOWED_CPUS]);
}

double crowd_excess_size(const struct crowd *crowd)
{
    const struct group *threads = &crowd->threads;
    double span_ns = group_figure(threads, AMOUNT_WALL_NS), cpus = (double)crowd_cpus(crowd);
    double size = life_ns(threads) / span_ns, use = group_weight(threads) / span_ns / cpus;
    bool is_too_many =
        size >= LEAST_THREADS_PER_CPU * cpus && use >= (cpus > 1 ? LEAST_USE : LEAST_USE_OF_ONE);
    return is_too_many ? size : 0;
}
