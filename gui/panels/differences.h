/* A table of what changed between the first and the last run of a comparison. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"

#include <gtk/gtk.h>

/* `differences` are WeftDifference rows of the comparison, which must outlive the table. `subject`
 * heads the first column, and must be static. */
GtkWidget *weft_differences_new(const WeftComparison *comparison, const GArray *differences,
                                const char *subject);
