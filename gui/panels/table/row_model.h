/* A list model that is only a count. A table's cells ask for their contents by position, so new
 * contents reuse the widgets on the screen, and millions of rows take no memory. */
#pragma once

#include <gio/gio.h>

#define WEFT_TYPE_ROW_MODEL (weft_row_model_get_type())
G_DECLARE_FINAL_TYPE(WeftRowModel, weft_row_model, WEFT, ROW_MODEL, GObject)

void weft_row_model_set_count(WeftRowModel *model, unsigned count);
