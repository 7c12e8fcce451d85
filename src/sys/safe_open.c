#include "sys/safe_open.h"

#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>

#include "sys/syscall.h"
#include "sys/text.h"

enum { MOST_LINKS = 40, FOLDER_FLAGS = O_PATH | O_DIRECTORY };

/* One name at a time, each in the folder that is open, so that none can change after its check. */
struct walk {
    int folder, links;
    char *rest; /* at the end of storage, so that a link's target can be put before it */
    char storage[PATH_MAX];
};

static int open_in(int folder, const char *name, int flags, mode_t mode)
{
    return (int)sys_call(SYS_openat, folder, name, flags | O_CLOEXEC | O_NOCTTY, mode);
}

static void move_to(struct walk *walk, int folder)
{
    if (walk->folder >= 0)
        sys_close(walk->folder);
    walk->folder = folder;
}

/* In a user namespace, the real root has the id of whoever owns "/", and so have all strangers. */
static bool is_trusted(uid_t owner, bool anyone_may_add)
{
    struct stat top;
    return owner == 0 || owner == (uid_t)sys_call(SYS_geteuid) ||
           (!anyone_may_add && sys_call(SYS_newfstatat, AT_FDCWD, "/", &top, 0) == 0 &&
            top.st_uid == owner);
}

/* A hard link has no owner of its own, so it goes by who could have made it. */
static bool may_be_planted(int folder, const struct stat *status)
{
    bool is_symbolic = S_ISLNK(status->st_mode);
    bool is_hard = status->st_nlink > 1 && (is_symbolic || S_ISREG(status->st_mode));
    struct stat place;
    if (!is_symbolic && !is_hard)
        return false;
    if (sys_call(SYS_newfstatat, folder, "", &place, AT_EMPTY_PATH) < 0)
        return true;
    bool anyone_may_add = place.st_mode & S_IWOTH;
    return (is_symbolic && !is_trusted(status->st_uid, anyone_may_add)) ||
           (is_hard && (anyone_may_add || !is_trusted(place.st_uid, false)));
}

enum { EXPANDED = INT_MIN };

/* Puts the link's target before the rest of the path. Returns EXPANDED or -errno. */
static int expand(struct walk *walk, int link, bool is_last)
{
    if (!is_last)
        *--walk->rest = '/';
    long room = walk->rest - walk->storage;
    long length = sys_call(SYS_readlinkat, link, "", walk->storage, room);
    if (length < 0)
        return (int)length;
    if (length == room)
        return -ENAMETOOLONG;
    walk->rest = memmove(walk->rest - length, walk->storage, (size_t)length);
    return ++walk->links > MOST_LINKS ? -ELOOP : EXPANDED;
}

/* A descriptor, -errno or EXPANDED. */
static int open_name(struct walk *walk, const char *name, int flags, mode_t mode, bool is_last)
{
    int fd = open_in(walk->folder, name, flags | O_NOFOLLOW, mode);
    /* Where the kernel has its own rule for a folder like /tmp, a stranger's link gives EACCES. */
    if (fd != -ELOOP && fd != -ENOTDIR && fd != -EACCES)
        return fd;
    int link = open_in(walk->folder, name, O_PATH | O_NOFOLLOW, 0);
    struct stat status;
    struct statfs system;
    if (link < 0 || sys_fstat(link, &status) < 0 || !S_ISLNK(status.st_mode))
        fd = link == -EMFILE ? link : fd;
    else if (sys_call(SYS_fstatfs, link, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
        fd = open_in(walk->folder, name, flags, mode); /* /proc's lead to what has no path */
    else if (may_be_planted(walk->folder, &status))
        fd = -EPLANTED;
    else if (!(flags & O_NOFOLLOW))
        fd = expand(walk, link, is_last);
    if (link >= 0)
        sys_close(link);
    return fd;
}

/* Leaves only the last name in rest. */
static int enter_folders(struct walk *walk, bool makes_them)
{
    for (char *slash; (slash = memchr(walk->rest, '/', strlen(walk->rest)));) {
        const char *name = slash == walk->rest ? "/" : walk->rest;
        *slash = '\0';
        walk->rest = slash + 1;
        while (*walk->rest == '/')
            walk->rest++;
        int fd = open_name(walk, name, FOLDER_FLAGS, 0, false);
        if (fd == -ENOENT && makes_them) {
            fd = (int)sys_call(SYS_mkdirat, walk->folder, name, 0777);
            if (fd == 0 || fd == -EEXIST)
                fd = open_name(walk, name, FOLDER_FLAGS, 0, false);
        }
        if (fd >= 0)
            move_to(walk, fd);
        else if (fd != EXPANDED)
            return fd;
    }
    return 0;
}

static int start(struct walk *walk, const char *path, bool makes_folders)
{
    size_t size = strlen(path) + 1;
    walk->folder = AT_FDCWD;
    walk->links = 0;
    if (!*path)
        return -ENOENT;
    if (size > sizeof walk->storage)
        return -ENAMETOOLONG;
    walk->rest = memcpy(walk->storage + sizeof walk->storage - size, path, size);
    return enter_folders(walk, makes_folders);
}

/* Only now is the file known to be safe to empty. */
static int check_and_truncate(int folder, int fd, int flags, struct stat *status)
{
    int result = sys_fstat(fd, status);
    if (result == 0 && may_be_planted(folder, status))
        result = -EPLANTED;
    if (result == 0 && flags & O_TRUNC && S_ISREG(status->st_mode))
        result = (int)sys_call(SYS_ftruncate, fd, 0);
    if (result < 0)
        sys_close(fd);
    return result < 0 ? result : fd;
}

int safe_open_and_stat(const char *path, int flags, mode_t mode, struct stat *status)
{
    struct walk walk;
    int fd = start(&walk, path, flags & MAKE_FOLDERS);
    while (fd == 0) { /* once more for each link that the last name turns out to be */
        const char *name = *walk.rest ? walk.rest : ".";
        walk.rest += strlen(walk.rest);
        fd = open_name(&walk, name, flags & ~(MAKE_FOLDERS | O_TRUNC), mode, true);
        if (fd != EXPANDED)
            break;
        fd = enter_folders(&walk, false);
    }
    if (fd >= 0)
        fd = check_and_truncate(walk.folder, fd, flags, status);
    move_to(&walk, -1);
    return fd;
}

int safe_open(const char *path, int flags, mode_t mode)
{
    return safe_open_and_stat(path, flags, mode, &(struct stat){0});
}

int safe_make_parents(const char *path)
{
    struct walk walk;
    int result = start(&walk, path, true);
    move_to(&walk, -1);
    return result;
}

int safe_remove(const char *path)
{
    struct walk walk;
    int result = start(&walk, path, false);
    if (result == 0)
        result = (int)sys_call(SYS_unlinkat, walk.folder, walk.rest, 0);
    move_to(&walk, -1);
    return result;
}
