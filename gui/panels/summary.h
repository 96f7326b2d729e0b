/* A comparison's speedup curve, its account of lost time and its findings. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"

#include <gtk/gtk.h>

/* A click on a finding calls `on_finding(owner, GtkListBoxRow *)`, while that object lives. */
GtkWidget *weft_summary_new(const WeftComparison *comparison, GCallback on_finding, void *owner);
