/* Asks what to record, shows the progress and the output, and has the window open the result. */
#pragma once

#include "gui/app/window.h"

#define WEFT_TYPE_RECORD_DIALOG (weft_record_dialog_get_type())
G_DECLARE_FINAL_TYPE(WeftRecordDialog, weft_record_dialog, WEFT, RECORD_DIALOG, AdwWindow)

void weft_record_dialog_show(WeftMainWindow *parent);
