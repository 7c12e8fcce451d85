#include "job/hydra.h"

#include <string.h>
#include <sys/socket.h>

#include "sys/env.h"
#include "sys/file.h"
#include "sys/syscall.h"

enum {
    ANCESTORS_MAX = 64,
    STAT_PARENT = 4, /* fields of /proc/PID/stat */
    STAT_START_TIME = 22,
};

static size_t read_about(uint64_t pid, const char *file, char *buffer, size_t size)
{
    char storage[48];
    struct text path = TEXT_OVER(storage);
    text_format(&path, "/proc/%lu/%s", pid, file);
    long length = file_read(path.data, buffer, size);
    return length > 0 ? (size_t)length : 0;
}

/* The second field is the process's name, which may hold anything. It ends at the last bracket. */
static uint64_t stat_field(uint64_t pid, int wanted)
{
    char line[400];
    size_t end = read_about(pid, "stat", line, sizeof line);
    while (end > 0 && line[end - 1] != ')')
        end--;
    const char *at = line + end;
    int field = 2;
    while (end > 0 && *at && field < wanted)
        field += *at++ == ' ';
    uint64_t value;
    return field == wanted && scan_unsigned(&at, 10, &value) ? value : 0;
}

static bool put_control_port(uint64_t pid, struct text *address)
{
    char words[512];
    const char *end = words + read_about(pid, "cmdline", words, sizeof words);
    if (end == words || !after_prefix(base_name(words), "hydra_pmi_proxy"))
        return false;
    for (const char *word = words, *next; (next = word + strlen(word) + 1) < end; word = next) {
        if (strcmp(word, "--control-port") != 0)
            continue;
        for (; *next; next++)
            text_put_char(address, *next == ':' ? '-' : *next);
        return true;
    }
    return false;
}

/* A process whose parent has ended may still hold the socket that the proxy made for its rank. */
static uint64_t maker_of_pmi_socket(void)
{
    const char *number = env_get("PMI_FD");
    uint64_t fd;
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool known = number && parse_unsigned(number, &fd) &&
                 sys_call(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    return known ? (uint64_t)peer.pid : 0;
}

bool hydra_find_launch(struct text *address, uint64_t *started)
{
    uint64_t pid = (uint64_t)sys_call(SYS_getppid);
    for (int depth = 0; pid && !put_control_port(pid, address); depth++)
        pid = depth < ANCESTORS_MAX ? stat_field(pid, STAT_PARENT) : 0;
    if (!pid && (!(pid = maker_of_pmi_socket()) || !put_control_port(pid, address)))
        return false;
    *started = stat_field(pid, STAT_START_TIME);
    return true;
}
