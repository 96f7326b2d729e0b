#include "analysis/model/text.h"

#include <stdbool.h>
#include <string.h>

/* These would move the cursor, break the line or reorder the text around a name. */
static bool is_unsafe(gunichar character)
{
    return g_unichar_iscntrl(character) || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069) || (character & 0xfffe) == 0xfffe;
}

char *weft_text_clean(const char *text, gssize size)
{
    const size_t length = size < 0 ? strlen(text) : strnlen(text, (size_t)size);
    size_t plain = 0;
    while (plain < length && g_ascii_isprint(text[plain]))
        plain++;
    if (plain == length)
        return g_strndup(text, length);

    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    GString *clean = g_string_sized_new(length);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        const gunichar character = g_utf8_get_char(next);
        g_string_append_unichar(clean, is_unsafe(character) ? 0xfffd : character);
    }
    return g_string_free(clean, FALSE);
}

static bool matches_one(const char *pattern, size_t size, const char *text, size_t length)
{
    const bool is_open_before = pattern[0] == '*';
    const bool is_open_after = pattern[size - 1] == '*';
    pattern += is_open_before;
    size -= (size_t)is_open_before + is_open_after;
    if (size > length || (!is_open_before && !is_open_after && size != length))
        return false;
    if (is_open_before && is_open_after)
        return memmem(text, length, pattern, size) != NULL;
    return memcmp(is_open_before ? text + length - size : text, pattern, size) == 0;
}

bool weft_text_matches(const char *patterns, const char *text)
{
    const size_t length = strlen(text);
    while (*patterns) {
        const size_t size = strcspn(patterns, " ");
        if (matches_one(patterns, size, text, length))
            return true;
        patterns += size + (patterns[size] == ' ');
    }
    return false;
}
