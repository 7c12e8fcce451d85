#include "sys/kept_fd.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "sys/helper.h"
#include "sys/syscall.h"

enum {
    /* Each fork copies the table up to the highest open number, so the band starts no higher. */
    HIGHEST_START = 15360,
    /* Until there are threads, few descriptors are kept and a smaller table makes exec cheaper. */
    HIGHEST_FIRST_START = 3968,
    LARGEST_BAND = 65536,
    PREGROWN_TABLE = 32768,
    NUMBERS = HIGHEST_START + LARGEST_BAND,
    BLOCK = 128,
    BAND_SHARE = 4, /* of the host's limit */
    UNLIFTED_SHARE = 32,
};

#define FILE_BIT (UINT64_C(1) << 63)
#define THREAD_BIT (UINT64_C(1) << 62)

struct range {
    unsigned start, end;
};

static struct {
    struct range whole;
    struct range unlifted; /* what lands in the rest of the band is lifted */
    struct range above;    /* between the soft limit and the hard one */
    bool blocks_used[(NUMBERS + BLOCK - 1) / BLOCK]; /* so that a search skips untouched pages */
    bool grown, lifts_put_off, lifts_forbidden, is_churning;
} band;

/* By descriptor number; 0 where none is kept. Only the pages in use cost memory. */
LARGE_STATIC uint64_t identities[NUMBERS];

static struct range share_of(rlim_t limit, unsigned share, unsigned highest_start)
{
    unsigned size = (unsigned)MIN_OF(limit / share, LARGEST_BAND);
    unsigned start = (unsigned)MAX_OF(MIN_OF(limit - size, highest_start), 3);
    return (struct range){start, start + size};
}

static void place_band(unsigned highest_start)
{
    struct rlimit limit = {.rlim_cur = 1024};
    sys_call(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    band.above = (struct range){(unsigned)MIN_OF(limit.rlim_cur, NUMBERS),
                                (unsigned)MIN_OF(limit.rlim_max, NUMBERS)};
    bool can_lift = band.above.start < band.above.end && !band.lifts_forbidden;
    band.whole = share_of(limit.rlim_cur, BAND_SHARE, highest_start);
    band.unlifted = can_lift ? share_of(limit.rlim_cur, UNLIFTED_SHARE, highest_start) : band.whole;
}

void kept_band_start(void)
{
    place_band(HIGHEST_FIRST_START);
}

uint64_t file_identity(const struct stat *status)
{
    uint64_t hash = status->st_ino ^ (status->st_dev * UINT64_C(0x9e3779b97f4a7c15));
    return FILE_BIT | (hash & ~THREAD_BIT);
}

static uint64_t identity_of(int fd, enum kept_kind kind)
{
    if (kind == KEPT_PERF_EVENT) {
        uint64_t id = 0;
        return sys_call(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
    }
    struct stat status;
    if (sys_fstat(fd, &status) < 0)
        return 0;
    return file_identity(&status) | (kind == KEPT_THREAD_FILE ? THREAD_BIT : 0);
}

static enum kept_kind kind_of(const struct kept_fd *kept)
{
    if (!(kept->identity & FILE_BIT))
        return KEPT_PERF_EVENT;
    return kept->identity & THREAD_BIT ? KEPT_THREAD_FILE : KEPT_FILE;
}

bool kept_fd_intact(const struct kept_fd *kept)
{
    if (!kept->identity ||
        (band.whole.start && !__atomic_load_n(&identities[kept->number], __ATOMIC_RELAXED)))
        return false;
    return identity_of(kept->number, kind_of(kept)) == kept->identity;
}

void kept_band_grow(void)
{
    int any = band.grown ? -1 : kept_band_find(0, UINT32_MAX);
    if (any < 0)
        return;
    band.grown = true;
    place_band(HIGHEST_START); /* runtimes raise their limit just before they start threads */
    int probe = (int)sys_call(SYS_fcntl, any, F_DUPFD_CLOEXEC,
                              MIN_OF(band.unlifted.end, PREGROWN_TABLE) - 1);
    if (probe >= 0)
        sys_close(probe);
}

static int copy_into(int fd, struct range range)
{
    int copy = (int)sys_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, range.start);
    if (copy >= (int)range.end)
        sys_close(copy);
    return copy >= 0 && copy < (int)range.end ? copy : -EMFILE;
}

static int move_into_band(int fd)
{
    int moved = copy_into(fd, band.unlifted);
    if (moved < 0) { /* the host may have changed its limit */
        struct range tried = band.unlifted;
        place_band(HIGHEST_START);
        if (band.unlifted.start != tried.start || band.unlifted.end != tried.end)
            moved = copy_into(fd, band.unlifted);
        if (moved < 0)
            moved = copy_into(fd, band.whole);
    }
    sys_close(fd);
    return moved;
}

static void record(int fd, uint64_t identity)
{
    __atomic_store_n(&identities[fd], identity, __ATOMIC_RELAXED);
    __atomic_store_n(&band.blocks_used[fd / BLOCK], true, __ATOMIC_RELAXED);
}

void kept_band_give_up(int fd)
{
    record(fd, 0);
}

static bool is_within(unsigned number, struct range range)
{
    return number >= range.start && number < range.end;
}

static bool wants_lift(const struct kept_fd *kept)
{
    unsigned number = (unsigned)kept->number;
    struct range lower_half = {band.whole.start, (band.whole.start + band.whole.end) / 2};
    return kept->identity && number < band.above.start && !is_within(number, band.unlifted) &&
           !(band.is_churning && is_within(number, lower_half));
}

struct lift {
    char *first;
    size_t count, stride;
};

static struct kept_fd *next_to_lift(struct lift *lift)
{
    for (; lift->count > 0; lift->count--, lift->first += lift->stride)
        if (wants_lift((struct kept_fd *)lift->first))
            return (struct kept_fd *)lift->first;
    return NULL;
}

/* Only the helper's limit rises: the host's other threads never see, or pass on, another. */
static void lift_in_helper(void *lift)
{
    sys_call(SYS_prlimit64, 0, RLIMIT_NOFILE, &((struct rlimit){band.above.end, band.above.end}),
             NULL);
    for (struct kept_fd *kept; (kept = next_to_lift(lift));) {
        int copy = copy_into(kept->number, band.above);
        if (copy < 0)
            return;
        record(copy, kept->identity);
        record(kept->number, 0);
        sys_close(kept->number);
        kept->number = copy;
    }
}

void kept_band_put_off_lifts(bool is_churning)
{
    band.is_churning = is_churning;
    band.lifts_put_off = true;
}

void kept_band_lift(struct kept_fd *first, size_t count, size_t stride)
{
    struct lift lift = {(char *)first, count, stride};
    band.lifts_put_off = false;
    if (!band.lifts_forbidden && next_to_lift(&lift))
        helper_run(HELPER_WITHIN, lift_in_helper, &lift);
}

void kept_band_forbid_lifts(void)
{
    band.lifts_forbidden = true;
}

int kept_fd_adopt_as(struct kept_fd *kept, int fd, uint64_t identity)
{
    *kept = (struct kept_fd){0};
    if (!identity) {
        sys_close(fd);
        return -EBADF;
    }
    if (!band.whole.start) {
        *kept = (struct kept_fd){.number = fd, .identity = identity};
        return 0;
    }
    int moved = move_into_band(fd);
    if (moved < 0)
        return moved;
    *kept = (struct kept_fd){.number = moved, .identity = identity};
    record(moved, identity);
    if (!band.lifts_put_off)
        kept_band_lift(kept, 1, sizeof *kept);
    return 0;
}

int kept_fd_adopt(struct kept_fd *kept, int fd, enum kept_kind kind)
{
    return fd < 0 ? fd : kept_fd_adopt_as(kept, fd, identity_of(fd, kind));
}

void kept_fd_close(struct kept_fd *kept)
{
    if (kept_fd_intact(kept)) {
        if (band.whole.start)
            record(kept->number, 0);
        sys_close(kept->number);
    }
    *kept = (struct kept_fd){0};
}

/* The lowest one from first to last that we have not closed. Its identity is 0 if there is none. */
static struct kept_fd next_kept(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd < NUMBERS && fd <= last; fd++) {
        uint64_t identity = 0;
        if (__atomic_load_n(&band.blocks_used[fd / BLOCK], __ATOMIC_RELAXED))
            identity = __atomic_load_n(&identities[fd], __ATOMIC_RELAXED);
        else
            fd |= BLOCK - 1;
        if (identity)
            return (struct kept_fd){.number = (int)fd, .identity = identity};
    }
    return (struct kept_fd){0};
}

int kept_band_find(unsigned first, unsigned last)
{
    struct kept_fd kept = next_kept(first, last);
    while (kept.identity && !kept_fd_intact(&kept))
        kept = next_kept((unsigned)kept.number + 1, last);
    return kept.identity ? kept.number : -1;
}

void kept_band_drop_events(void)
{
    struct kept_fd kept = next_kept(0, UINT32_MAX);
    while (kept.identity) {
        unsigned after = (unsigned)kept.number + 1;
        if (kind_of(&kept) != KEPT_FILE)
            kept_fd_close(&kept);
        kept = next_kept(after, UINT32_MAX);
    }
    band.grown = band.lifts_put_off = false;
}
