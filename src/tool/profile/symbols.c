#include "tool/profile/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef HAS_LIBIBERTY
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#else
#define rust_demangle(name, options) NULL
#endif

#include "sys/text.h"
#include "tool/base/fortran.h"
#include "tool/base/message.h"

void symbols_add(struct symbols *symbols, struct symbol symbol)
{
    APPEND_TO(symbols->list, symbols->count) = symbol;
}

static int by_start(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return ORDER_OF(a->preference, b->preference);
}

void symbols_sort(struct symbols *symbols)
{
    for (size_t i = 1; i < symbols->count; i++) {
        if (by_start(&symbols->list[i - 1], &symbols->list[i]) > 0) {
            qsort(symbols->list, symbols->count, sizeof *symbols->list, by_start);
            return;
        }
    }
}

const struct symbol *symbols_around(const struct symbols *symbols, uint64_t address)
{
    size_t low = 0, high = symbols->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->list[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return NULL;
    const struct symbol *symbol = &symbols->list[low - 1];
    bool covers = symbol->size ? address - symbol->start < symbol->size : low < symbols->count;
    return covers ? symbol : NULL;
}

const char *symbols_find(const struct symbols *symbols, uint64_t address)
{
    const struct symbol *symbol = symbols_around(symbols, address);
    return symbol ? symbol->name : NULL;
}

void symbols_free(struct symbols *symbols)
{
    free(symbols->list);
    free(symbols->text);
    *symbols = (struct symbols){0};
}

/* Closes fd. */
static char *read_text(int fd)
{
    size_t length = 0, capacity = 1 << 16;
    char *text = must_resize(NULL, capacity, 1);
    for (ssize_t got; (got = read(fd, text + length, capacity - length - 1)) > 0;) {
        length += (size_t)got;
        if (capacity - length < 8192)
            text = must_resize(text, capacity *= 2, 1);
    }
    text[length] = '\0';
    close(fd);
    return text;
}

/* A JIT that reuses memory lists it again, so a later line wins. */
void symbols_read_jit_map(struct symbols *symbols, uint32_t pid, uint32_t owner,
                          uint64_t started_unix_ns)
{
    char *path = must_format("/tmp/perf-%u.map", pid);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return;
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_uid != owner && status.st_uid != geteuid() && status.st_uid != 0) ||
        (uint64_t)status.st_mtime + 2 < started_unix_ns / NS_PER_S) {
        close(fd);
        return;
    }
    char *rest = symbols->text = read_text(fd);
    for (char *line; (line = strsep(&rest, "\n")) && rest;) {
        struct symbol symbol = {.start = strtoull(line, &line, 16), .preference = symbols->count};
        symbol.size = strtoull(line, &line, 16);
        symbol.name = line + strspn(line, " ");
        if (symbol.size && *line == ' ' && *symbol.name)
            symbols_add(symbols, symbol);
    }
    symbols_sort(symbols);
}

void symbols_read_kernel(struct symbols *symbols)
{
    int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    char *rest = symbols->text = fd < 0 ? NULL : read_text(fd);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *at = line;
        uint64_t start;
        if (!scan_unsigned(&at, 16, &start) || !start || strlen(at) < 4 || !strchr("TtWw", at[1]))
            continue;
        line[strcspn(line, "\t")] = '\0'; /* before a module's name */
        symbols_add(symbols, (struct symbol){.start = start, .name = at + 3});
    }
    symbols_sort(symbols);
}

char *symbol_demangle(const char *name)
{
    static char *(*demangle)(const char *, char *, size_t *, int *);
    static bool tried;
    bool is_mangled = after_prefix(name, "_Z");
    if (is_mangled && !tried) {
        tried = true;
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
        demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
    }
    /* An ELF name may end in a version. */
    char *bare = must_format("%.*s", (int)(1 + strcspn(name + (*name != '\0'), "@")), name);
    char *plain = rust_demangle(bare, 0); /* first, since its older names are valid C++ too */
    if (!plain && is_mangled && demangle)
        plain = demangle(bare, NULL, NULL, NULL);
    if (!plain)
        plain = fortran_demangle(bare);
    if (plain)
        free(bare);
    return plain ? plain : bare;
}

char *symbol_shortened(const char *name)
{
    char *shortened = must_format("%s", name), *to = shortened;
    /* These brackets are part of the name: Rust's <T as Trait>::f, and Go's pkg.(*T).f. */
    if (strstr(name, "operator") || *name == '<' || strstr(name, ".("))
        return shortened;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        const char *rest = after_prefix(at, "(anonymous namespace)::");
        if (depth == 0 && rest) {
            at = rest - 1;
            continue;
        }
        bool closes = depth > 0 && strchr(">)", *at);
        depth += strchr("<(", *at) ? 1 : -closes;
        if (closes && depth == 0 && *at == ')' && at[1] != ':' && at[1] != '#') /* a lambda's */
            break;
        if (depth == 0 && *at == ' ')
            to = shortened;
        else if (depth == 0 && !closes)
            *to++ = *at;
    }
    *to = '\0';
    static const char *const clones[] = {".constprop.", ".isra.",     ".part.",
                                         ".cold",       ".lto_priv.", ".llvm."};
    for (size_t i = 0; i < COUNT_OF(clones); i++)
        if ((to = strstr(shortened, clones[i])))
            *to = '\0';
    return shortened;
}

char *routine_name(const char *routine, const char *entry)
{
    if (!*routine)
        return must_format("%s", entry);
    char *whole = symbol_demangle(routine), *name = symbol_shortened(whole);
    free(whole);
    return name;
}
