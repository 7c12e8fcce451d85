/* Runs code from where it is hard to name. usage: moved_code anonymous | memfd LIB | deleted LIB */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGEST_PAGE = 1 << 16 };

static volatile long sink;

/* It has its pages to itself. */
__attribute__((noinline, aligned(LARGEST_PAGE), section("alone"))) void spin(void)
{
    for (long i = 0; i < 100000000; i++)
        sink += i;
}
__asm__(".pushsection alone, \"ax\"; .subsection 1; .balign 65536; .popsection");

/* As libraries for huge pages do. */
static void move_to_anonymous_memory(void *code)
{
    static char saved[LARGEST_PAGE];
    memcpy(saved, code, sizeof saved);
    if (mmap(code, sizeof saved, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
             -1, 0) != code)
        _exit(1);
    memcpy(code, saved, sizeof saved);
    mprotect(code, sizeof saved, PROT_READ | PROT_EXEC);
}

static void *load_from_memory(const char *path)
{
    char own[32];
    int fd = memfd_create(basename(path), 0);
    sendfile(fd, open(path, O_RDONLY), NULL, 1 << 24);
    snprintf(own, sizeof own, "/proc/self/fd/%d", fd);
    return dlopen(own, RTLD_NOW);
}

int main(int argc, char **argv)
{
    void (*function)(void) = spin;
    if (argc < 3) {
        move_to_anonymous_memory(spin);
    } else {
        void *library =
            strcmp(argv[1], "memfd") == 0 ? load_from_memory(argv[2]) : dlopen(argv[2], RTLD_NOW);
        function = dlsym(library, "spin");
        if (unlink(argv[2]) == 0 && fork())
            return wait(NULL) < 0;
    }
    function();
    return 0;
}
