#include "tool/read/pool.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { KERNEL_NAME_MAX = 15 };

bool thread_is_unnamed(const char *name, const char *program)
{
    return strncmp(name, program, KERNEL_NAME_MAX) == 0;
}

/* Digits end the name, stand alone, or follow a word that is too long to be a label like C2. */
static bool is_serial(const char *name, size_t start, size_t end)
{
    if (!name[end])
        return true;
    size_t letters = 0;
    while (letters < start && isalpha((unsigned char)name[start - letters - 1]))
        letters++;
    return !isalpha((unsigned char)name[end]) && (letters == 0 || letters > 3);
}

void pool_name(const char *name, const char *program, char pool[POOL_NAME_SIZE])
{
    size_t length = strnlen(name, POOL_NAME_SIZE - 1);
    memcpy(pool, name, length);
    pool[length] = '\0';
    if (thread_is_unnamed(name, program))
        return;
    for (size_t end = length; end > 0;) {
        size_t start = end;
        while (start > 0 && isdigit((unsigned char)pool[start - 1]))
            start--;
        if (start < end && is_serial(pool, start, end)) {
            pool[start] = '*';
            memmove(pool + start + 1, pool + end, length - end + 1);
            return;
        }
        end = start < end ? start : end - 1;
    }
}

static bool is_a_detail(const char *word, size_t length)
{
    if (word[length - 1] == ':') /* the server's name, or its cluster's */
        return false;
    bool has_mark = strcspn(word, "/[(@=") < length;
    return has_mark || !isalpha((unsigned char)*word);
}

/* From "postgres: joe shop [local] idle", the words before those that tell of one client or one
 * moment. False if the title is not of that kind. */
static bool title_role(const char *title, char role[POOL_NAME_SIZE])
{
    size_t first = strcspn(title, " "), kept = first;
    if (first < 2 || title[first - 1] != ':')
        return false;
    while (title[kept]) {
        const char *word = title + kept + 1;
        size_t length = strcspn(word, " ");
        if (!length || kept + 1 + length >= POOL_NAME_SIZE || is_a_detail(word, length))
            break;
        kept += 1 + length;
        if (word_is(word, length, "process")) /* nginx's master has its command after that */
            break;
    }
    size_t without_colon = title[kept - 1] == ':' ? kept - 1 : kept;
    snprintf(role, POOL_NAME_SIZE, "%.*s", (int)without_colon, title);
    return kept > first;
}

const char *row_actor(const struct loaded_row *row, char role[POOL_NAME_SIZE])
{
    const char *title = row->text[COLUMN_TITLE], *program = row->text[COLUMN_PROGRAM];
    return *title && row->scope != SCOPE_UNATTRIBUTED && title_role(title, role) ? role : program;
}
