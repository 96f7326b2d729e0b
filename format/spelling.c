#include "format/spelling.h"

#include <glib.h>
#include <string.h>

/* Two swapped letters are two edits. With more, or in half of a word, a guess is mostly wrong. */
#define MAX_EDITS 2

size_t weft_spelling_distance(const char *from, const char *to)
{
    const size_t length = strlen(to);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            const size_t replacing = diagonal + (*from != to[i - 1]);
            const size_t adding = MIN(row[i], row[i - 1]) + 1;
            diagonal = row[i];
            row[i] = MIN(replacing, adding);
        }
    }
    return row[length];
}

char *weft_spelling_hint(const char *typed, const char *const *choices)
{
    const char *word = typed + strspn(typed, "-");
    const char *nearest = NULL;
    size_t fewest = MIN(MAX_EDITS + 1, (strlen(word) + 1) / 2);
    for (; *choices; choices++) {
        const char *choice = *choices + strspn(*choices, "-");
        const size_t edits =
            g_str_has_prefix(choice, word) ? 1 : weft_spelling_distance(word, choice);
        if (edits < fewest) {
            fewest = edits;
            nearest = *choices;
        }
    }
    return nearest ? g_strdup_printf(" Did you mean `%s`?", nearest) : g_strdup("");
}
