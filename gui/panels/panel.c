#include "gui/panels/panel.h"

#include "gui/panels/caption.h"
#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

/* A panel dims only if its job takes this long. Dimming restyles every widget in it. */
#define PATIENCE_MS 300

/* After its job, a table takes this many frames to lay out its rows and scroll to the chosen one.
 */
#define FRAMES_TO_SETTLE 4

struct _WeftPanel {
    AdwBin parent;
    const WeftPanelKind *kind;
    WeftPanelBase *base;
    WeftJobKind job_kind;
    WeftWorker *worker;
    GtkStack *stack;
    GtkWidget *contents;
    GtkWidget *message;
    GtkWidget *caption;
    bool is_stale;
    bool is_working;
    unsigned dim_timer;
};

G_DEFINE_FINAL_TYPE(WeftPanel, weft_panel, ADW_TYPE_BIN)

static void dim(void *data)
{
    WeftPanel *self = data;
    self->dim_timer = 0;
    gtk_widget_add_css_class(GTK_WIDGET(self), "working");
}

void weft_panel_refresh(WeftPanel *self)
{
    self->is_stale = !gtk_widget_get_mapped(GTK_WIDGET(self));
    if (self->is_stale)
        return;
    WeftJob *job = weft_worker_prepare(self->worker, self->base->state->document,
                                       weft_session_create_scope(self->base->session));
    if (self->kind->prepare)
        self->kind->prepare(self->base, job);
    weft_worker_start(self->worker, job);
    if (!self->is_working)
        self->dim_timer = g_timeout_add_once(PATIENCE_MS, dim, self);
    self->is_working = true;
}

bool weft_panel_is_working(WeftPanel *self)
{
    return self->is_working;
}

static void show_caption(WeftPanel *self, const WeftScope *scope)
{
    const WeftSessionState *state = self->base->state;
    const bool is_shown = self->kind->follows & WEFT_CHANGE_SCOPE &&
                          self->kind->coverage != WEFT_COVERS_UNSAID &&
                          weft_caption_is_needed(state, scope);
    gtk_widget_set_visible(self->caption, is_shown);
    if (!is_shown)
        return;
    g_autofree char *whose = self->kind->coverage == WEFT_COVERS_MACHINE && state->threads->len == 0
                                 ? g_strdup("All processes")
                                 : weft_caption_threads(state, scope);
    const int64_t length = weft_range_length(scope->range);
    g_autofree char *text =
        weft_range_length(state->selection) > 0
            ? g_strdup_printf(
                  "%s · %s from %s", whose, weft_format_duration(length).text,
                  weft_label_instant(state->trace, scope->range.from, length / 100).text)
            : g_strdup(whose);
    gtk_label_set_text(GTK_LABEL(self->caption), text);
}

static void show_job(void *owner, WeftJob *job)
{
    WeftPanel *self = owner;
    self->is_working = false;
    g_clear_handle_id(&self->dim_timer, g_source_remove);
    gtk_widget_remove_css_class(GTK_WIDGET(self), "working");
    weft_panel_set_message(self->base, NULL);
    show_caption(self, job->scope);
    self->kind->job.show(self->base, job);
}

static void follow_session(WeftPanel *self, WeftSessionChange changes)
{
    if (changes & self->kind->follows)
        weft_panel_refresh(self);
    if (self->kind->follow)
        self->kind->follow(self->base, changes);
}

static void weft_panel_map(GtkWidget *widget)
{
    GTK_WIDGET_CLASS(weft_panel_parent_class)->map(widget);
    if (WEFT_PANEL(widget)->is_stale)
        weft_panel_refresh(WEFT_PANEL(widget));
}

static void weft_panel_finalize(GObject *object)
{
    WeftPanel *self = WEFT_PANEL(object);
    if (self->kind->clear)
        self->kind->clear(self->base);
    g_clear_handle_id(&self->dim_timer, g_source_remove);
    weft_worker_destroy(self->worker);
    g_object_unref(self->base->tools);
    g_object_unref(self->base->session);
    g_free(self->base);
    G_OBJECT_CLASS(weft_panel_parent_class)->finalize(object);
}

static void weft_panel_class_init(WeftPanelClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_panel_finalize;
    GTK_WIDGET_CLASS(class)->map = weft_panel_map;
    gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "panel");
}

static void weft_panel_init(WeftPanel *self)
{
    self->is_stale = true;
    self->message = weft_build_paragraph("Working…", "dim-label padded");
    g_object_set(self->message, "xalign", 0.5, "justify", GTK_JUSTIFY_CENTER, NULL);
    self->stack = g_object_new(GTK_TYPE_STACK, "vhomogeneous", false, NULL);
    self->caption = weft_build_label(NULL, "caption-line tiny");
    gtk_widget_set_visible(self->caption, false);
    gtk_stack_add_child(self->stack, self->message);
    adw_bin_set_child(ADW_BIN(self), weft_build_column(0, self->caption, self->stack, NULL));
}

/* It can be typed in before the first job is done, and Esc gives the keys back to the timeline. */
static void prepare_field(WeftPanel *self)
{
    static const WeftKey keys[] = {{"Escape", "panels.leave"}, {0}};
    gtk_event_controller_set_propagation_phase(
        GTK_EVENT_CONTROLLER(weft_actions_bind_keys(self->base->field, keys)), GTK_PHASE_CAPTURE);
    if (gtk_widget_is_ancestor(self->base->field, self->contents))
        weft_panel_set_message(self->base, NULL);
}

WeftPanel *weft_panel_new(const WeftPanelKind *kind, WeftSession *session)
{
    WeftPanel *self = g_object_new(WEFT_TYPE_PANEL, NULL);
    self->kind = kind;
    self->job_kind = kind->job;
    self->job_kind.show = show_job;
    self->worker = weft_worker_create(&self->job_kind, self);
    self->base = g_malloc0(kind->size);
    *self->base = (WeftPanelBase){self, g_object_ref(session), weft_session_state(session),
                                  g_object_ref_sink(weft_build_row(6, NULL)), NULL};
    self->contents = kind->build(self->base);
    gtk_stack_add_child(self->stack, self->contents);
    gtk_widget_set_vexpand(GTK_WIDGET(self->stack), kind->follows & WEFT_CHANGE_SCOPE);
    if (self->base->field)
        prepare_field(self);
    weft_session_follow(session, G_CALLBACK(follow_session), self);
    return self;
}

void *weft_panel_owner(WeftPanel *self)
{
    return self->base;
}

static gboolean pass_focus_on(GtkWidget *page, GdkFrameClock *clock G_GNUC_UNUSED, void *data)
{
    unsigned *frames = data;
    if (!gtk_widget_is_focus(page))
        return G_SOURCE_REMOVE;
    *frames = WEFT_IS_PANEL(page) && WEFT_PANEL(page)->is_working ? 0 : *frames + 1;
    if (*frames < FRAMES_TO_SETTLE)
        return G_SOURCE_CONTINUE;
    gtk_widget_child_focus(page, GTK_DIR_TAB_FORWARD);
    return G_SOURCE_REMOVE;
}

void weft_panel_focus(GtkWidget *page)
{
    if (WEFT_IS_PANEL(page) && WEFT_PANEL(page)->base->field) {
        gtk_widget_grab_focus(WEFT_PANEL(page)->base->field);
        return;
    }
    gtk_widget_set_focusable(page, true);
    gtk_root_set_focus(gtk_widget_get_root(page), page);
    gtk_widget_add_tick_callback(page, pass_focus_on, g_new0(unsigned, 1), g_free);
}

void *weft_panel_job(const WeftPanelBase *base)
{
    return weft_worker_shown(base->panel->worker);
}

void weft_panel_set_message(const WeftPanelBase *base, const char *message)
{
    WeftPanel *self = base->panel;
    gtk_label_set_text(GTK_LABEL(self->message), message ? message : "");
    gtk_stack_set_visible_child(self->stack, message ? self->message : self->contents);
}

static void on_profile_chosen(WeftSession *session, GParamSpec *property G_GNUC_UNUSED,
                              GtkDropDown *choice)
{
    weft_session_set_profile(session, gtk_drop_down_get_selected(choice));
}

static void show_profile(GtkDropDown *choice, WeftSessionChange changes G_GNUC_UNUSED,
                         WeftSession *session)
{
    gtk_drop_down_set_selected(choice, weft_session_state(session)->profile);
}

void weft_panel_add_profile_choice(const WeftPanelBase *base)
{
    GtkWidget *choice =
        gtk_drop_down_new_from_strings((const char *const[]){"CPU", "Waiting", "Wall Clock", NULL});
    weft_build_name(choice, "The Time to Count");
    show_profile(GTK_DROP_DOWN(choice), 0, base->session);
    g_signal_connect_object(choice, "notify::selected", G_CALLBACK(on_profile_chosen),
                            base->session, G_CONNECT_SWAPPED);
    weft_session_follow(base->session, G_CALLBACK(show_profile), choice);
    gtk_box_append(GTK_BOX(base->tools), choice);
}

const char *weft_panel_explain_profile(const WeftTrace *trace, const WeftProfile *profile)
{
    if (!(trace->contents & (WEFT_HAS_SAMPLES | WEFT_HAS_WAIT_STACKS)))
        return "This trace has no stacks.\n“weft record” takes them along with the scheduler's "
               "events.";
    if (!weft_weight_is_empty(&profile->total))
        return NULL;
    return profile->kind == WEFT_PROFILE_CPU
               ? "No CPU sample falls in the selection.\nSelect more time, or count waiting time."
               : "The selection has no such time.";
}

void weft_panel_request(GtkWidget *widget, const char *name)
{
    gtk_widget_activate_action(widget, "panels.show", "s", name);
}
