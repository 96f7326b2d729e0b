/* What keys, buttons and the strip can do to the notes of one timeline. */
#pragma once

#include "gui/state/notes/notebook.h"
#include "gui/timeline/canvas.h"

/* Gives the timeline of `canvas` its strip and its editor. The result is to be inserted into the
 * window under the prefix "notes", for as long as that timeline is there. */
GSimpleActionGroup *weft_note_actions_new(WeftCanvas *canvas, WeftNotebook *notebook);
