/* Names from a trace: making them safe to show, and looking them up in tables. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A copy of at most `size` bytes (or up to the NUL, if negative) that is valid UTF-8. Invalid
 * bytes, control characters and direction overrides become U+FFFD. Markup and quoting are left to
 * each output format. */
char *weft_text_clean(const char *text, gssize size);

/* A function's name without a leading unnamed namespace, which tells a reader nothing. */
const char *weft_text_short_name(const char *name);

/* Whether the text matches one of the space-separated globs, in which * and ? are wildcards. */
bool weft_text_matches(const char *patterns, const char *text);

/* The same in two steps, for patterns that meet many texts. */
GPtrArray *weft_patterns_compile(const char *patterns);
bool weft_patterns_match(const GPtrArray *compiled, const char *text);
