/* The line under the lanes that names their colours and the highlight. */
#pragma once

#include "gui/timeline/canvas.h"

#include <adwaita.h>

#define WEFT_TYPE_LEGEND (weft_legend_get_type())
G_DECLARE_FINAL_TYPE(WeftLegend, weft_legend, WEFT, LEGEND, AdwBin)

GtkWidget *weft_legend_new(WeftSession *session, bool has_cpu_lanes);

/* Adds whatever colours the canvas comes to show. They stay, so that the line does not flicker. */
void weft_legend_follow(WeftLegend *legend, WeftCanvas *canvas);
