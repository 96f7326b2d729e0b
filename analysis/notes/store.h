/* Where a trace's notes are kept: in a file beside it. A change that cannot be written there goes
 * to a spare file in the user's own data folder, and moves over with the first change that can.
 *
 * A store is immutable. Any number of threads and processes may read and change its notes. */
#pragma once

#include "analysis/notes/notes.h"

typedef struct {
    char *trace_path; /* without links; NULL for a pipe, as is the next */
    char *path;
    char *spare_path;
    char *fingerprint; /* tells the trace from another that had or will have its name */
    bool is_private;   /* the trace was, when it was opened */
} WeftNoteStore;

/* For the trace that was just loaded from `path`, which may be NULL. */
WeftNoteStore *weft_note_store_create(const char *path, const WeftTrace *trace);
void weft_note_store_destroy(WeftNoteStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftNoteStore, weft_note_store_destroy)

/* Whether the trace was private then or is so now. */
bool weft_note_store_is_private(const WeftNoteStore *store);

typedef struct {
    GArray *notes;
    GArray *earlier; /* those of the last other recording with this name */
    char *problem;   /* why some notes could not be read; or NULL */
    bool has_spare;  /* some changes are in the spare file */
    bool is_private; /* not everybody can read the notes beside the trace */
} WeftNotesFound;

void weft_note_store_read(const WeftNoteStore *store, WeftNotesFound *found);
void weft_notes_found_deinit(WeftNotesFound *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftNotesFound, weft_notes_found_deinit)

/* As weft_notes_change(), on what is stored at this moment. It fails only if neither file can be
 * written. */
bool weft_note_store_change(const WeftNoteStore *store, const GArray *removed, const GArray *added,
                            GError **error);
