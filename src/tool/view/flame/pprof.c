/* pprof.c: a profile as pprof's profile.proto. A message's fields may come in any order, and those
 * that repeat may be interleaved, so each string and function is written when it is first used. */
#include <errno.h>
#include <stdlib.h>

#include "tool/model/function_totals.h"
#include "tool/view/flame/flame.h"

/* The numbers of the fields, message by message. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, COMMENT = 13 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

struct numbered {
    UT_hash_handle hh;
    uint64_t number;
};

struct writer {
    FILE *out;
    struct numbered *strings, *mappings, *locations;
};

/* A lookup_key serves here as a growing buffer of bytes. */
static void put_varint(struct lookup_key *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        key_add_bytes(message, &(uint8_t){(uint8_t)(value | 0x80)}, 1);
    key_add_bytes(message, &(uint8_t){(uint8_t)value}, 1);
}

static void put_number(struct lookup_key *message, unsigned field, uint64_t value)
{
    put_varint(message, field << 3);
    put_varint(message, value);
}

static void put_bytes(struct lookup_key *message, unsigned field, const void *bytes, size_t length)
{
    put_varint(message, field << 3 | 2);
    put_varint(message, length);
    key_add_bytes(message, bytes, length);
}

/* Frees the inner one. */
static void put_message(struct lookup_key *message, unsigned field, struct lookup_key inner)
{
    put_bytes(message, field, inner.bytes, inner.length);
    free(inner.bytes);
}

static void write_out(const struct writer *writer, struct lookup_key fields)
{
    fwrite(fields.bytes, 1, fields.length, writer->out);
    free(fields.bytes);
}

static void write_message(const struct writer *writer, unsigned field, struct lookup_key message)
{
    struct lookup_key outer = {0};
    put_message(&outer, field, message);
    write_out(writer, outer);
}

/* Returns whether the key is new. Numbers start at 1. */
static bool number_of(struct numbered **table, const void *key, size_t length, uint64_t *number)
{
    struct numbered *entry = HASH_GET(*table, key, length);
    bool is_new = !entry->number;
    if (is_new)
        entry->number = HASH_COUNT(*table);
    *number = entry->number;
    return is_new;
}

static uint64_t string_index(struct writer *writer, const char *text)
{
    uint64_t number;
    if (number_of(&writer->strings, text, strlen(text), &number)) {
        struct lookup_key field = {0};
        char *valid = printable_copy(text); /* the format's strings are UTF-8 */
        put_bytes(&field, STRING, valid, strlen(valid));
        write_out(writer, field);
        free(valid);
    }
    return number - 1;
}

static uint64_t mapping_id(struct writer *writer, const char *module)
{
    uint64_t id;
    if (number_of(&writer->mappings, module, strlen(module), &id)) {
        struct lookup_key mapping = {0};
        put_number(&mapping, ID, id);
        put_number(&mapping, MAPPING_FILE, string_index(writer, module));
        put_number(&mapping, MAPPING_HAS_FUNCTIONS, 1); /* or pprof would look for the file */
        write_message(writer, MAPPING, mapping);
    }
    return id;
}

/* source is the frame "file:line" that --lines puts above a function, or NULL. Each location has a
 * function of its own, with the same id; pprof merges those that are alike. */
static uint64_t location_id(struct writer *writer, const struct frame *frame,
                            const struct frame *source)
{
    const struct frame *key[] = {frame, source};
    uint64_t id;
    if (!number_of(&writer->locations, key, sizeof key, &id))
        return id;
    const char *colon = source ? strrchr(source->name, ':') : NULL;
    char *file =
        must_format("%.*s", colon ? (int)(colon - source->name) : 0, colon ? source->name : "");
    struct lookup_key function = {0}, line = {0}, location = {0};
    put_number(&function, ID, id);
    put_number(&function, FUNCTION_NAME, string_index(writer, frame->name));
    put_number(&function, FUNCTION_FILE, string_index(writer, file));
    write_message(writer, FUNCTION, function);
    put_number(&line, LINE_FUNCTION, id);
    put_number(&line, LINE_NUMBER, colon ? strtoull(colon + 1, NULL, 10) : 0);
    put_number(&location, ID, id);
    if (*frame->module)
        put_number(&location, LOCATION_MAPPING, mapping_id(writer, frame->module));
    put_message(&location, LOCATION_LINE, line);
    write_message(writer, LOCATION, location);
    free(file);
    return id;
}

static struct lookup_key pair_of_strings(struct writer *writer, const char *first,
                                         const char *second)
{
    _Static_assert((int)TYPE_NAME == LABEL_KEY && (int)TYPE_UNIT == LABEL_TEXT, "they are alike");
    struct lookup_key pair = {0};
    put_number(&pair, LABEL_KEY, string_index(writer, first));
    put_number(&pair, LABEL_TEXT, string_index(writer, second));
    return pair;
}

/* The outermost frames are program, pool and thread. They become labels, and not locations. */
static void put_labels(struct writer *writer, struct lookup_key *sample, const struct node *node)
{
    static const char *const keys[] = {"program", "pool", "thread"};
    size_t depth = 0;
    for (const struct node *above = node; above->frame; above = above->parent)
        depth++;
    for (; node->frame; node = node->parent) {
        const char *key = keys[MIN_OF(depth, COUNT_OF(keys)) - 1];
        put_message(sample, SAMPLE_LABEL, pair_of_strings(writer, key, node->frame->name));
        if (*node->frame->module)
            put_message(sample, SAMPLE_LABEL, pair_of_strings(writer, "tid", node->frame->module));
        depth--;
    }
}

static void write_sample(struct writer *writer, const struct node *leaf)
{
    struct lookup_key sample = {0};
    const struct frame *source = leaf->frame->kind == FRAME_LINE ? leaf->frame : NULL;
    const struct node *node = source ? leaf->parent : leaf;
    for (; node->frame->kind != FRAME_THREADS; node = node->parent) {
        put_number(&sample, SAMPLE_LOCATION, location_id(writer, node->frame, source));
        source = NULL; /* only the innermost function has a line */
    }
    put_number(&sample, SAMPLE_VALUE, node_own_samples(leaf));
    put_number(&sample, SAMPLE_VALUE, node_own_weight(leaf));
    put_labels(writer, &sample, node);
    write_message(writer, SAMPLE, sample);
}

static void write_samples(struct writer *writer, const struct node *node)
{
    if (node->frame && node_own_weight(node))
        write_sample(writer, node);
    for (const struct node *child = node->first_child; child; child = child->next_sibling)
        write_samples(writer, child);
}

bool draw_pprof(const struct profile *profile)
{
    // NOLINTNEXTLINE(cert-env33-c): the command is a constant
    struct writer writer = {.out = popen("exec gzip -n", "w")};
    if (!writer.out) {
        complain("cannot run gzip: %s", strerror(errno));
        return false;
    }
    string_index(&writer, ""); /* it must be the first */
    write_message(&writer, SAMPLE_TYPE, pair_of_strings(&writer, "samples", "count"));
    write_message(
        &writer, SAMPLE_TYPE,
        pair_of_strings(&writer, profile->event, profile->is_clock ? "nanoseconds" : "count"));
    char *summary = profile_summary(profile);
    struct lookup_key comment = {0};
    put_number(&comment, COMMENT, string_index(&writer, summary));
    write_out(&writer, comment);
    free(summary);
    write_samples(&writer, &profile->tree.root);
    HASH_FREE_ALL(writer.strings);
    HASH_FREE_ALL(writer.mappings);
    HASH_FREE_ALL(writer.locations);
    bool is_written = pclose(writer.out) == 0;
    if (!is_written)
        complain("gzip could not write the profile");
    return is_written;
}
