#include "tool/base/grid.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "sys/text.h"
#include "tool/base/lookup.h"

enum {
    INDENT = 2,
    GAP = 3,
    TIGHT_GAP = 2,
    LABEL_WIDTH_MAX = 48,
    LABEL_WIDTH_SQUEEZED = 20, /* labels shrink this far before columns move to another block */
    HEADING_WIDTH_MAX = 44,
};

static size_t grid_width = PAGE_WIDTH;

void grids_fit_terminal(int fd)
{
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) == 0)
        grid_width = MAX_OF(size.ws_col, (size_t)PAGE_WIDTH);
}

/* Of the well-formed character at text. The tool itself stays in the C locale. */
static size_t character_width(const char *text, size_t length)
{
    static locale_t utf8;
    static bool tried;
    if (length == 1)
        return 1;
    if (!tried)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    tried = true;
    if (!utf8)
        return 1;
    locale_t before = uselocale(utf8);
    wchar_t wide = 0;
    int width = mbrtowc(&wide, text, length, &(mbstate_t){0}) == length ? wcwidth(wide) : 1;
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

/* Moves past as many characters as fit in limit columns, and returns their width. */
static size_t advance(const char **text, size_t limit)
{
    size_t width = 0;
    while (**text) {
        size_t length = MAX_OF(utf8_length(*text), 1), more = character_width(*text, length);
        if (more > limit - width)
            break;
        width += more;
        *text += length;
    }
    return width;
}

size_t text_width(const char *text)
{
    return advance(&text, SIZE_MAX);
}

char *text_fitted(const char *text, size_t width)
{
    char *safe = printable_copy(text);
    size_t full = text_width(safe);
    if (full <= width || width < 4)
        return safe;
    /* Three fifths of the room go to the start, and the rest to the end. */
    const char *head_end = safe, *tail = safe;
    size_t room = width - strlen("..");
    size_t tail_room = room - advance(&head_end, room - room * 2 / 5);
    for (size_t skip = full - tail_room; text_width(tail) > tail_room; skip = 2)
        advance(&tail, skip);
    char *fitted = must_format("%.*s..%s", (int)(head_end - safe), safe, tail);
    free(safe);
    return fitted;
}

struct grid grid_create(size_t row_count, size_t column_count)
{
    return (struct grid){row_count, column_count,
                         must_alloc(row_count * column_count, sizeof(char *)), 0};
}

void grid_destroy(struct grid *grid)
{
    for (size_t cell = 0; cell < grid->row_count * grid->column_count; cell++)
        free(grid->cells[cell]);
    free(grid->cells);
}

void grid_set(struct grid *grid, size_t row, size_t column, const char *text)
{
    char **cell = &grid->cells[row * grid->column_count + column];
    free(*cell);
    *cell = *text ? text_fitted(text, column ? HEADING_WIDTH_MAX : SIZE_MAX) : NULL;
}

void grid_set_fitted(struct grid *grid, size_t row, size_t column, const char *text, size_t width)
{
    char *fitted = text_fitted(text, width);
    grid_set(grid, row, column, fitted);
    free(fitted);
}

static const char *cell_at(const struct grid *grid, size_t row, size_t column)
{
    const char *cell = grid->cells[row * grid->column_count + column];
    return cell ? cell : "";
}

/* 0 for a column that is left out. */
static size_t column_width(const struct grid *grid, size_t column)
{
    size_t width = 0;
    for (size_t row = 1; row < grid->row_count; row++) {
        size_t own = text_width(cell_at(grid, row, column));
        width = MAX_OF(width, own);
    }
    if (column > 0 && width == 0)
        return 0;
    return MAX_OF(width, text_width(cell_at(grid, 0, column)));
}

static size_t span_of(const size_t *widths, size_t first, size_t end, size_t gap)
{
    size_t span = 0;
    for (size_t column = first; column < end; column++)
        span += widths[column] ? widths[column] + gap : 0;
    return span;
}

bool grid_keep_if_it_fits(struct grid *grid, size_t column)
{
    size_t label_width = column_width(grid, 0);
    size_t needed = INDENT + MIN_OF(label_width, LABEL_WIDTH_MAX);
    for (size_t other = 1; other < grid->column_count; other++) {
        size_t width = column_width(grid, other);
        needed += width ? width + TIGHT_GAP : 0;
    }
    for (size_t row = 0; needed > grid_width && row < grid->row_count; row++)
        grid_set(grid, row, column, "");
    return needed <= grid_width;
}

/* Keeps the label's start, and the part where it begins to differ from the other. */
static char *fitted_around_difference(const char *label, const char *other, size_t width)
{
    const char *head_end = label, *from = label;
    size_t head_width = advance(&head_end, width / 3), common = 0;
    while (label[common] && label[common] == other[common])
        common++;
    char *same = must_format("%.*s", (int)common, label);
    advance(&from, growth(width / 6, text_width(same)));
    char *rest = text_fitted(from, growth(head_width + 2, width));
    char *fitted = must_format("%.*s..%s", (int)(head_end - label), label, rest);
    free(same);
    free(rest);
    return fitted;
}

/* By shortened text: the first label that gave it, and a different one that did too, or NULL. */
struct shortening {
    UT_hash_handle hh;
    const char *first, *other;
};

static struct shortening *note_shortening(struct shortening **table, const char *fitted,
                                          const char *label)
{
    struct shortening *known = HASH_GET_STR(*table, fitted);
    if (!known->first)
        known->first = label;
    else if (strcmp(known->first, label) != 0)
        known->other = label;
    return known;
}

/* Labels that look alike once shortened are shortened around their difference, and failing that
 * get their row's number. Free each, and the list. */
static char **distinct_labels(const struct grid *grid, size_t width)
{
    char **labels = must_alloc(grid->row_count, sizeof *labels);
    struct shortening *plain = NULL, *final = NULL;
    for (size_t row = 0; row < grid->row_count; row++) {
        labels[row] = text_fitted(cell_at(grid, row, 0), width);
        note_shortening(&plain, labels[row], cell_at(grid, row, 0));
    }
    for (size_t row = 0; row < grid->row_count; row++) {
        const char *label = cell_at(grid, row, 0);
        const struct shortening *known = HASH_GET_STR(plain, labels[row]);
        if (!known->other)
            continue;
        free(labels[row]);
        labels[row] = fitted_around_difference(
            label, strcmp(label, known->first) ? known->first : known->other, width);
        if (strcmp(note_shortening(&final, labels[row], label)->first, label) == 0)
            continue;
        char *numbered = must_format("%s #%zu", labels[row], row);
        free(labels[row]);
        labels[row] = text_fitted(numbered, width);
        free(numbered);
    }
    HASH_FREE_ALL(plain);
    HASH_FREE_ALL(final);
    return labels;
}

static bool is_set_left(const struct grid *grid, size_t column)
{
    return column < 64 && grid->set_left >> column & 1;
}

/* Names are still of use when shortened, and in a second block they would not be. */
static void squeeze_texts(const struct grid *grid, size_t *widths)
{
    while (grid->set_left &&
           INDENT + widths[0] + span_of(widths, 1, grid->column_count, TIGHT_GAP) > grid_width) {
        size_t widest = 0;
        for (size_t column = 1; column < grid->column_count; column++)
            if (is_set_left(grid, column) && widths[column] > widths[widest])
                widest = column;
        if (widths[widest] <= LABEL_WIDTH_SQUEEZED)
            return;
        widths[widest]--;
    }
}

static void print_block(const struct grid *grid, const size_t *widths, size_t first, size_t end,
                        FILE *out)
{
    size_t room = grid_width - INDENT;
    size_t gap = widths[0] + span_of(widths, first, end, GAP) <= room ? GAP : TIGHT_GAP;
    size_t label_width = MIN_OF(widths[0], room - span_of(widths, first, end, gap));
    char **labels = distinct_labels(grid, label_width);
    for (size_t row = 0; row < grid->row_count; row++) {
        fprintf(out, "%*s%s", INDENT, "", labels[row]);
        size_t spaces = growth(text_width(labels[row]), label_width);
        free(labels[row]);
        for (size_t column = first; column < end; column++) {
            if (!widths[column])
                continue;
            char *cell = text_fitted(cell_at(grid, row, column), widths[column]);
            size_t padding = widths[column] - text_width(cell);
            size_t after = is_set_left(grid, column) ? padding : 0;
            spaces += gap + padding - after;
            if (*cell)
                fprintf(out, "%*s%s", (int)spaces, "", cell);
            spaces = *cell ? after : spaces + after;
            free(cell);
        }
        fputc('\n', out);
    }
    free(labels);
}

void grid_print(const struct grid *grid, FILE *out)
{
    size_t *widths = must_alloc(grid->column_count, sizeof *widths), count = grid->column_count;
    for (size_t column = 0; column < count; column++)
        widths[column] = column_width(grid, column);
    squeeze_texts(grid, widths);
    size_t spare = growth(span_of(widths, 1, count, GAP), grid_width - INDENT);
    widths[0] = MIN_OF(widths[0], MAX_OF(spare, LABEL_WIDTH_MAX));

    size_t squeezed = grid_width - INDENT - MIN_OF(widths[0], LABEL_WIDTH_SQUEEZED);
    bool one_block = span_of(widths, 1, count, TIGHT_GAP) <= squeezed;
    size_t room = one_block ? squeezed : grid_width - INDENT - widths[0];
    for (size_t first = 1, end; first < count; first = end) {
        end = first + 1;
        while (end < count && span_of(widths, first, end + 1, TIGHT_GAP) <= room)
            end++;
        if (first > 1)
            fputc('\n', out);
        print_block(grid, widths, first, end, out);
    }
    free(widths);
}

void paragraph_print(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments), *safe = printable_copy(text);
    va_end(arguments);
    for (const char *line = safe, *end; *line; line = end + strspn(end, " ")) {
        end = line;
        advance(&end, PAGE_WIDTH - INDENT);
        const char *space = *end ? memrchr(line, ' ', (size_t)(end - line) + 1) : NULL;
        end = space ? space : end;
        fprintf(out, "%*s%.*s\n", INDENT, "", (int)(end - line), line);
    }
    free(safe);
    free(text);
}
