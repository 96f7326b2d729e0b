/* The first and the last of some runs on one scale of time, and what explains their difference. */
#pragma once

#include "gui/app/application.h"
#include "gui/state/document.h"

/* Adds the comparison to `views`, and after it each run in full. */
void weft_compare_view_add(GtkStack *views, const GPtrArray *documents,
                           WeftApplication *application);
