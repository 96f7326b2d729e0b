/* The notes in view, under the lanes, with a line from each up through them. It shows only while
 * there are notes. A click activates "notes.go", and a double or right click "notes.edit". */
#pragma once

#include "gui/state/notes/notebook.h"
#include "gui/timeline/canvas.h"

#define WEFT_TYPE_NOTE_STRIP (weft_note_strip_get_type())
G_DECLARE_FINAL_TYPE(WeftNoteStrip, weft_note_strip, WEFT, NOTE_STRIP, GtkWidget)

/* Puts one into the box that holds `canvas`, right after it. */
void weft_note_strip_add(WeftCanvas *canvas, WeftNotebook *notebook);
