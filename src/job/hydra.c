#include "job/hydra.h"

#include <string.h>
#include <sys/socket.h>

#include "sys/env.h"
#include "sys/file.h"
#include "sys/syscall.h"
#include "sys/usage.h"

enum { ANCESTORS_MAX = 64 };

static bool put_control_port(pid_t pid, struct text *address)
{
    char path[32], words[512];
    long length = file_read(TEXT_PRINT(path, "/proc/%d/cmdline", pid), words, sizeof words);
    if (length <= 0 || !after_prefix(base_name(words), "hydra_pmi_proxy"))
        return false;
    for (const char *word = words, *next; word < words + length; word = next) {
        next = word + strlen(word) + 1;
        if (next >= words + length || strcmp(word, "--control-port") != 0)
            continue;
        for (; *next; next++)
            text_put_char(address, *next == ':' ? '-' : *next);
        return true;
    }
    return false;
}

/* A process whose parent has ended may still hold the socket that the proxy made for its rank. */
static pid_t maker_of_pmi_socket(void)
{
    const char *number = env_get("PMI_FD");
    uint64_t fd;
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool known = number && parse_unsigned(number, &fd) &&
                 sys_call(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    return known ? peer.pid : 0;
}

bool hydra_find_launch(struct text *address, uint64_t *started)
{
    struct thread_stat stat;
    pid_t pid = (pid_t)sys_call(SYS_getppid);
    for (int depth = 0; pid && !put_control_port(pid, address); depth++)
        pid = depth < ANCESTORS_MAX && thread_stat_from_proc(&stat, pid, pid) ? stat.parent : 0;
    if (!pid) {
        pid = maker_of_pmi_socket();
        if (!pid || !put_control_port(pid, address))
            return false;
    }
    *started = thread_stat_from_proc(&stat, pid, pid) ? stat.start_ticks : 0;
    return true;
}
