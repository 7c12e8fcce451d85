#include "tool/profile/live/remote.h"

#include <sys/uio.h>

size_t remote_read(pid_t pid, uint64_t address, void *bytes, size_t size)
{
    ssize_t got = process_vm_readv(pid, &(struct iovec){bytes, size}, 1,
                                   &(struct iovec){(void *)address, size}, 1, 0);
    return got > 0 ? (size_t)got : 0;
}

/* All of pcshim's architectures have the low byte first. */
uint64_t remote_number(pid_t pid, uint64_t address, size_t size)
{
    uint64_t number = 0;
    return remote_read(pid, address, &number, size) == size ? number : 0;
}

char *remote_text(pid_t pid, uint64_t address, size_t length, char *text, size_t size)
{
    text[remote_read(pid, address, text, MIN_OF(length, size - 1))] = '\0';
    return text;
}
