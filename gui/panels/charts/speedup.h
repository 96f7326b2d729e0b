/* The speedup of each run against the first, beside what perfect scaling would give. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"

#include <gtk/gtk.h>

#define WEFT_TYPE_SPEEDUP (weft_speedup_get_type())
G_DECLARE_FINAL_TYPE(WeftSpeedup, weft_speedup, WEFT, SPEEDUP, GtkWidget)

GtkWidget *weft_speedup_new(const WeftComparison *comparison);

/* "4 threads"; or "Base" and "Other" where the counts do not tell the runs apart. */
char *weft_speedup_name_run(const WeftComparison *comparison, guint run);
