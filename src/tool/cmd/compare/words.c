#include "tool/cmd/compare/words.h"

#include <stdlib.h>
#include <string.h>

#include "tool/base/message.h"

/* Returns where the word ends in the line, or NULL. */
static const char *copy_word(const char *at, char **out)
{
    for (char quote = 0; quote || (*at && *at != ' ' && *at != '\t'); at++) {
        const char *special = quote == '\'' ? "" : quote ? "$`\\" : "$`\\|&;<>()*?[#~{!\n";
        if (!*at || strchr(special, *at))
            return NULL;
        if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = quote ? 0 : *at;
        else
            *(*out)++ = *at;
    }
    *(*out)++ = '\0';
    return at;
}

char **words_split(const char *line)
{
    size_t length = strlen(line), most = length / 2 + 2, count = 0;
    char **words = must_alloc(most * sizeof *words + length + 1, 1);
    char *out = (char *)(words + most);
    while (line && *(line += strspn(line, " \t"))) {
        words[count++] = out;
        line = copy_word(line, &out);
    }
    if (line && count && !strchr(words[0], '='))
        return words;
    free(words);
    return NULL;
}

char *words_joined(const char *const *words)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@%";
    char *line = NULL;
    for (; *words; words++) {
        const char *word = *words;
        if (*word && !word[strspn(word, plain)]) {
            must_append(&line, " ", "%s", word);
            continue;
        }
        must_append(&line, " ", "'");
        for (size_t length; word[length = strcspn(word, "'")]; word += length + 1)
            must_append(&line, "", "%.*s'\\''", (int)length, word);
        must_append(&line, "", "%s'", word);
    }
    return line;
}
