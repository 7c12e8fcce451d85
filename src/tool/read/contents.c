/* contents.c: a file of rows as UTF-8 that can be read more than once. */
#include "tool/read/files.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tool/base/figure.h"
#include "tool/read/pieces.h"

/* Closes a temporary copy. Unless there was an error, it is read in the file's place from now. */
static int adopt_copy(struct found_file *file, FILE *copy, int error)
{
    if (!error && (fflush(copy) != 0 || ferror(copy)))
        error = errno;
    if (!error) {
        if (file->copy_fd >= 0)
            close(file->copy_fd);
        file->size = (uint64_t)ftello(copy);
        file->copy_fd = fcntl(fileno(copy), F_DUPFD_CLOEXEC, 0);
        error = file->copy_fd < 0 ? errno : 0;
    }
    fclose(copy);
    return error;
}

int contents_take_stream(struct found_file *file, int fd)
{
    FILE *copy = tmpfile();
    if (!copy)
        return errno;
    char block[16384];
    ssize_t got;
    while ((got = read(fd, block, sizeof block)) > 0 && !ferror(copy))
        fwrite(block, 1, (size_t)got, copy);
    return adopt_copy(file, copy, got < 0 ? errno : 0);
}

static int copy_as_utf8(struct found_file *file, int fd, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return errno;
    FILE *copy = tmpfile();
    int error = copy ? 0 : errno;
    char in[8192], out[2 * sizeof in];
    ssize_t got;
    for (off_t offset = 0; copy && !error && (got = pread(fd, in, sizeof in, offset)) != 0;) {
        char *from = in, *to = out;
        size_t left = got > 0 ? (size_t)got : 0, room = sizeof out;
        if (got < 0 ||
            (iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno != EINVAL))
            error = errno;
        if (from == in)
            break;
        fwrite(out, 1, (size_t)(to - out), copy);
        offset += from - in;
    }
    iconv_close(converter);
    return copy ? adopt_copy(file, copy, error) : error;
}

/* UTF-16 shows by its byte order mark, or by how it spells the "sc" of "scope". Else NULL. */
static const char *wide_encoding(int fd)
{
    unsigned char start[4];
    if (pread(fd, start, sizeof start, 0) != sizeof start)
        return NULL;
    if ((start[0] == 0xff && start[1] == 0xfe) || (start[0] == 's' && !start[1] && start[2] == 'c'))
        return "UTF-16LE";
    return start[0] == 0xfe && start[1] == 0xff ? "UTF-16BE" : NULL;
}

/* Weeks of pieces would fill the temporary folder, so only the first few stay unpacked. */
static int open_plain(struct found_file *file)
{
    enum { MOST_KEPT = 64, MOST_KEPT_BYTES = 256 << 20 };
    static uint64_t kept, kept_bytes;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    if (!file_name_packer(file->path))
        return fd;
    fd = pieces_unpack(file->path, fd);
    if (fd < 0)
        return fd;
    file->size = (uint64_t)lseek(fd, 0, SEEK_END);
    kept_bytes += file->size;
    if (++kept <= MOST_KEPT && kept_bytes <= MOST_KEPT_BYTES)
        file->copy_fd = fd;
    return fd;
}

const char *contents_error_text(const struct found_file *file, int error)
{
    static struct figure text;
    const char *packer = file_name_packer(file->path);
    if (!packer || (error != ENOPKG && error != EBADMSG))
        return strerror(error);
    text =
        figure_format(error == ENOPKG ? "%s is not installed" : "%s could not unpack it", packer);
    return text.text;
}

int contents_open(struct found_file *file)
{
    int fd = file->copy_fd >= 0 ? file->copy_fd : open_plain(file);
    if (fd < 0)
        return fd;
    const char *encoding = file->scopes ? NULL : wide_encoding(fd);
    if (!encoding)
        return fd;
    bool is_copy = fd == file->copy_fd;
    int error = copy_as_utf8(file, fd, encoding);
    if (!is_copy)
        close(fd);
    return error ? -error : file->copy_fd;
}

void contents_close(const struct found_file *file, int fd)
{
    if (fd != file->copy_fd)
        close(fd);
}
