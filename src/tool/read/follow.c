#include "tool/read/follow.h"

#include "tool/base/lookup.h"
#include "tool/read/reader.h"

struct followed {
    UT_hash_handle hh;
    ino_t inode;
    uint64_t offset;
};

struct follower {
    struct load_request request;
    enum scope scope;
    struct reader *reader;
    struct followed *files;
    row_visitor *visit;
    void *context;
};

static struct followed *place_in(struct follower *follower, const struct found_file *file)
{
    struct followed *place = HASH_GET_STR(follower->files, file->path);
    if (file->inode != place->inode || file->size < place->offset) /* it has been rotated */
        place->offset = 0;
    place->inode = file->inode;
    return place;
}

static void filter_row(const struct loaded_row *row, void *context)
{
    const struct follower *follower = context;
    if (strcmp(row->text[COLUMN_RUN], follower->request.run) == 0)
        follower->visit(row, follower->context);
}

/* With no visitor, it only skips to the files' ends. */
void follower_read(struct follower *follower, row_visitor *visit, void *context)
{
    struct files files;
    files_find(&files, &follower->request.files, FILE_ROWS);
    follower->visit = visit;
    follower->context = context;
    for (struct found_file *file = files.list; file < files.list + files.count; file++) {
        bool is_wanted = file->role.scope == follower->scope && !file_name_is_piece(file->path);
        struct followed *place = is_wanted ? place_in(follower, file) : NULL;
        if (place && file->size > place->offset)
            place->offset =
                visit ? reader_follow(follower->reader, file, place->offset, filter_row, follower)
                      : file->size;
    }
    files_free(&files);
}

struct follower *follower_create(const struct load_request *request, enum scope scope)
{
    struct follower *follower = must_alloc(1, sizeof *follower);
    follower->request = *request;
    follower->request.quiet = true;
    follower->scope = scope;
    follower->reader = reader_create(&follower->request);
    follower_read(follower, NULL, NULL);
    return follower;
}

const struct amounts *follower_amounts(const struct follower *follower)
{
    return &follower->reader->amounts;
}
