#include "tool/profile/jit_map.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/file_name.h"
#include "format/path.h"
#include "sys/file.h"
#include "sys/safe_open.h"
#include "tool/base/figure.h"
#include "tool/base/message.h"

static struct figure path_under(int tmp, const struct jit_owner *owner)
{
    return figure_format("%sperf-%u.map", tmp == AT_FDCWD ? "/tmp/" : "", owner->pid);
}

/* Anyone may have put something in /tmp. */
static bool is_trusted(int fd, const struct jit_owner *owner)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           (status.st_uid == owner->uid || status.st_uid == geteuid() || status.st_uid == 0) &&
           (uint64_t)status.st_mtime + 2 >= owner->started_unix_ns / NS_PER_S;
}

int jit_map_open(int tmp, const struct jit_owner *owner)
{
    int fd = openat(tmp, path_under(tmp, owner).text,
                    O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || is_trusted(fd, owner))
        return fd;
    close(fd);
    return -1;
}

void jit_map_remove(int tmp, const struct jit_owner *owner)
{
    unlinkat(tmp, path_under(tmp, owner).text, 0);
}

char *jit_map_kept_path(const char *samples_path)
{
    char *path = must_format("%.*s", (int)file_name_live_length(samples_path), samples_path);
    char *ending = path + path_extension_start(path);
    if (strcmp(ending, SAMPLES_ENDING) == 0)
        *ending = '\0';
    must_append(&path, "", JIT_MAP_ENDING);
    return path;
}

static struct figure first_line_of_kept(uint64_t started_ns)
{
    return figure_format("# pcshim start=%" PRIu64 "\n", started_ns);
}

int jit_map_keep(int fd, const char *kept_path, uint64_t started_ns)
{
    int to = safe_open(kept_path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK, 0600);
    if (to < 0)
        return to;
    struct figure first = first_line_of_kept(started_ns);
    int result = file_write_all(to, first.text, strlen(first.text));
    char block[16 * 1024];
    for (ssize_t got; result == 0 && (got = read(fd, block, sizeof block)) != 0;)
        result = got < 0 ? -errno : file_write_all(to, block, (size_t)got);
    if (close(to) != 0 && result == 0)
        result = -errno;
    if (result < 0) /* half a map would give old names to memory that was used again */
        safe_remove(kept_path);
    return result;
}

int jit_map_open_kept(const char *kept_path, uint64_t started_ns)
{
    int fd = open(kept_path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    struct figure first = {{0}}, wanted = first_line_of_kept(started_ns);
    if (read(fd, first.text, strlen(wanted.text)) > 0 && strcmp(first.text, wanted.text) == 0)
        return fd;
    close(fd);
    return -ESTALE;
}

static bool scan_hex_field(const char **at, uint64_t *value)
{
    const char *digits = after_prefix(*at, "0x");
    *at = digits ? digits : *at;
    if (!scan_unsigned(at, 16, value) || (**at != ' ' && **at != '\t'))
        return false;
    *at += strspn(*at, " \t");
    return true;
}

/* A line is "START SIZE NAME". One with no line end is still being written, and is skipped. */
void jit_map_read(struct jit_map *map, int fd)
{
    char *rest = symbols_read_text(&map->newest, fd);
    for (const char *line; (line = strsep(&rest, "\n")) && rest;) {
        struct symbol symbol = {.layer = map->newest.count};
        if (!scan_hex_field(&line, &symbol.start) || !scan_hex_field(&line, &symbol.size) || !*line)
            continue;
        symbol.name = line;
        symbols_add(&map->newest, symbol);
        symbol.layer = SIZE_MAX - symbol.layer;
        symbols_add(&map->oldest, symbol);
    }
    symbols_sort(&map->newest);
    symbols_sort(&map->oldest);
}

const char *jit_map_find(const struct jit_map *map, uint64_t address, bool *was_reused)
{
    const char *name = symbols_find(&map->newest, address);
    *was_reused = name && strcmp(name, symbols_find(&map->oldest, address)) != 0;
    return name;
}

void jit_map_free(struct jit_map *map)
{
    symbols_free(&map->newest);
    symbols_free(&map->oldest);
}
