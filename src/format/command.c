#include "format/command.h"

#include <string.h>

#define GAP " ..."

enum { GAP_LENGTH = sizeof GAP - 1, LONGEST_EXTENSION = 5 };

struct word {
    const char *start, *end;
};

static struct word word_at(const char *start)
{
    struct word word = {start, start};
    while (*word.end && *word.end != ' ')
        word.end++;
    return word;
}

static bool next_word(struct word *word)
{
    if (!*word->end)
        return false;
    *word = word_at(word->end + 1);
    return true;
}

/* Goes by the extension. "python3.11" and "lib-1.2" do not count as having one. */
static bool names_a_file(struct word word)
{
    const char *extension = word.end;
    while (extension > word.start && extension[-1] != '.' && extension[-1] != '/')
        extension--;
    bool starts_with_letter = (*extension | 0x20) >= 'a' && (*extension | 0x20) <= 'z';
    return *word.start != '-' && extension > word.start + 1 && extension[-1] == '.' &&
           starts_with_letter && word.end - extension <= LONGEST_EXTENSION;
}

/* Moves back to the start of a UTF-8 character. */
static const char *boundary_before(const char *start, const char *at)
{
    while (at > start && (*at & 0xc0) == 0x80)
        at--;
    return at;
}

/* A compiler's options for its list of dependencies, which come before the source. */
static bool takes_a_side_file(struct word option)
{
    return after_prefix(option.start, "-M") && !after_prefix(option.start, "-MP");
}

/* Where to start showing a path so that it fits: leading folders are dropped. */
static const char *path_within(struct word path, size_t most)
{
    if ((size_t)(path.end - path.start) <= most)
        return path.start;
    const char *from = boundary_before(path.start, path.end - most);
    const char *slash = memchr(from, '/', (size_t)(path.end - from));
    return slash ? slash : from;
}

/* The files from here on, as many as fit. */
static void put_files(struct text *out, const char *shown_until, size_t room)
{
    size_t limit = out->length + room;
    for (struct word word = word_at(shown_until), before = word; next_word(&word); before = word) {
        const char *from = path_within(word, room / 2);
        bool has_gap = from != shown_until + 1;
        size_t needed = (has_gap ? strlen(GAP) : 0) + 1 + (size_t)(word.end - from) + GAP_LENGTH;
        if (!names_a_file(word) || takes_a_side_file(before) || out->length + needed > limit)
            continue;
        text_format(out, "%s%s%.*s", has_gap ? GAP : "", from == word.start ? " " : "",
                    (int)(word.end - from), from);
        shown_until = word.end;
    }
    if (*shown_until)
        text_put(out, GAP);
}

void command_put_shortened(struct text *out, const char *command)
{
    size_t room = out->capacity - 1 - out->length, start = out->length;
    if (strlen(command) <= room) {
        text_put(out, command);
        return;
    }
    /* A trial shows how much the files take. The start gets the rest, and at least a third. */
    put_files(out, command, room * 2 / 3);
    const char *limit = command + room - (out->length - start) - GAP_LENGTH;
    text_cut(out, start);
    struct word last = word_at(command);
    for (struct word word = last; next_word(&word) && word.end <= limit;)
        last = word;
    if (last.end < command + room / 6 || last.end > limit) /* one long word, as a script is */
        last.end = boundary_before(command, limit);
    text_put_bytes(out, command, (size_t)(last.end - command));
    put_files(out, last.end, room - (size_t)(last.end - command));
}
