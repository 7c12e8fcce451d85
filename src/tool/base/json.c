#include "tool/base/json.h"

#include <string.h>

#include "sys/text.h"
#include "tool/base/message.h"

static void *allocate_or_die(size_t size)
{
    return must_resize(NULL, size, 1);
}

void json_start(void)
{
    json_set_alloc_funcs(allocate_or_die, free);
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;
    size_t size = 3 * strlen(text) + 1;
    struct text mended = text_over(must_alloc(size, 1), size);
    for (size_t length; *text; text += MAX_OF(length, 1)) {
        length = utf8_length(text);
        if (length)
            text_put_bytes(&mended, text, length);
        else
            text_put(&mended, "\xef\xbf\xbd");
    }
    string = json_string(mended.data);
    free(mended.data);
    return string;
}

json_t *json_count(unsigned __int128 value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_real((double)value);
}
