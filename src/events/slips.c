#include "events/slips.h"

#define WORD_BREAKS "-_:."

enum {
    SHORTEST_WORD = 3, /* anything shorter is an abbreviation, in which every letter counts */
    LONG_WORD = 5,
};

static bool same_letter(char a, char b)
{
    return word_is(&a, 1, (char[]){b, '\0'});
}

static struct span span_from(struct span span, size_t offset)
{
    return (struct span){span.start + offset, span.length - offset};
}

static bool has_digit(struct span span)
{
    return span_until(span.start, "0123456789").length < span.length;
}

/* Whether this, added to a word that ends just before it, leaves the word what it was. */
static bool is_harmless_ending(struct span ending)
{
    return word_is(ending.start, ending.length, "s") ||
           word_is(ending.start, ending.length, "es") ||
           (ending.length == 1 && same_letter(ending.start[0], ending.start[-1]));
}

static unsigned slips_in_word(struct span one, struct span other)
{
    struct span shorter = one.length < other.length ? one : other;
    struct span longer = one.length < other.length ? other : one;
    size_t head = 0, tail = 0; /* the letters that they share at each end */
    while (head < shorter.length && same_letter(shorter.start[head], longer.start[head]))
        head++;
    if (head == longer.length)
        return 0;
    while (head + tail < shorter.length && same_letter(shorter.start[shorter.length - 1 - tail],
                                                       longer.start[longer.length - 1 - tail]))
        tail++;
    struct span less = {shorter.start + head, shorter.length - head - tail};
    struct span more = {longer.start + head, longer.length - head - tail};
    if (shorter.length < SHORTEST_WORD || has_digit(less) || has_digit(more))
        return TOO_MANY_SLIPS;
    bool is_swap = less.length == 2 && more.length == 2 &&
                   same_letter(less.start[0], more.start[1]) &&
                   same_letter(less.start[1], more.start[0]);
    bool is_ending = head == shorter.length && is_harmless_ending(more);
    bool is_inside = head > 0 && tail > 0 && more.length == 1 && longer.length >= LONG_WORD;
    return is_swap || is_ending || is_inside ? 1 : TOO_MANY_SLIPS;
}

static void skip_breaks(struct span *name)
{
    while (name->length > 0 && is_one_of(*name->start, WORD_BREAKS))
        *name = span_from(*name, 1);
}

static struct span take_word(struct span *name)
{
    struct span word = span_until(name->start, WORD_BREAKS);
    word.length = MIN_OF(word.length, name->length);
    *name = span_from(*name, word.length);
    skip_breaks(name);
    return word;
}

static bool have_same_letters(struct span one, struct span other)
{
    while (one.length > 0 && other.length > 0 && same_letter(*one.start, *other.start)) {
        one = span_from(one, 1);
        other = span_from(other, 1);
        skip_breaks(&one);
        skip_breaks(&other);
    }
    return one.length == 0 && other.length == 0;
}

unsigned slips_between(struct span typed, struct span known)
{
    if (have_same_letters(typed, known))
        return 0;
    unsigned slips = 0;
    while (slips < TOO_MANY_SLIPS && (typed.length > 0 || known.length > 0))
        slips += slips_in_word(take_word(&typed), take_word(&known));
    return MIN_OF(slips, TOO_MANY_SLIPS);
}
