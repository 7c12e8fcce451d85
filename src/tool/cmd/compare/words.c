#include "tool/cmd/compare/words.h"

#include <stdlib.h>
#include <string.h>

#include "tool/base/message.h"

/* The characters that need a shell, inside this quote or (with 0) outside any. */
static const char *specials_in(char quote)
{
    if (quote == '\'')
        return "";
    return quote ? "$`\\" : "$`\\|&;<>()*?[#~{!\n";
}

/* Returns where the word ends in the line, or NULL if it needs a shell. */
static const char *copy_word(const char *at, char **out)
{
    for (char quote = 0; quote || (*at && *at != ' ' && *at != '\t'); at++) {
        if (!*at || strchr(specials_in(quote), *at))
            return NULL;
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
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
    while (line) {
        line += strspn(line, " \t");
        if (!*line)
            break;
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
        for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1)
            must_append(&line, "", "%.*s'\\''", (int)(quote - word), word);
        must_append(&line, "", "%s'", word);
    }
    return line;
}

void words_add_option(struct names *words, const char *option, const char *value)
{
    if (value) {
        names_add(option, words);
        names_add(value, words);
    }
}

void words_add_metric_options(struct names *words, const struct metric_options *options)
{
    words_add_option(words, "--tables", options->tables);
    words_add_option(words, "-M", options->named);
    for (size_t i = 0; i < options->formulas.count; i++)
        words_add_option(words, "--metric", options->formulas.items[i]);
}
