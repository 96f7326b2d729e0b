/* Makes bytes from a trace safe to show. */
#pragma once

#include <glib.h>

/* A copy of at most `size` bytes (or up to the NUL, if negative) that is valid UTF-8. Invalid
 * bytes, control characters and direction overrides become U+FFFD. Markup and quoting are left to
 * each output format. */
char *weft_text_clean(const char *text, gssize size);
