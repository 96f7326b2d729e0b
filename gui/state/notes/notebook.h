/* The notes of one document, as the user sees them. A change shows at once and is saved off the
 * main thread, and changes that others make to the files are taken in. */
#pragma once

#include "gui/state/document.h"

/* A note as the argument of an action. */
#define WEFT_NOTE_VARIANT "(sxxi)"
GVariant *weft_note_to_variant(const WeftNote *note);
/* The name is the variant's. */
WeftNote weft_note_from_variant(GVariant *variant);

typedef struct {
    GArray *notes;         /* replaced at each change, so a reference keeps a list as it was */
    uint32_t current;      /* the note that was last made or gone to, or WEFT_NONE */
    WeftNotesFound stored; /* as it was last read */
    char *failure;         /* why the last change is in no file yet; or NULL */
    bool is_busy;          /* with reading or saving */
} WeftNotebookState;

#define WEFT_TYPE_NOTEBOOK (weft_notebook_get_type())
G_DECLARE_FINAL_TYPE(WeftNotebook, weft_notebook, WEFT, NOTEBOOK, GObject)

WeftNotebook *weft_notebook_new(WeftDocument *document);

/* Stays at one address, and up to date, for the notebook's life. */
const WeftNotebookState *weft_notebook_state(WeftNotebook *notebook);

/* Calls `follow(follower)` at each change, for as long as that object lives. */
void weft_notebook_follow(WeftNotebook *notebook, GCallback follow, void *follower);

/* Either may be NULL. The added one becomes the current one. */
void weft_notebook_replace(WeftNotebook *notebook, const WeftNote *removed, const WeftNote *added);
/* Adds copies of the notes of the recording that had the trace's name before. */
void weft_notebook_adopt_earlier(WeftNotebook *notebook);
void weft_notebook_set_current(WeftNotebook *notebook, const WeftNote *note);

/* Saves what is not saved yet, and reads the files again. */
void weft_notebook_sync(WeftNotebook *notebook);
