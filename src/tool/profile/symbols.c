#include "tool/profile/symbols.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sys/text.h"
#include "tool/base/message.h"

struct stretch {
    uint64_t start, end;
    const struct symbol *symbol;
};

void symbols_add(struct symbols *symbols, struct symbol symbol)
{
    symbol.size = MIN_OF(symbol.size, UINT64_MAX - symbol.start);
    APPEND_TO(symbols->list, symbols->count) = symbol;
}

static int by_start(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    int order = ORDER_OF(a->start, b->start);
    return order ? order : ORDER_OF(a->preference, b->preference);
}

static void sort_by_start(struct symbols *symbols)
{
    for (size_t i = 1; i < symbols->count; i++) {
        if (by_start(&symbols->list[i - 1], &symbols->list[i]) > 0) {
            qsort(symbols->list, symbols->count, sizeof *symbols->list, by_start);
            return;
        }
    }
}

void symbols_end_labels(struct symbols *symbols)
{
    sort_by_start(symbols);
    uint64_t next = UINT64_MAX;
    for (size_t i = symbols->count; i-- > 0;) {
        struct symbol *symbol = &symbols->list[i];
        if (symbol->layer == LAYER_OF_LABELS)
            symbol->size = MIN_OF(symbol->size, next - symbol->start);
        if (i > 0 && symbol[-1].start < symbol->start)
            next = symbol->start;
    }
}

/* Both lie in the sorted list, so within a layer the later one wins. */
static bool wins_over(const struct symbol *a, const struct symbol *b)
{
    return a->layer != b->layer ? a->layer > b->layer : a > b;
}

/* The symbols that have begun, with the winner first. */
struct heap {
    const struct symbol **items;
    size_t count;
};

static void heap_push(struct heap *heap, const struct symbol *symbol)
{
    size_t at = heap->count++;
    for (; at > 0 && wins_over(symbol, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = symbol;
}

static void heap_pop(struct heap *heap)
{
    const struct symbol *last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        if (child + 1 < heap->count && wins_over(heap->items[child + 1], heap->items[child]))
            child++;
        if (wins_over(last, heap->items[child]))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
}

/* Walks up the addresses, and starts a stretch wherever the winner may change. */
void symbols_sort(struct symbols *symbols)
{
    sort_by_start(symbols);
    struct heap begun = {must_alloc(symbols->count, sizeof *begun.items), 0};
    uint64_t address = 0;
    for (size_t next = 0; next < symbols->count || begun.count;) {
        if (!begun.count)
            address = symbols->list[next].start;
        while (next < symbols->count && symbols->list[next].start <= address)
            heap_push(&begun, &symbols->list[next++]);
        while (begun.count && address - begun.items[0]->start >= begun.items[0]->size)
            heap_pop(&begun);
        if (!begun.count)
            continue;
        const struct symbol *winner = begun.items[0];
        uint64_t end = winner->start + winner->size;
        if (next < symbols->count)
            end = MIN_OF(end, symbols->list[next].start);
        APPEND_TO(symbols->stretches, symbols->stretch_count) =
            (struct stretch){address, end, winner};
        address = end;
    }
    free(begun.items);
}

const struct symbol *symbols_around(const struct symbols *symbols, uint64_t address)
{
    for (size_t low = 0, high = symbols->stretch_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (address < symbols->stretches[middle].start)
            high = middle;
        else if (address >= symbols->stretches[middle].end)
            low = middle + 1;
        else
            return symbols->stretches[middle].symbol;
    }
    return NULL;
}

const char *symbols_find(const struct symbols *symbols, uint64_t address)
{
    const struct symbol *symbol = symbols_around(symbols, address);
    return symbol ? symbol->name : NULL;
}

void symbols_free(struct symbols *symbols)
{
    free(symbols->list);
    free(symbols->stretches);
    free(symbols->text);
    *symbols = (struct symbols){0};
}

char *symbols_read_text(struct symbols *symbols, int fd)
{
    size_t length = 0, capacity = 1 << 16;
    char *text = must_resize(NULL, capacity, 1);
    for (ssize_t got; (got = read(fd, text + length, capacity - length - 1)) > 0;) {
        length += (size_t)got;
        if (capacity - length < 8192) {
            capacity *= 2;
            text = must_resize(text, capacity, 1);
        }
    }
    text[length] = '\0';
    close(fd);
    symbols->text = text;
    return text;
}

void symbols_read_kernel(struct symbols *symbols)
{
    enum { LARGEST_FUNCTION = 1 << 20 }; /* the list has no sizes, and holes between modules */
    int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    char *rest = fd < 0 ? NULL : symbols_read_text(symbols, fd);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *at = line;
        uint64_t start;
        if (!scan_unsigned(&at, 16, &start) || !start || strlen(at) < 4 || !strchr("TtWw", at[1]))
            continue;
        line[strcspn(line, "\t")] = '\0'; /* before a module's name */
        symbols_add(symbols,
                    (struct symbol){.start = start, .size = LARGEST_FUNCTION, .name = at + 3});
    }
    symbols_end_labels(symbols);
    if (symbols->count) /* nothing tells where the last ends */
        symbols->count--;
    symbols_sort(symbols);
}
