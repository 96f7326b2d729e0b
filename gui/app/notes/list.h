/* The popover that lists a trace's notes, with ways to go to, rename and delete each. */
#pragma once

#include "gui/state/notes/notebook.h"

#include <gtk/gtk.h>

#define WEFT_TYPE_NOTE_LIST (weft_note_list_get_type())
G_DECLARE_FINAL_TYPE(WeftNoteList, weft_note_list, WEFT, NOTE_LIST, GtkPopover)

/* It needs the actions of note_actions.h. */
GtkWidget *weft_note_list_new(WeftDocument *document, WeftNotebook *notebook);
