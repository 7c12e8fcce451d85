/* pcshim.h: count parts of a program. C99 or C++, with nothing to link.
 *
 * Without the shim every call does nothing and returns 0. No call changes errno, and all may be
 * made in a signal handler. docs/regions.md has the limits and the error codes. */
#ifndef PCSHIM_H
#define PCSHIM_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* value is raw: if running_ns is below enabled_ns, it covers that share of the time.
 * running_ns 0 means not measured. event is the column's name, and lasts as long as the process. */
struct pcshim_count {
    const char *event;
    uint64_t value, enabled_ns, running_ns;
};

struct pcshim_total {
    uint64_t calls, wall_ns;
};

/* The tracks of pcshim_phase. */
enum { PCSHIM_TRACK_OWN, PCSHIM_TRACK_OMP, PCSHIM_TRACK_MPI, PCSHIM_TRACKS };

/* The shim answers confstr(PCSHIM_API_KEY_) with the address of this table, which only ever grows.
 * A weak symbol would stay unbound without PIE, and dlsym needs -ldl before glibc 2.34. */
#define PCSHIM_API_KEY_ 0x70637331
struct pcshim_api_ {
    int (*region_begin)(const char *);
    int (*region_end)(const char *);
    int (*pause_events)(void);
    int (*resume_events)(void);
    int (*read_counts)(struct pcshim_count *, int);
    int (*reset_counts)(void);
    int (*region_read)(const char *, struct pcshim_total *, struct pcshim_count *, int);
    int (*region_reset)(const char *);
    int (*phase)(int, const char *, int);
};

#ifndef PCSHIM_PROVIDER_

#ifdef __cplusplus
#define PCSHIM_CAST_(type, value) reinterpret_cast<type>(value)
#else
#define PCSHIM_CAST_(type, value) ((type)(value))
#endif
#define PCSHIM_INLINE_ static __inline__ __attribute__((always_inline, unused))

/* Strict C99 hides its declaration. */
extern size_t pcshim_confstr_(int, void *, size_t) __asm__("confstr");

/* The table's address, or 0 without the shim, or 1 before the first call. */
static uintptr_t pcshim_table_ = 1;

static __attribute__((noinline, cold, unused)) uintptr_t pcshim_look_up_(void)
{
    int saved_errno = errno;
    uintptr_t table = 0;
    if (pcshim_confstr_(PCSHIM_API_KEY_, &table, sizeof table) != sizeof table)
        table = 0;
    errno = saved_errno;
    __atomic_store_n(&pcshim_table_, table, __ATOMIC_RELAXED);
    return table;
}

#define PCSHIM_RETURN_(call)                                             \
    uintptr_t table = __atomic_load_n(&pcshim_table_, __ATOMIC_RELAXED); \
    if (__builtin_expect(!table, 1))                                     \
        return 0;                                                        \
    if (table == 1)                                                      \
        table = pcshim_look_up_();                                       \
    return table ? PCSHIM_CAST_(const struct pcshim_api_ *, table)->call : 0

/* Whether the shim is loaded, and counts this program. */
PCSHIM_INLINE_ int pcshim_active(void)
{
    uintptr_t table = __atomic_load_n(&pcshim_table_, __ATOMIC_RELAXED);
    return (table == 1 ? pcshim_look_up_() : table) != 0;
}

/* 0 or -errno. Regions belong to a thread, and may nest, overlap or recurse. name is copied. */
PCSHIM_INLINE_ int pcshim_region_begin(const char *name)
{
    PCSHIM_RETURN_(region_begin(name));
}

PCSHIM_INLINE_ int pcshim_region_end(const char *name)
{
    PCSHIM_RETURN_(region_end(name));
}

/* Stop and start the events, not the times, of the whole process, new threads too. They do not
 * nest. */
PCSHIM_INLINE_ int pcshim_pause(void)
{
    PCSHIM_RETURN_(pause_events());
}

PCSHIM_INLINE_ int pcshim_resume(void)
{
    PCSHIM_RETURN_(resume_events());
}

/* The calling thread's first max events. Returns how many it filled in, or -errno. */
PCSHIM_INLINE_ int pcshim_read(struct pcshim_count *counts, int max)
{
    PCSHIM_RETURN_(read_counts(counts, max));
}

/* Moves pcshim_read's zero for the calling thread. Reports are not affected. */
PCSHIM_INLINE_ int pcshim_reset(void)
{
    PCSHIM_RETURN_(reset_counts());
}

/* As pcshim_read, for the calling thread's finished calls of one region, under every parent. */
PCSHIM_INLINE_ int pcshim_region_read(const char *name, struct pcshim_total *total,
                                      struct pcshim_count *counts, int max)
{
    PCSHIM_RETURN_(region_read(name, total, counts, max));
}

/* Drops those calls, from the report too: for warm-up rounds. */
PCSHIM_INLINE_ int pcshim_region_reset(const char *name)
{
    PCSHIM_RETURN_(region_reset(name));
}

/* Ends the calling thread's phase on a track and begins the next (NULL: none), with one reading.
 * Phases stand at the top level, and regions do not nest in them. One that resumes counts no new
 * call. OpenMP's track stands still while MPI's is in a phase whose name starts with MPI_. */
PCSHIM_INLINE_ int pcshim_phase(int track, const char *name, int resumes)
{
    PCSHIM_RETURN_(phase(track, name, resumes));
}

#endif

#ifdef __cplusplus
}

namespace pcshim
{
/* A region that ends with its scope. name must last as long. */
class region
{
  public:
    __attribute__((always_inline)) explicit region(const char *name)
        : name_(name), begun_(pcshim_region_begin(name) == 0)
    {
    }

    __attribute__((always_inline)) ~region()
    {
        if (begun_)
            pcshim_region_end(name_);
    }

  private:
    region(const region &);
    region &operator=(const region &);

    const char *name_;
    bool begun_;
};
} // namespace pcshim

#define PCSHIM_JOIN_(a, b) a##b
#define PCSHIM_GUARD_(line) PCSHIM_JOIN_(pcshim_region_, line)
#define PCSHIM_REGION(name) ::pcshim::region PCSHIM_GUARD_(__LINE__)(name)
#endif

#endif
