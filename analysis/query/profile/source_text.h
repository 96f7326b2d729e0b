/* Finds the source file that a trace names, on this machine. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>
#include <stdint.h>

/* Tries ever shorter ends of the path in each folder, and then the path itself. Returns the path of
 * the first that could be source text, or NULL. `folders` may be NULL. */
char *weft_source_path_find(const char *file, const char *const *folders);

/* What tells a file from others of its name. */
typedef struct {
    const char *file;
    const char *function; /* one that it defines */
    bool is_others;       /* it is a library's, so a file of the user's must not pass for it */
} WeftSourceClues;

/* Looks anywhere below the folders, for the file whose path ends most like the recorded one.
 * Returns NULL if there is none, or if nothing decides between several. */
char *weft_source_path_search(const WeftSourceClues *clues, const char *const *folders,
                              GCancellable *cancellable);

/* A file's lines, which need not be valid UTF-8; or NULL. `path` may be NULL. */
GStrv weft_source_text_read(const char *path);

/* Reads what weft_source_path_find() finds. */
GStrv weft_source_text_find(const char *file, const char *const *folders);
