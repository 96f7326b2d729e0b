/* Asks what to record, shows the progress, and hands over the file. */
#pragma once

#include "gui/app/dialogs.h"

#include <adwaita.h>

#define WEFT_TYPE_RECORD_DIALOG (weft_record_dialog_get_type())
G_DECLARE_FINAL_TYPE(WeftRecordDialog, weft_record_dialog, WEFT, RECORD_DIALOG, AdwWindow)

void weft_record_dialog_show(GtkWindow *parent, WeftPathHandler on_recorded);
