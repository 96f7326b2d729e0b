/* The popover in which a note is named, renamed or deleted. */
#pragma once

#include "gui/state/notes/notebook.h"
#include "gui/timeline/canvas.h"

#define WEFT_TYPE_NOTE_EDITOR (weft_note_editor_get_type())
G_DECLARE_FINAL_TYPE(WeftNoteEditor, weft_note_editor, WEFT, NOTE_EDITOR, GtkPopover)

/* It belongs to the box that holds `canvas`. */
WeftNoteEditor *weft_note_editor_new(WeftCanvas *canvas, WeftNotebook *notebook);

/* For a new note on the selected span, the selected range or the instant in focus. */
void weft_note_editor_add(WeftNoteEditor *editor);
void weft_note_editor_edit(WeftNoteEditor *editor, const WeftNote *note);
