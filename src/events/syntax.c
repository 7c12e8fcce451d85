#include "events/syntax.h"

#define BLANKS " \t\n\r"

static const char *skip_blanks(const char *at)
{
    while (is_one_of(*at, BLANKS))
        at++;
    return at;
}

static bool fail(struct list_reader *reader, const char *at, const char *fault)
{
    reader->at = at;
    reader->fault = fault;
    return false;
}

const char *closing_slash(const char *opening)
{
    bool quoted = false;
    for (const char *at = opening + 1; *at; at++) {
        if (*at == '\'')
            quoted = !quoted;
        else if (*at == '/' && !quoted)
            return at;
    }
    return NULL;
}

/* Reads one event's text, and leaves the reader after it. */
static bool read_text(struct list_reader *reader, struct span *text)
{
    const char *start = skip_blanks(reader->at);
    /* A breakpoint's slash gives its length, and opens no terms. */
    const char *stops = after_prefix(start, "mem:") ? ",{}" BLANKS : ",{}/" BLANKS;
    const char *end = span_end(span_until(start, stops));
    if (*end == '/') {
        const char *closing = closing_slash(end);
        if (!closing)
            return fail(reader, end, "this / is never closed");
        end = span_end(span_until(closing, ",{}" BLANKS));
    }
    if (end == start)
        return fail(reader, start, *start == '{' ? "groups do not nest" : "an event is missing");
    for (const char *at = start; at < end; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            return fail(reader, at, "a control character");
    *text = (struct span){start, (size_t)(end - start)};
    reader->at = skip_blanks(end);
    return true;
}

/* Looks ahead to the group's end, since its modifiers apply to every member. */
static bool open_group(struct list_reader *reader)
{
    const char *brace = reader->at++;
    struct list_reader ahead = *reader;
    for (struct span text; *ahead.at != '}';) {
        if (!*skip_blanks(ahead.at))
            return fail(reader, brace, "this { is never closed");
        if (!read_text(&ahead, &text))
            return fail(reader, ahead.at, ahead.fault);
        if (*ahead.at == ',')
            ahead.at = skip_blanks(ahead.at + 1);
    }
    reader->group_modifiers = span_until(ahead.at + 1, ",{}" BLANKS);
    if (reader->group_modifiers.length && ahead.at[1] != ':')
        return fail(reader, ahead.at + 1, "a comma is missing");
    reader->groups++;
    reader->in_group = true;
    return true;
}

static bool take_separator(struct list_reader *reader)
{
    if (reader->in_group && *reader->at == ',' && *skip_blanks(reader->at + 1) == '}')
        reader->at = skip_blanks(reader->at + 1);
    if (reader->in_group && *reader->at == '}') {
        reader->in_group = false;
        reader->at = skip_blanks(span_end(reader->group_modifiers));
    }
    if (*reader->at == ',')
        reader->at++;
    else if (*reader->at)
        return fail(reader, reader->at,
                    *reader->at == '}' ? "this } closes no group" : "a comma is missing");
    return true;
}

bool list_read(struct list_reader *reader, struct list_item *item)
{
    reader->at = skip_blanks(reader->at);
    if (!*reader->at)
        return false;
    if (*reader->at == '{' && !reader->in_group && !open_group(reader))
        return false;
    *item = (struct list_item){.group_modifiers = span_of("")};
    if (reader->in_group) {
        item->group = reader->groups;
        item->group_modifiers = reader->group_modifiers;
    }
    return read_text(reader, &item->text) && take_separator(reader);
}
