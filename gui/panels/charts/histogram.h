/* A distribution of durations, on a logarithmic axis. */
#pragma once

#include "analysis/query/distribution.h"

#include <gtk/gtk.h>

#define WEFT_TYPE_HISTOGRAM (weft_histogram_get_type())
G_DECLARE_FINAL_TYPE(WeftHistogram, weft_histogram, WEFT, HISTOGRAM, GtkWidget)

GtkWidget *weft_histogram_new(const WeftDistribution *distribution);
