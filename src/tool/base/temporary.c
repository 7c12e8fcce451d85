#include "tool/base/temporary.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sys/env.h"
#include "sys/file.h"
#include "sys/safe_open.h"
#include "sys/syscall.h"
#include "sys/text.h"
#include "tool/base/message.h"

static char *folder;
static uint64_t secret;
static bool is_shared;

/* Anyone may add files to a shared folder. What keeps others out is that they can neither list it
 * nor guess the names. */
static void make_folder(const char *parent, bool for_any_user)
{
    folder = must_format("%s/", parent);
    int fd = safe_open(folder, O_PATH | O_DIRECTORY, 0);
    if (fd >= 0)
        close(fd);
    if (fd == -EPLANTED)
        complain_unless_quiet("%s is not used for temporary files: %s", parent, error_text(-fd));
    must_append(&folder, "", "pcshim-XXXXXX");
    if (fd == -EPLANTED || !mkdtemp(folder)) {
        free(folder);
        folder = NULL;
        return;
    }
    bool has_secret = sys_call(SYS_getrandom, &secret, sizeof secret, 0) == sizeof secret;
    is_shared = for_any_user && has_secret && geteuid() == 0 && chmod(folder, 01733) == 0;
}

static char *path_in_first_of(const char *usual, const char *other, const char *name,
                              bool for_any_user)
{
    const char *parents[] = {env_get("TMPDIR"), usual, other};
    for (size_t i = 0; i < COUNT_OF(parents) && !folder; i++)
        if (parents[i] && parents[i][0] == '/')
            make_folder(parents[i], for_any_user);
    return folder ? must_format("%s/%016lx-%s", folder, secret, name) : NULL;
}

char *temporary_path_for_marks(void)
{
    return path_in_first_of("/dev/shm", "/tmp", "", true);
}

char *temporary_path(const char *name, bool for_any_user)
{
    char *path = path_in_first_of("/tmp", "/dev/shm", name, for_any_user);
    if (!path)
        complain("cannot make a temporary folder: %s. Set TMPDIR", strerror(errno));
    return path;
}

/* A folder that another user made could turn into a link meanwhile, so none is entered. */
static bool remove_entry(const char *name, void *parent)
{
    char *path = must_format("%s/%s", (const char *)parent, name);
    if (unlink(path) != 0 && errno == EISDIR && !is_shared) {
        folder_visit(path, remove_entry, path);
        rmdir(path);
    }
    free(path);
    return true;
}

void temporary_remove(void)
{
    if (!folder)
        return;
    folder_visit(folder, remove_entry, folder);
    rmdir(folder);
    free(folder);
    folder = NULL;
}
