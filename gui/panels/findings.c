/* What is wrong in the selection. */
#include "gui/panels/finding_list.h"
#include "gui/panels/panels.h"
#include "gui/widgets/build.h"

typedef struct {
    WeftPanelBase base;
    GtkWidget *list;
} Findings;

static void show(void *owner, WeftJob *job)
{
    Findings *self = owner;
    const GArray *findings = ((WeftFindingsJob *)job)->findings;
    weft_finding_list_fill(self->list, self->base.state->trace, findings, self->base.session);
    const WeftNoFindings none = weft_findings_explain_none(job->scope);
    g_autofree char *message = g_strdup_printf("%s.\n%s", none.headline, none.explanation);
    weft_panel_set_message(&self->base, findings->len == 0 ? message : NULL);
}

static void on_row(Findings *self, GtkListBoxRow *row)
{
    const WeftFindingsJob *job = weft_panel_job(&self->base);
    weft_finding_show_evidence(self->base.session, &g_array_index(job->findings, WeftFinding,
                                                                  gtk_list_box_row_get_index(row)));
}

static GtkWidget *build(void *owner)
{
    Findings *self = owner;
    self->list = weft_finding_list_new();
    g_signal_connect_swapped(self->list, "row-activated", G_CALLBACK(on_row), self);
    return weft_build_scroller(self->list);
}

const WeftPanelKind weft_findings_panel = {
    .size = sizeof(Findings),
    .follows = WEFT_CHANGE_SCOPE,
    .job = {sizeof(WeftFindingsJob), weft_findings_job_run, show, weft_findings_job_clear},
    .build = build,
};
