/* The ways in which files reach a window and leave it: the choosers, and drag and drop. */
#pragma once

#include "gui/app/window.h"

/* Adds the actions that open, compare, save and export, and takes drops. */
void weft_files_serve(WeftMainWindow *window);
