/* The pages under a comparison's timelines. The comparison must outlive them. */
#pragma once

#include "analysis/diagnose/comparison.h"

#include <gtk/gtk.h>

/* The speedup curve, the account of lost time, and a list of the findings, which it returns too. */
GtkWidget *weft_comparison_build_summary(const WeftComparison *comparison, GtkWidget **findings);

/* A table of WeftDifference rows. `subject` heads its first column, and must be static. */
GtkWidget *weft_comparison_build_differences(const WeftComparison *comparison,
                                             const GArray *differences, const char *subject);
