/* One notes file, as docs/notes.md describes it. It is changed in place as a tree, so that whatever
 * else it holds is written back. */
#pragma once

#include "analysis/notes/notes.h"

#include <json-glib/json-glib.h>

/* The two lists of a recording. Only a spare file has the second. */
#define WEFT_NOTES_PRESENT "notes"
#define WEFT_NOTES_DELETED "deleted"

JsonObject *weft_note_file_create(void);
/* A file that does not exist gives an empty tree. One that cannot be wholly understood, and so must
 * not be replaced, gives an error. */
JsonObject *weft_note_file_read(const char *path, GError **error);
bool weft_note_file_write(JsonObject *file, const char *path, bool is_private, GError **error);

/* Adds a recording's list to `notes`. Returns the number of entries that are no valid note.
 * For this and the next, `file` may be NULL. */
uint32_t weft_note_file_list(JsonObject *file, const char *fingerprint, const char *list,
                             GArray *notes);
/* Adds the notes of the last other recording that has any. */
void weft_note_file_list_earlier(JsonObject *file, const char *fingerprint, GArray *notes);

/* As weft_notes_change(). */
void weft_note_file_change(JsonObject *file, const char *fingerprint, const char *list,
                           const GArray *removed, const GArray *added);
/* Removes a recording. Returns whether others remain. */
bool weft_note_file_forget(JsonObject *file, const char *fingerprint);
