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

GPtrArray *weft_patterns_compile(const char *patterns)
{
    GPtrArray *compiled = g_ptr_array_new_with_free_func((GDestroyNotify)g_pattern_spec_free);
    g_auto(GStrv) globs = g_strsplit(patterns, " ", -1);
    for (char **glob = globs; *glob; glob++)
        g_ptr_array_add(compiled, g_pattern_spec_new(*glob));
    return compiled;
}

bool weft_patterns_match(const GPtrArray *compiled, const char *text)
{
    const size_t length = strlen(text);
    for (guint i = 0; i < compiled->len; i++) {
        if (g_pattern_spec_match(compiled->pdata[i], length, text, NULL))
            return true;
    }
    return false;
}

bool weft_text_matches(const char *patterns, const char *text)
{
    g_autoptr(GPtrArray) compiled = weft_patterns_compile(patterns);
    return weft_patterns_match(compiled, text);
}

const char *weft_text_short_name(const char *name)
{
    static const char unnamed[] = "(anonymous namespace)::";
    return g_str_has_prefix(name, unnamed) ? name + sizeof unnamed - 1 : name;
}
