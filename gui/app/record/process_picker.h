/* The machine's processes, busiest first, under a search that narrows them down. */
#pragma once

#include <adwaita.h>

#define WEFT_TYPE_PROCESS_PICKER (weft_process_picker_get_type())
G_DECLARE_FINAL_TYPE(WeftProcessPicker, weft_process_picker, WEFT, PROCESS_PICKER, GtkBox)

/* It lists the processes anew whenever it comes into view. Enter, or a double click, activates the
 * window's default widget. */
WeftProcessPicker *weft_process_picker_new(void);

/* The one that the user chose, or the only one that the search leaves; else 0. */
int weft_process_picker_pid(WeftProcessPicker *picker);
