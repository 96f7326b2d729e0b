/* Asks what to record, shows the progress, and hands over the file. */
#pragma once

#include <adwaita.h>

#define WEFT_TYPE_RECORD_DIALOG (weft_record_dialog_get_type())
G_DECLARE_FINAL_TYPE(WeftRecordDialog, weft_record_dialog, WEFT, RECORD_DIALOG, AdwWindow)

/* The file is opened with the action "win.open-path" of `parent`. */
void weft_record_dialog_show(GtkWindow *parent);
