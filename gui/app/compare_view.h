/* The first and the last of some runs on one scale of time, and what explains their difference. */
#pragma once

#include "gui/app/application.h"
#include "gui/state/session.h"

#define WEFT_TYPE_COMPARE_VIEW (weft_compare_view_get_type())
G_DECLARE_FINAL_TYPE(WeftCompareView, weft_compare_view, WEFT, COMPARE_VIEW, AdwBin)

/* Adds the comparison to `views`, and after it each run in full. */
void weft_compare_view_add(GtkStack *views, const GPtrArray *documents,
                           WeftApplication *application);

/* That of the last run. The view keeps it. */
WeftSession *weft_compare_view_session(WeftCompareView *view);
