#include "record/share.h"

#include <string.h>

/* The bits of a version. Those above count the changes. */
enum { IS_FREE = 1, HAS_ENDED = 2, USES_SECOND_COPY = 4, ONE_CHANGE = 8 };

/* A share has two of these, each followed by a tally. */
struct copy {
    uint64_t is_paused, paused_at_ns, excused_ns;
    uint8_t faults[EVENTS_MAX];
};

struct share {
    uint64_t version;
    char copies[];
};

static size_t copy_size(const struct event_set *events)
{
    return sizeof(struct copy) + tally_size(events);
}

size_t share_size(const struct event_set *events)
{
    return sizeof(struct share) + 2 * copy_size(events);
}

static struct copy *copy_of(const struct share *share, uint64_t version, struct account account)
{
    return (void *)(share->copies + (version & USES_SECOND_COPY ? copy_size(account.events) : 0));
}

/* A shim that has less privilege than pcrun takes more events from their twins. */
static void store(struct copy *copy, struct account account)
{
    const struct counters *counters = account.counters;
    copy->is_paused = counters->paused;
    copy->paused_at_ns = counters->paused_at_ns;
    copy->excused_ns = counters->excused_ns;
    for (int i = 0; i < account.events->count; i++)
        copy->faults[i] =
            account.events->events[i].from_twin ? FAULT_KERNEL_ONLY : counters->faults[i];
    memcpy(copy + 1, account.tally, tally_size(account.events));
}

static void load(const struct copy *copy, struct account account)
{
    for (int i = 0; i < account.events->count; i++)
        if (!account.events->events[i].from_twin && !account.counters->faults[i])
            account.counters->faults[i] = copy->faults[i];
    memcpy(account.tally, copy + 1, tally_size(account.events));
}

void share_hold(struct share *share, struct account account)
{
    uint64_t version = __atomic_fetch_and(&share->version, ~(uint64_t)IS_FREE, __ATOMIC_ACQ_REL);
    if (version & IS_FREE)
        load(copy_of(share, version, account), account);
}

void share_release(struct share *share, struct account account)
{
    uint64_t version = __atomic_load_n(&share->version, __ATOMIC_RELAXED);
    if (version & (IS_FREE | HAS_ENDED))
        return;
    store(copy_of(share, version, account), account);
    __atomic_store_n(&share->version, (version + ONE_CHANGE) | IS_FREE, __ATOMIC_RELEASE);
}

void share_end(struct share *share)
{
    __atomic_store_n(&share->version, HAS_ENDED, __ATOMIC_RELEASE);
}

uint64_t share_copy(const struct share *share, struct account account)
{
    uint64_t version = __atomic_load_n(&share->version, __ATOMIC_ACQUIRE);
    if (!(version & IS_FREE))
        return 0;
    const struct copy *copy = copy_of(share, version, account);
    account.counters->paused = copy->is_paused;
    account.counters->paused_at_ns = copy->paused_at_ns;
    account.counters->excused_ns = copy->excused_ns;
    load(copy, account);
    return version;
}

bool share_commit(struct share *share, uint64_t version, struct account account)
{
    uint64_t next = (version + ONE_CHANGE) ^ USES_SECOND_COPY;
    store(copy_of(share, next, account), account);
    return __atomic_compare_exchange_n(&share->version, &version, next, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

bool share_has_ended(const struct share *share)
{
    return __atomic_load_n(&share->version, __ATOMIC_ACQUIRE) & HAS_ENDED;
}
