#include "tool/model/energy.h"

#include "tool/base/lookup.h"

/* What one process read from one domain. */
struct meter {
    UT_hash_handle hh;
    struct energy_total total;
    uint64_t start_ns, end_ns;
    bool kept;
};

static const enum fixed_column domain_columns[] = {COLUMN_DOMAIN, COLUMN_SOCKET, COLUMN_HOST};

void energy_add(struct energy *energy, const struct loaded_row *row)
{
    struct lookup_key key = {0};
    key_add(&key, row->text[COLUMN_PROCESS_ID]);
    key_add(&key, row->text[COLUMN_SOURCE]);
    for (size_t index = 0; index < COUNT_OF(domain_columns); index++)
        key_add(&key, row->text[domain_columns[index]]);
    struct meter *meter = HASH_GET(energy->meters, key.bytes, key.length);
    if (!meter->total.first) {
        meter->total.first = row_copy(row);
        meter->start_ns = row->start_ns;
    }
    free(key.bytes);

    struct loaded_count used = row_amount(row, AMOUNT_ENERGY_UJ);
    meter->start_ns = MIN_OF(meter->start_ns, row->start_ns);
    meter->end_ns = MAX_OF(meter->end_ns, row_end_ns(row));
    meter->total.notes |= row->notes;
    meter->total.measured |= used.measured;
    meter->total.partial |= !used.measured;
    meter->total.microjoules += used.value;
    meter->total.wall_ns += used.measured ? row_amount(row, AMOUNT_WALL_NS).value : 0;
}

static int compare_domains(const struct meter *a, const struct meter *b)
{
    int order = 0;
    for (size_t index = 0; !order && index < COUNT_OF(domain_columns); index++)
        order = strverscmp(a->total.first->text[domain_columns[index]],
                           b->total.first->text[domain_columns[index]]);
    return order;
}

static int by_domain_then_length(const void *left, const void *right)
{
    const struct meter *a = *(struct meter *const *)left, *b = *(struct meter *const *)right;
    int order = compare_domains(a, b);
    return order ? order : ORDER_OF(b->total.wall_ns, a->total.wall_ns);
}

/* A reader that takes over from another may seem to start a moment before that one ends. */
static bool overlap(const struct meter *longer, const struct meter *shorter)
{
    uint64_t shared_ns = growth(MAX_OF(longer->start_ns, shorter->start_ns),
                                MIN_OF(longer->end_ns, shorter->end_ns));
    return shared_ns > MIN_OF(NS_PER_MS, shorter->total.wall_ns / 2);
}

static struct energy_total settle_domain(struct meter **meters, size_t count)
{
    struct energy_total total = meters[0]->total;
    meters[0]->kept = true;
    for (size_t index = 1; index < count; index++) {
        struct meter *meter = meters[index];
        meter->kept = true;
        for (size_t other = 0; meter->kept && other < index; other++)
            meter->kept = !meters[other]->kept || !overlap(meters[other], meter);
        if (meter->kept) {
            total.microjoules += meter->total.microjoules;
            total.wall_ns += meter->total.wall_ns;
            total.notes |= meter->total.notes;
            total.partial |= meter->total.partial;
        }
    }
    total.partial &= total.measured;
    return total;
}

void energy_settle(struct energy *energy)
{
    size_t count = 0;
    struct meter **meters = must_alloc(HASH_COUNT(energy->meters), sizeof *meters);
    for (struct meter *meter = energy->meters; meter; meter = meter->hh.next)
        meters[count++] = meter;
    qsort(meters, count, sizeof *meters, by_domain_then_length);
    energy->totals = must_alloc(count, sizeof *energy->totals);
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        while (end < count && compare_domains(meters[first], meters[end]) == 0)
            end++;
        energy->totals[energy->count++] = settle_domain(meters + first, end - first);
    }
    free(meters);
}

void energy_release(struct energy *energy)
{
    for (struct meter *meter = energy->meters; meter; meter = meter->hh.next)
        free((struct loaded_row *)meter->total.first);
    HASH_FREE_ALL(energy->meters);
    free(energy->totals);
}

double energy_watts(const struct energy_total *total)
{
    return total->wall_ns ? (double)total->microjoules * 1e3 / (double)total->wall_ns : 0;
}
