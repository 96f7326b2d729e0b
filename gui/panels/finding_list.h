/* Findings as a list to click on, and the way to a finding's evidence. */
#pragma once

#include "analysis/diagnose/finding.h"
#include "gui/state/session.h"

#include <gtk/gtk.h>

/* "Lock contention on cache_mutex, in lookup" */
char *weft_finding_headline(const WeftTrace *trace, const WeftFinding *finding);

/* Appends a row for each WeftFinding to a GtkListBox. */
void weft_finding_list_fill(GtkWidget *list, const WeftTrace *trace, const GArray *findings);
GtkWidget *weft_finding_list_new(void);

/* The name of the panel that shows the most about it. */
const char *weft_finding_panel(const WeftTrace *trace, const WeftFinding *finding);

/* Zooms to its typical stretch, highlights its lock or function, and selects a telling span. */
void weft_finding_show_evidence(WeftSession *session, const WeftFinding *finding);
