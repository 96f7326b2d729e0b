/* Writes what the window shows to a file, off the main thread, and tells the user how that went. */
#pragma once

#include "gui/app/window.h"

/* The selected range and threads, in the format that the name's ending stands for. */
void weft_exports_selection(WeftMainWindow *window, const char *path);
/* The page of the trace in front, or of the comparison. */
void weft_exports_page(WeftMainWindow *window, const char *path);
void weft_exports_scrubbed(WeftMainWindow *window, const char *path);

/* Tells of a file that was not written. */
void weft_exports_complain(WeftMainWindow *window, const char *message);
