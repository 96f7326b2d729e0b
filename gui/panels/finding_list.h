/* Findings as a list to click on, and the way to a finding's evidence. */
#pragma once

#include "analysis/diagnose/finding.h"
#include "gui/state/session.h"
#include "gui/state/worker.h"

#include <gtk/gtk.h>

/* "Lock contention on cache_mutex, in lookup" */
char *weft_finding_headline(const WeftTrace *trace, const WeftFinding *finding);

/* The list is a GtkListBox. Filling replaces its rows with one for each WeftFinding, which must
 * outlive them. With a session, each offers to replay its cure there. */
void weft_finding_list_fill(GtkWidget *list, const WeftTrace *trace, const GArray *findings,
                            WeftSession *session);
GtkWidget *weft_finding_list_new(void);

/* The name of the panel that shows the most about it. */
const char *weft_finding_panel(const WeftTrace *trace, const WeftFinding *finding);

/* Zooms to its evidence, selects the span of that, and highlights its lock or function. */
void weft_finding_show_evidence(WeftSession *session, const WeftFinding *finding);

/* The job of the panels that show findings. */
typedef struct {
    WeftJob job;
    GArray *findings; /* WeftFinding, costliest first */
} WeftFindingsJob;

void weft_findings_job_run(WeftJob *job);
void weft_findings_job_clear(WeftJob *job);

/* What to say of a scope without findings. The strings are static. */
typedef struct {
    const char *headline;
    const char *explanation;
} WeftNoFindings;

WeftNoFindings weft_findings_explain_none(const WeftScope *scope);
