/* user_read_clock.c: finds the vDSO's clock by hand, since dlsym is not async-signal-safe. */
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

#include "perf/user_read.h"
#include "sys/clock.h"
#include "sys/syscall.h"

#ifdef __aarch64__
#define CLOCK_SYMBOL "__kernel_clock_gettime"
#else
#define CLOCK_SYMBOL "__vdso_clock_gettime"
#endif

typedef int clock_function(clockid_t clock, struct timespec *now);

static int clock_by_call(clockid_t clock, struct timespec *now)
{
    return (int)sys_call(SYS_clock_gettime, clock, now);
}

/* The kernel maps the whole file, section headers and all. */
static clock_function *find_clock(void)
{
    int saved_errno = errno;
    const char *image = (const char *)getauxval(AT_SYSINFO_EHDR);
    errno = saved_errno;
    if (!image)
        return clock_by_call;
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_DYNSYM)
            continue;
        const Elf64_Sym *symbols = (const void *)(image + table->sh_offset);
        const char *names = image + sections[table->sh_link].sh_offset;
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
            if (symbols[i].st_shndx && strcmp(names + symbols[i].st_name, CLOCK_SYMBOL) == 0)
                return (clock_function *)(image + table->sh_offset - table->sh_addr +
                                          symbols[i].st_value);
    }
    return clock_by_call;
}

uint64_t user_clock_ns(void)
{
    static clock_function *found;
    clock_function *clock = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (!clock) {
        clock = find_clock();
        __atomic_store_n(&found, clock, __ATOMIC_RELAXED);
    }
    struct timespec now = {0};
    clock(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec - clock_jumps_ns;
}
