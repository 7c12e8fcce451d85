#include "tool/view/timeline/tracks.h"

#include "tool/read/deltas.h"

enum {
    /* Above the kernel's PID_MAX_LIMIT, and easy to tell from a real one. */
    FIRST_SPARE_NUMBER = 10000000
};

struct taken_number {
    UT_hash_handle hh;
    bool is_taken;
};

uint64_t tracks_spare_number(struct tracks *tracks)
{
    return FIRST_SPARE_NUMBER + tracks->spare_numbers++;
}

static uint64_t take_number(struct tracks *tracks, uint64_t wanted)
{
    if (!wanted || wanted >= FIRST_SPARE_NUMBER)
        return tracks_spare_number(tracks);
    struct taken_number *number = HASH_GET(tracks->taken, &wanted, sizeof wanted);
    if (number->is_taken)
        return tracks_spare_number(tracks);
    number->is_taken = true;
    return wanted;
}

/* This and tracks_find leave the row's key in tracks->key, for a caller that adds an entry. */
static struct image *find_image(struct tracks *tracks, const struct loaded_row *row)
{
    struct lookup_key *key = &tracks->key;
    struct image *image;
    key->length = 0;
    key_add(key, row->text[COLUMN_PROCESS_ID]);
    key_add(key, row->text[COLUMN_RUN]);
    key_add(key, row->text[COLUMN_HOST]);
    key_add_bytes(key, &row->number[COLUMN_PID], sizeof row->number[COLUMN_PID]);
    HASH_FIND(hh, tracks->images, key->bytes, key->length, image);
    return image;
}

void tracks_note(const struct loaded_row *row, void *context)
{
    struct tracks *tracks = context;
    if (!row->start_ns)
        return;
    struct image *image = find_image(tracks, row);
    if (!image) {
        image = HASH_GET(tracks->images, tracks->key.bytes, tracks->key.length);
        image->start_ns = row->start_ns;
        image->is_remainder = true;
    }
    image->is_remainder &= row_is_remainder(row);
    image->start_ns = MIN_OF(image->start_ns, row->start_ns);
    tracks->zero_ns = tracks->zero_ns ? MIN_OF(tracks->zero_ns, row->start_ns) : row->start_ns;
    if (row_end_ns(row) > image->end_ns) {
        free(image->last);
        image->last = row_copy(row);
        image->end_ns = row_end_ns(row);
        image->execs = strcmp(row->text[COLUMN_END], "exec") == 0;
    }
}

static int by_place(const struct image *a, const struct image *b)
{
    int order = strcmp(a->last->text[COLUMN_RUN], b->last->text[COLUMN_RUN]);
    if (!order)
        order = strverscmp(a->last->text[COLUMN_HOST], b->last->text[COLUMN_HOST]);
    return order ? order : ORDER_OF(a->last->number[COLUMN_PID], b->last->number[COLUMN_PID]);
}

static int by_place_then_start(const struct image *a, const struct image *b)
{
    int order = by_place(a, b);
    return order ? order : ORDER_OF(a->start_ns, b->start_ns);
}

/* Containers on one host can have the same pid at the same time. */
static bool continues(const struct image *before, const struct image *image)
{
    return before->execs && by_place(before, image) == 0 && before->start_ns < image->start_ns &&
           before->end_ns <= image->start_ns + NS_PER_MS;
}

void tracks_settle(struct tracks *tracks)
{
    HASH_SORT(tracks->images, by_place_then_start);
    for (struct image *image = tracks->images; image; image = image->hh.next) {
        struct image *before = image->hh.prev;
        if (image->is_remainder) {
            image->pid = tracks_spare_number(tracks);
        } else if (before && continues(before, image)) {
            before->next_start_ns = image->start_ns;
            image->pid = before->pid;
        } else {
            image->pid = take_number(tracks, image->last->number[COLUMN_PID]);
        }
    }
}

struct track *tracks_find(struct tracks *tracks, const struct loaded_row *row)
{
    struct track *track;
    struct loaded_row of_thread = *row;
    of_thread.scope = SCOPE_THREAD;
    deltas_key_of(&of_thread, &tracks->key);
    HASH_FIND(hh, tracks->threads, tracks->key.bytes, tracks->key.length, track);
    return track;
}

struct track *tracks_add(struct tracks *tracks, const struct loaded_row *row)
{
    const struct image *image = find_image(tracks, row);
    struct track *track = image ? tracks_find(tracks, row) : NULL;
    if (image && !track) {
        track = HASH_GET(tracks->threads, tracks->key.bytes, tracks->key.length);
        track->image = image;
        track->tid = image->is_remainder || row->number[COLUMN_TID] == row->number[COLUMN_PID]
                         ? image->pid
                         : take_number(tracks, row->number[COLUMN_TID]);
        track->name = must_format("%s", row->text[COLUMN_NAME]);
    }
    return track;
}

void tracks_release(struct tracks *tracks)
{
    for (struct image *image = tracks->images; image; image = image->hh.next)
        free(image->last);
    for (struct track *track = tracks->threads; track; track = track->hh.next)
        free(track->name);
    HASH_FREE_ALL(tracks->images);
    HASH_FREE_ALL(tracks->threads);
    HASH_FREE_ALL(tracks->taken);
    free(tracks->key.bytes);
}
