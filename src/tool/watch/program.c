#include "tool/watch/program.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "sys/env.h"
#include "sys/syscall.h"
#include "sys/text.h"
#include "tool/base/message.h"

extern const Elf64_Ehdr __ehdr_start; /* the linker's name for this program's own header */

enum { DEEPEST_SCRIPT = 4 };

static bool is_executable(const char *path)
{
    struct stat status;
    if (access(path, X_OK) != 0 || stat(path, &status) != 0)
        return false;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return S_ISREG(status.st_mode);
}

char *program_find(const char *name)
{
    if (strchr(name, '/'))
        return is_executable(name) ? must_format("%s", name) : NULL;
    const char *folders = env_find(environ, "PATH");
    int error = ENOENT;
    for (const char *at = folders ? folders : "/bin:/usr/bin"; *name; at++) {
        int length = (int)strcspn(at, ":");
        char *path = must_format("%.*s/%s", length ? length : 1, length ? at : ".", name);
        if (is_executable(path))
            return path;
        if (errno == EACCES && access(path, F_OK) == 0)
            error = EACCES;
        free(path);
        at += length;
        if (!*at)
            break;
    }
    errno = error;
    return NULL;
}

static bool read_at(int fd, void *into, size_t size, uint64_t offset)
{
    return pread(fd, into, size, (off_t)offset) == (ssize_t)size;
}

/* Whether one of two words is in the first part of a stretch of the file. */
static bool stretch_has(int fd, uint64_t offset, uint64_t size, const char *word, const char *other)
{
    enum { MOST = 256 * 1024 };
    size = MIN_OF(size, MOST);
    char *bytes = must_resize(NULL, size, 1);
    bool found = read_at(fd, bytes, size, offset) && (memmem(bytes, size, word, strlen(word)) ||
                                                      memmem(bytes, size, other, strlen(other)));
    free(bytes);
    return found;
}

static void inspect_sections(int fd, const Elf64_Ehdr *header, struct program_traits *traits)
{
    Elf64_Shdr *sections = must_alloc(header->e_shnum, sizeof *sections);
    bool readable = read_at(fd, sections, header->e_shnum * sizeof *sections, header->e_shoff);
    for (size_t i = 0; readable && i < header->e_shnum; i++) {
        const Elf64_Shdr *section = &sections[i];
        if (i == header->e_shstrndx &&
            stretch_has(fd, section->sh_offset, section->sh_size, ".go.buildinfo", ".gopclntab"))
            traits->obstacle = OBSTACLE_GO;
        if (section->sh_type == SHT_STRTAB && section->sh_flags & SHF_ALLOC)
            traits->uses_asan = stretch_has(fd, section->sh_offset, section->sh_size, "libasan.so",
                                            "libclang_rt.asan");
    }
    free(sections);
}

static struct program_traits inspect_elf(int fd, const Elf64_Ehdr *header, const char *path)
{
    struct program_traits traits = {.obstacle = OBSTACLE_STATIC};
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return (struct program_traits){.obstacle = OBSTACLE_32_BIT, .is_dynamic = true};
    if (header->e_machine != __ehdr_start.e_machine)
        return (struct program_traits){.obstacle = OBSTACLE_OTHER_CPU, .is_dynamic = true};
    Elf64_Phdr segment;
    for (size_t i = 0; i < header->e_phnum && !traits.is_dynamic; i++) {
        if (!read_at(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment))
            break;
        traits.is_dynamic = segment.p_type == PT_INTERP;
    }
    if (traits.is_dynamic &&
        stretch_has(fd, segment.p_offset, segment.p_filesz, "ld-musl", "libc.musl"))
        traits.obstacle = OBSTACLE_MUSL;
    else if (traits.is_dynamic || after_prefix(base_name(path), "ld-linux") ||
             after_prefix(base_name(path), "ld.so")) /* the loader has no loader */
        traits.obstacle = OBSTACLE_NONE;
    inspect_sections(fd, header, &traits);
    return traits;
}

/* The loader ignores LD_PRELOAD in a program that gains privilege. */
static bool gains_privilege(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
            (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

static struct program_traits inspect(const char *path, int depth)
{
    struct program_traits traits = {0};
    union {
        Elf64_Ehdr elf;
        char line[256];
    } start = {0};
    int fd = sys_open(path, O_RDONLY | O_NONBLOCK, 0);
    sys_read(fd, start.line, sizeof start.line - 1);
    if (memcmp(start.line, ELFMAG, SELFMAG) == 0)
        traits = inspect_elf(fd, &start.elf, path);
    sys_close(fd);
    if (after_prefix(start.line, "#!")) {
        char *interpreter = start.line + 2 + strspn(start.line + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        return depth < DEEPEST_SCRIPT ? inspect(interpreter, depth + 1) : traits;
    }
    if (gains_privilege(path))
        traits.obstacle = OBSTACLE_PRIVILEGED;
    return traits;
}

struct program_traits program_inspect(const char *path)
{
    return inspect(path, 0);
}

const char *obstacle_text(enum obstacle obstacle)
{
    static const char *const texts[] = {
        [OBSTACLE_NONE] = "can take the shim",
        [OBSTACLE_STATIC] = "is statically linked, so it cannot load the shim",
        [OBSTACLE_PRIVILEGED] =
            "is setuid, setgid or has capabilities, so the loader ignores the shim",
        [OBSTACLE_MUSL] = "uses musl, and the shim needs glibc",
        [OBSTACLE_32_BIT] = "is a 32-bit program, and the shim is 64-bit",
        [OBSTACLE_OTHER_CPU] = "is built for another CPU than the shim",
        [OBSTACLE_GO] = "is a Go program, whose threads start and end without libc",
    };
    return texts[obstacle];
}
