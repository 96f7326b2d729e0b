/* The bar over the timeline, which names the costliest finding of the whole trace. */
#include "analysis/query/view/trouble.h"
#include "gui/panels/caption.h"
#include "gui/panels/finding_list.h"
#include "gui/panels/panels.h"
#include "gui/panels/source/links.h"
#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"

typedef struct {
    WeftPanelBase base;
    GtkWidget *box;
    GtkWidget *icon;
    GtkWidget *headline;
    GtkWidget *target;
    GtkWidget *summary;
    GtkWidget *buttons;
    GtkWidget *advice;
} TopFinding;

/* NULL with none. */
static const WeftFinding *costliest(const TopFinding *self)
{
    const GArray *findings = ((WeftFindingsJob *)weft_panel_job(&self->base))->findings;
    return findings->len > 0 ? &g_array_index(findings, WeftFinding, 0) : NULL;
}

static void prepare(void *owner G_GNUC_UNUSED, WeftJob *job)
{
    weft_scope_destroy(job->scope);
    job->scope = weft_scope_copy(job->document->target);
}

/* A target that the trace does not name is named beside the headline. */
static void show_target(const TopFinding *self, const WeftJob *job)
{
    const WeftScope *scope = job->scope;
    const bool is_plain = scope->trace->contents & WEFT_HAS_TARGET
                              ? !job->document->original
                              : scope->thread_count == scope->trace->thread_count;
    g_autofree char *whose = is_plain ? NULL : weft_caption_target(scope);
    g_autofree char *text = whose ? g_strconcat("Target: ", whose, NULL) : g_strdup("");
    gtk_label_set_text(GTK_LABEL(self->target), text);
}

static void show(void *owner, WeftJob *job)
{
    TopFinding *self = owner;
    const WeftTrace *trace = job->scope->trace;
    const guint count = ((WeftFindingsJob *)job)->findings->len;
    const WeftFinding *first = costliest(self);
    const WeftNoFindings none = weft_findings_explain_none(job->scope);
    g_autofree char *headline = first ? weft_finding_headline(trace, first) : NULL;
    g_autofree char *all = g_strdup_printf("All %u Findings", count);
    show_target(self, job);
    gtk_label_set_text(GTK_LABEL(self->headline), first ? headline : none.headline);
    weft_links_set_text(self->summary, &trace->stacks, first ? first->summary : none.explanation);
    gtk_widget_set_tooltip_text(self->summary, first ? first->summary : NULL);
    gtk_image_set_from_icon_name(GTK_IMAGE(self->icon),
                                 first ? "dialog-warning-symbolic" : "dialog-information-symbolic");
    gtk_widget_set_css_classes(self->box,
                               (const char *[]){"headline-bar", first ? "trouble" : NULL, NULL});
    gtk_button_set_label(GTK_BUTTON(self->advice), count > 1 ? all : "What to Do");
    gtk_widget_set_visible(self->buttons, first != NULL);
    /* The banner of a failed command then says all that there is to say. */
    gtk_widget_set_visible(GTK_WIDGET(self->base.panel), first || !weft_trace_has_failed(trace));

    /* Until the user looks around, the panels show what bears on the finding. */
    if (first && self->base.state->function == WEFT_NONE &&
        !weft_session_can_navigate(self->base.session, WEFT_HISTORY_BACK)) {
        weft_session_set_function(self->base.session,
                                  first->function != 0 ? first->function : WEFT_NONE);
        gtk_widget_activate_action(self->box, "panels.suggest", "s",
                                   weft_finding_panel(trace, first));
    }
}

/* A panel that is hidden would not look at the new target. */
static void follow(void *owner, WeftSessionChange changes)
{
    if (changes & WEFT_CHANGE_TARGET)
        gtk_widget_set_visible(GTK_WIDGET(((TopFinding *)owner)->base.panel), true);
}

/* It is a finding of the whole target, which a selection could hide from the panels. */
static void on_evidence(WeftPanel *panel)
{
    const TopFinding *self = weft_panel_owner(panel);
    const WeftFinding *finding = weft_panel_job(&self->base) ? costliest(self) : NULL;
    if (!finding)
        return;
    weft_finding_show_evidence(self->base.session, finding);
    weft_session_set_selection(self->base.session, (WeftRange){0});
    weft_session_set_threads(self->base.session, NULL, 0);
    weft_panel_request(self->box, weft_finding_panel(self->base.state->trace, finding));
}

static void on_advice(GtkWidget *button)
{
    weft_panel_request(button, "findings");
}

static void add_actions(WeftPanel *panel)
{
    static const WeftAction actions[] = {{"evidence", G_CALLBACK(on_evidence)}, {0}};
    static const WeftKey keys[] = {{"e", "finding.evidence"}, {0}};
    weft_actions_insert(GTK_WIDGET(panel), "finding", actions, panel);
    gtk_shortcut_controller_set_scope(weft_actions_bind_keys(GTK_WIDGET(panel), keys),
                                      GTK_SHORTCUT_SCOPE_GLOBAL);
}

static GtkWidget *build(void *owner)
{
    TopFinding *self = owner;
    self->icon = gtk_image_new();
    self->headline = weft_build_label(NULL, "heading");
    self->target = weft_build_label(NULL, "dim-label small");
    GtkWidget *title = weft_build_row(12, self->headline, self->target, NULL);
    self->summary = weft_build_paragraph(NULL, "small");
    g_object_set(self->summary, "lines", 2, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    self->advice = gtk_button_new();
    GtkWidget *evidence =
        g_object_new(GTK_TYPE_BUTTON, "label", "Show Evidence", "action-name", "finding.evidence",
                     "tooltip-text", "Show the Evidence (E)", NULL);
    add_actions(self->base.panel);
    g_signal_connect(self->advice, "clicked", G_CALLBACK(on_advice), NULL);
    self->buttons = weft_build_row(6, evidence, self->advice, NULL);
    gtk_widget_set_valign(self->buttons, GTK_ALIGN_CENTER);
    self->box = weft_build_row(12, self->icon,
                               weft_build_expand(weft_build_column(0, title, self->summary, NULL)),
                               self->buttons, NULL);
    return self->box;
}

const WeftPanelKind weft_top_finding_panel = {
    .size = sizeof(TopFinding),
    .follows = WEFT_CHANGE_TARGET,
    .job = {sizeof(WeftFindingsJob), weft_findings_job_run, show, weft_findings_job_clear},
    .build = build,
    .prepare = prepare,
    .follow = follow,
};
