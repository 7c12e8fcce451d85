/* A claim is a lock on bytes of /dev/full, at offsets that are hashes of the run. Every user can
 * open that file, it belongs to the host, nobody else locks it, and nothing is left to clean up. */
#include "record/energy_claim.h"

#include <string.h>

#include "sys/syscall.h"
#include "sys/text.h"

#ifndef F_OFD_SETLK
#define F_OFD_SETLK 37
#endif

void energy_claim_init(struct energy_claim *claim, const char *run, const char *output)
{
    bool has_id = strcmp(run, "local") != 0;
    const char *name = has_id ? run : output;
    claim->keys[0] = claim->keys[1] = text_digest(0, name ? name : "");
    if (has_id || (output && output[0] == '/'))
        return;
    /* With a relative path, processes are of one run if they share a folder or a process group. */
    struct stat folder = {0};
    sys_call(SYS_newfstatat, AT_FDCWD, ".", &folder, 0);
    claim->keys[0] += (folder.st_ino ^ folder.st_dev << 32) * UINT64_C(0x9e3779b97f4a7c15);
    claim->keys[1] += (uint64_t)sys_call(SYS_getpgid, 0);
}

static int lock_byte(int fd, uint64_t key)
{
    struct flock byte = {.l_type = F_WRLCK, .l_start = (off_t)(key & INT64_MAX / 2), .l_len = 1};
    return (int)sys_call(SYS_fcntl, fd, F_OFD_SETLK, &byte);
}

int energy_claim_try(struct energy_claim *claim)
{
    /* It stays open between tries: each open takes the host's lowest descriptor for a moment. */
    if (claim->fd.identity && !kept_fd_intact(&claim->fd))
        return -EBADF;
    if (!claim->fd.identity) {
        int adopted = kept_fd_adopt(&claim->fd, sys_open("/dev/full", O_WRONLY, 0), KEPT_FILE);
        if (adopted < 0)
            return adopted;
    }
    int result = lock_byte(claim->fd.number, claim->keys[0]);
    if (result < 0)
        return result;
    result = lock_byte(claim->fd.number, claim->keys[1]);
    if (result < 0)
        sys_call(SYS_fcntl, claim->fd.number, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    return result;
}

void energy_claim_drop(struct energy_claim *claim)
{
    kept_fd_close(&claim->fd);
}
