#include "sys/kept_fd.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "sys/syscall.h"

enum {
    /* Each fork copies the table up to the highest open number, so the band starts no higher. */
    HIGHEST_START = 15360,
    LARGEST_BAND = 1 << 18,
    PREGROWN_TABLE = 32768,
    INLINE_SLOTS = 64,
};

#define FILE_BIT (UINT64_C(1) << 63)

/* Each number's identity, or 0. Most processes need only the first slots, and so no mapping. */
static struct {
    unsigned start, size, used;
    bool grown;
    uint64_t first_slots[INLINE_SLOTS];
    uint64_t *more_slots;
} band;

void kept_band_start(void)
{
    struct rlimit limit = {.rlim_cur = 1024};
    sys_call(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    band.size = (unsigned)MIN_OF(limit.rlim_cur / 4, LARGEST_BAND);
    band.start = (unsigned)MAX_OF(MIN_OF(limit.rlim_cur - band.size, HIGHEST_START), 3);
}

static uint64_t *slot_at(unsigned index)
{
    return index < INLINE_SLOTS ? &band.first_slots[index] : &band.more_slots[index];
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
    return FILE_BIT | (status.st_ino ^ (status.st_dev * UINT64_C(0x9e3779b97f4a7c15)));
}

bool kept_fd_intact(const struct kept_fd *kept)
{
    enum kept_kind kind = kept->identity & FILE_BIT ? KEPT_FILE : KEPT_PERF_EVENT;
    return kept->identity && identity_of(kept->number, kind) == kept->identity;
}

void kept_band_grow(void)
{
    int any = band.grown ? -1 : kept_band_find(0, UINT32_MAX);
    if (any < 0)
        return;
    band.grown = true;
    unsigned top = MIN_OF(band.start + band.size, (unsigned)PREGROWN_TABLE) - 1;
    int probe = (int)sys_call(SYS_fcntl, any, F_DUPFD_CLOEXEC, top);
    if (probe >= 0)
        sys_close(probe);
}

/* A host that has lowered its limit below the band gets a new, smaller one, once ours is unused. */
static bool band_follows_limit(void)
{
    if (kept_band_find(0, UINT32_MAX) >= 0)
        return false;
    kept_band_start();
    return true;
}

static int move_into_band(int fd)
{
    int moved = (int)sys_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, band.start);
    if (moved == -EINVAL && band_follows_limit())
        moved = (int)sys_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, band.start);
    sys_close(fd);
    if (moved < 0)
        return -EMFILE;
    unsigned index = (unsigned)moved - band.start;
    if (index >= INLINE_SLOTS && index < band.size && !band.more_slots)
        band.more_slots = sys_map_pages(LARGEST_BAND * sizeof *band.more_slots);
    if (index >= band.size || (index >= INLINE_SLOTS && !band.more_slots)) {
        sys_close(moved);
        return -EMFILE;
    }
    if (index >= band.used)
        __atomic_store_n(&band.used, index + 1, __ATOMIC_RELEASE);
    return moved;
}

int kept_fd_adopt(struct kept_fd *kept, int fd, enum kept_kind kind)
{
    *kept = (struct kept_fd){0};
    if (band.start && (fd = move_into_band(fd)) < 0)
        return fd;
    uint64_t identity = identity_of(fd, kind);
    if (!identity) {
        sys_close(fd);
        return -EBADF;
    }
    if (band.start)
        __atomic_store_n(slot_at((unsigned)fd - band.start), identity, __ATOMIC_RELAXED);
    *kept = (struct kept_fd){.number = fd, .identity = identity};
    return 0;
}

void kept_fd_close(struct kept_fd *kept)
{
    if (kept_fd_intact(kept)) {
        unsigned index = (unsigned)kept->number - band.start;
        sys_close(kept->number);
        if (index < band.used)
            __atomic_store_n(slot_at(index), 0, __ATOMIC_RELAXED);
    }
    *kept = (struct kept_fd){0};
}

static struct kept_fd kept_at(unsigned index)
{
    return (struct kept_fd){.number = (int)(band.start + index),
                            .identity = __atomic_load_n(slot_at(index), __ATOMIC_RELAXED)};
}

int kept_band_find(unsigned first, unsigned last)
{
    unsigned used = __atomic_load_n(&band.used, __ATOMIC_ACQUIRE);
    for (unsigned index = first > band.start ? first - band.start : 0;
         index < used && band.start + index <= last; index++) {
        struct kept_fd kept = kept_at(index);
        if (kept_fd_intact(&kept))
            return kept.number;
    }
    return -1;
}

void kept_band_drop_events(void)
{
    for (unsigned index = 0; index < band.used; index++) {
        struct kept_fd kept = kept_at(index);
        if (!(kept.identity & FILE_BIT))
            kept_fd_close(&kept);
    }
    band.grown = false;
}
