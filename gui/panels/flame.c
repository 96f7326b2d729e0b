/* The flame graph of the selection, or how it differs from another run's. */
#include "analysis/query/profile/units.h"
#include "gui/panels/charts/flame_view.h"
#include "gui/panels/panels.h"
#include "gui/widgets/build.h"

typedef struct {
    WeftJob job;
    WeftProfileKind kind;
    WeftDocument *base_document; /* or NULL */
    WeftRange base_range;
    WeftProfile *profile;
    WeftCallTree *tree;
    WeftCallTree *base_tree;
    uint32_t *in_base;
} FlameJob;

typedef struct {
    WeftPanelBase base;
    WeftFlameView *view;
    GtkWidget *search;
    GtkWidget *matches;
    WeftDocument *base_document;
} Flame;

static void prepare(void *owner, WeftJob *base)
{
    const Flame *self = owner;
    FlameJob *job = (FlameJob *)base;
    job->kind = self->base.state->profile;
    if (!self->base_document)
        return;
    /* A selection means the same seconds from the start of each run. */
    const WeftRange selection = self->base.state->selection;
    job->base_document = weft_document_ref(self->base_document);
    job->base_range = job->base_document->trace->range;
    const int64_t shift = job->base_range.from - self->base.state->trace->range.from;
    if (weft_range_length(selection) > 0)
        job->base_range = (WeftRange){selection.from + shift, selection.to + shift};
}

static void run(WeftJob *base)
{
    FlameJob *job = (FlameJob *)base;
    job->profile = weft_profile_create(base->scope, job->kind);
    job->tree = weft_call_tree_create(job->profile, WEFT_TREE_TOP_DOWN);
    if (!job->base_document)
        return;
    g_autoptr(WeftScope) scope = weft_scope_copy(job->base_document->target);
    scope->range = job->base_range;
    g_autoptr(WeftProfile) profile = weft_profile_create(scope, job->kind);
    job->base_tree = weft_call_tree_create(profile, WEFT_TREE_TOP_DOWN);
    job->in_base = weft_call_tree_match(job->tree, job->base_tree);
}

static void clear_job(WeftJob *base)
{
    FlameJob *job = (FlameJob *)base;
    g_clear_pointer(&job->profile, weft_profile_destroy);
    g_clear_pointer(&job->tree, weft_call_tree_destroy);
    g_clear_pointer(&job->base_tree, weft_call_tree_destroy);
    g_clear_pointer(&job->base_document, weft_document_unref);
    g_free(job->in_base);
}

static void search(Flame *self)
{
    const FlameJob *job = weft_panel_job(&self->base);
    const char *text = gtk_editable_get_text(GTK_EDITABLE(self->search));
    g_autofree char *matches = NULL;
    if (job && *text)
        matches = g_strdup_printf("%s match",
                                  weft_format_percent(weft_profile_search(job->profile, text).time,
                                                      job->profile->total.time)
                                      .text);
    const char *otherwise = self->base_document ? "Orange grew, blue shrank" : "";
    gtk_label_set_text(GTK_LABEL(self->matches), matches ? matches : otherwise);
    weft_flame_view_search(self->view, text);
}

static void show(void *owner, WeftJob *base)
{
    Flame *self = owner;
    const FlameJob *job = (FlameJob *)base;
    const double work =
        job->base_document
            ? weft_comparison_last_summary(job->base_document->compared->comparison)->work
            : 1;
    weft_flame_view_show(self->view, (WeftFlameData){job->tree, job->profile->is_timed,
                                                     job->base_tree, job->in_base, work});
    search(self);
    weft_panel_set_message(&self->base,
                           weft_panel_explain_profile(base->scope->trace, job->profile));
}

static GtkWidget *build(void *owner)
{
    Flame *self = owner;
    self->view = weft_flame_view_new(self->base.session);
    self->search = self->base.field = weft_build_search("Search functions");
    self->matches = weft_build_figure(NULL, "dim-label numeric small");
    g_signal_connect_swapped(self->search, "search-changed", G_CALLBACK(search), self);
    gtk_box_append(GTK_BOX(self->base.tools), self->matches);
    gtk_box_append(GTK_BOX(self->base.tools), self->search);
    weft_panel_add_profile_choice(&self->base);
    return weft_build_scroller(GTK_WIDGET(self->view));
}

static void clear(void *owner)
{
    g_clear_pointer(&((Flame *)owner)->base_document, weft_document_unref);
}

void weft_flame_panel_set_base(WeftPanel *panel, WeftDocument *base)
{
    ((Flame *)weft_panel_owner(panel))->base_document = weft_document_ref(base);
}

const WeftPanelKind weft_flame_panel = {
    .size = sizeof(Flame),
    .follows = WEFT_CHANGE_SCOPE | WEFT_CHANGE_PROFILE,
    .job = {sizeof(FlameJob), run, show, clear_job},
    .build = build,
    .prepare = prepare,
    .clear = clear,
};
