/* Finds the source file that a trace names, on this machine. */
#pragma once

#include <glib.h>

/* Tries ever shorter ends of the path in each folder, and then the path itself. Returns the file's
 * lines, which need not be valid UTF-8; or NULL. `folders` may be NULL. */
GStrv weft_source_text_find(const char *file, const char *const *folders);
