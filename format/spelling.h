/* Guesses what a mistyped command, option, format or column was meant to be. */
#pragma once

#include <stddef.h>

/* Levenshtein's distance. */
size_t weft_spelling_distance(const char *from, const char *to);

/* " Did you mean `report`?" with the nearest of `choices`, which end with NULL; or "" if none is
 * near. Free it with g_free(). */
char *weft_spelling_hint(const char *typed, const char *const *choices);
