/* What is wrong: the costliest finding over the timeline, and those of the selection in a panel. */
#include "gui/panels/finding_list.h"
#include "gui/panels/panels.h"
#include "gui/widgets/build.h"

typedef struct {
    WeftJob job;
    GArray *findings;
} FindingsJob;

static void run(WeftJob *job)
{
    ((FindingsJob *)job)->findings = weft_scope_findings(job->scope);
}

static void clear(WeftJob *job)
{
    g_clear_pointer(&((FindingsJob *)job)->findings, g_array_unref);
}

static const WeftFinding *finding_at(const WeftPanelBase *base, int index)
{
    return &g_array_index(((FindingsJob *)weft_panel_job(base))->findings, WeftFinding, index);
}

static const char *explain_none(const WeftTrace *trace)
{
    return trace->contents & WEFT_HAS_SWITCHES
               ? "Some causes show only against a run with fewer threads: try “weft scale”."
               : "This trace has no scheduler events, so it cannot show what threads waited for.";
}

typedef struct {
    WeftPanelBase base;
    GtkWidget *list;
} Findings;

static void show_findings(void *owner, WeftJob *job)
{
    Findings *self = owner;
    const GArray *findings = ((FindingsJob *)job)->findings;
    weft_finding_list_fill(self->list, self->base.state->trace, findings);
    g_autofree char *none =
        g_strconcat("Nothing stands out here.\n", explain_none(job->scope->trace), NULL);
    weft_panel_set_message(&self->base, findings->len == 0 ? none : NULL);
}

static void on_row(Findings *self, GtkListBoxRow *row)
{
    weft_finding_show_evidence(self->base.session,
                               finding_at(&self->base, gtk_list_box_row_get_index(row)));
}

static GtkWidget *build_findings(void *owner)
{
    Findings *self = owner;
    self->list = weft_finding_list_new();
    g_signal_connect_swapped(self->list, "row-activated", G_CALLBACK(on_row), self);
    return weft_build_scroller(self->list);
}

const WeftPanelKind weft_findings_panel = {
    .size = sizeof(Findings),
    .follows = WEFT_CHANGE_SCOPE,
    .job = {sizeof(FindingsJob), run, show_findings, clear},
    .build = build_findings,
};

typedef struct {
    WeftPanelBase base;
    GtkWidget *box;
    GtkWidget *icon;
    GtkWidget *headline;
    GtkWidget *summary;
    GtkWidget *buttons;
    GtkWidget *advice;
} Verdict;

static void prepare_verdict(void *owner G_GNUC_UNUSED, WeftJob *job)
{
    weft_scope_destroy(job->scope);
    job->scope = weft_scope_copy(job->document->target);
}

static void show_verdict(void *owner, WeftJob *job)
{
    Verdict *self = owner;
    const WeftTrace *trace = job->scope->trace;
    const guint count = ((FindingsJob *)job)->findings->len;
    const WeftFinding *first = count > 0 ? finding_at(&self->base, 0) : NULL;
    g_autofree char *headline = first ? weft_finding_headline(trace, first) : NULL;
    g_autofree char *all = g_strdup_printf("All %u Findings", count);
    gtk_label_set_text(GTK_LABEL(self->headline),
                       first ? headline : "Nothing in this trace stands out");
    gtk_label_set_text(GTK_LABEL(self->summary), first ? first->summary : explain_none(trace));
    gtk_image_set_from_icon_name(GTK_IMAGE(self->icon),
                                 first ? "dialog-warning-symbolic" : "dialog-information-symbolic");
    gtk_widget_set_css_classes(self->box,
                               (const char *[]){"verdict", first ? "trouble" : NULL, NULL});
    gtk_button_set_label(GTK_BUTTON(self->advice), count > 1 ? all : "What to Do");
    gtk_widget_set_visible(self->buttons, first != NULL);

    /* Unless the user has begun to look around, the first screen shows what bears on the verdict.
     */
    if (first && self->base.state->function == WEFT_NONE &&
        !weft_session_can_travel(self->base.session, WEFT_HISTORY_BACK)) {
        weft_session_set_function(self->base.session,
                                  first->function != 0 ? first->function : WEFT_NONE);
        gtk_widget_activate_action(self->box, "panels.suggest", "s",
                                   weft_finding_panel(trace, first));
    }
}

static void on_evidence(Verdict *self)
{
    const WeftFinding *finding = finding_at(&self->base, 0);
    weft_finding_show_evidence(self->base.session, finding);
    weft_panel_request(self->box, weft_finding_panel(self->base.state->trace, finding));
}

static void on_advice(GtkWidget *button)
{
    weft_panel_request(button, "findings");
}

static GtkWidget *build_verdict(void *owner)
{
    Verdict *self = owner;
    self->icon = gtk_image_new();
    self->headline = weft_build_label(NULL, "heading");
    self->summary = weft_build_paragraph(NULL, "small");
    g_object_set(self->summary, "lines", 2, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    self->advice = gtk_button_new();
    GtkWidget *evidence = gtk_button_new_with_label("Show Evidence");
    g_signal_connect_swapped(evidence, "clicked", G_CALLBACK(on_evidence), self);
    g_signal_connect(self->advice, "clicked", G_CALLBACK(on_advice), NULL);
    self->buttons = weft_build_row(6, evidence, self->advice, NULL);
    gtk_widget_set_valign(self->buttons, GTK_ALIGN_CENTER);
    self->box =
        weft_build_row(12, self->icon,
                       weft_build_expand(weft_build_column(0, self->headline, self->summary, NULL)),
                       self->buttons, NULL);
    return self->box;
}

const WeftPanelKind weft_verdict_panel = {
    .size = sizeof(Verdict),
    .follows = WEFT_CHANGE_TARGET,
    .job = {sizeof(FindingsJob), run, show_verdict, clear},
    .build = build_verdict,
    .prepare = prepare_verdict,
};
