#include "gui/timeline/what_if/bar.h"

#include "analysis/model/text.h"
#include "gui/timeline/scene.h"
#include "gui/timeline/what_if/premises.h"
#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#define MOST_OFFERS 5U
#define LONGEST_NAME 40
#define NOTES_WIDTH_CHARS 60

/* The padding and the spacing that stand between the bar's edge and the axis. */
#define LEAD_WIDTH (WEFT_GUTTER_WIDTH - 16)

struct _WeftWhatIfBar {
    GtkBox parent;
    WeftSession *session;
    GtkWidget *spinner;
    GtkWidget *add;
    GtkWidget *cpus;
    GtkWidget *quiet;
    GtkWidget *figure;
    GtkWidget *recorded;
    GtkWidget *summary;
    GtkWidget *notes;
    GtkWidget *notes_button;
    uint32_t recorded_cpus; /* 0 until a replay has told */
    bool is_setting;        /* the controls are following the plan */
    char *command;
};

G_DEFINE_FINAL_TYPE(WeftWhatIfBar, weft_what_if_bar, GTK_TYPE_BOX)

static void on_machine(WeftWhatIfBar *self)
{
    WeftPlan *plan = weft_what_if_plan(self->session);
    if (self->is_setting || !plan->is_open)
        return;
    const uint32_t cpus = (uint32_t)gtk_spin_button_get_value_as_int(GTK_SPIN_BUTTON(self->cpus));
    plan->cpus = self->recorded_cpus == 0 || cpus == self->recorded_cpus ? 0 : cpus;
    plan->is_quiet = gtk_check_button_get_active(GTK_CHECK_BUTTON(self->quiet));
    weft_what_if_update(self->session);
}

static void set_controls(WeftWhatIfBar *self)
{
    const WeftPlan *plan = weft_what_if_plan(self->session);
    self->is_setting = true;
    gtk_widget_set_sensitive(self->cpus, self->recorded_cpus > 0);
    gtk_spin_button_set_value(GTK_SPIN_BUTTON(self->cpus),
                              plan->cpus ? plan->cpus : self->recorded_cpus);
    gtk_check_button_set_active(GTK_CHECK_BUTTON(self->quiet), plan->is_quiet);
    self->is_setting = false;
}

static void set_result(WeftWhatIfBar *self, const char *figure, const char *recorded,
                       const char *summary)
{
    g_autofree char *sentence = weft_label_sentence(summary);
    gtk_label_set_text(GTK_LABEL(self->figure), figure);
    gtk_label_set_text(GTK_LABEL(self->recorded), recorded);
    gtk_label_set_text(GTK_LABEL(self->summary), sentence);
    gtk_widget_set_tooltip_text(self->summary, sentence);
}

static void set_waiting(WeftWhatIfBar *self, bool is_waiting)
{
    gtk_spinner_set_spinning(GTK_SPINNER(self->spinner), is_waiting);
    gtk_widget_set_opacity(self->figure, is_waiting ? 0.5 : 1);
    gtk_widget_set_opacity(self->summary, is_waiting ? 0.5 : 1);
    gtk_accessible_update_state(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_STATE_BUSY, is_waiting, -1);
}

static void follow_session(WeftWhatIfBar *self, WeftSessionChange changes)
{
    if (!(changes & WEFT_CHANGE_WHAT_IF))
        return;
    const bool is_open = weft_what_if_plan(self->session)->is_open;
    if (!is_open)
        set_result(self, "", "", "Replaying…");
    set_controls(self);
    set_waiting(self, is_open);
}

/* Takes `words`. */
static void offer(GMenu *section, char *words, const char *action, GVariant *target)
{
    weft_build_menu_item(section, words, action, target);
    g_free(words);
}

static GMenu *add_section(GMenu *menu, const char *title, bool has_items)
{
    GMenu *section = g_menu_new();
    if (has_items)
        g_menu_append_section(menu, title, G_MENU_MODEL(section));
    return section;
}

static void list_offers(WeftWhatIfBar *self, const WeftWhatIf *what_if)
{
    const WeftLockTracks *locks = weft_session_state(self->session)->document->locks;
    const WeftLimit *limit = &what_if->limit;
    g_autoptr(GMenu) menu = g_menu_new();
    g_autoptr(GMenu) next =
        add_section(menu, "Fix the Next Limit", limit->cause < WEFT_CAUSE_START_UP);
    offer(next, weft_limit_describe(what_if->trace, limit), "what-if.fix",
          g_variant_new("(uu)", limit->cause, limit->function));

    g_autoptr(GMenu) faster =
        add_section(menu, "Make Twice as Fast", what_if->opportunities->len > 0);
    for (guint i = 0; i < MIN(what_if->opportunities->len, MOST_OFFERS); i++) {
        const WeftOpportunity *row = &g_array_index(what_if->opportunities, WeftOpportunity, i);
        g_autofree char *name = weft_label_shorten(
            weft_text_short_name(what_if->trace->stacks.functions[row->function].name),
            LONGEST_NAME);
        offer(faster,
              g_strdup_printf("%s, to save %s", name, weft_format_duration(row->saving).text),
              "what-if.faster", g_variant_new_uint32(row->function));
    }
    g_autoptr(GMenu) without = add_section(menu, "Remove a Lock", locks->target_count > 0);
    for (uint32_t i = 0; i < MIN(locks->target_count, MOST_OFFERS); i++)
        offer(without, weft_label_shorten(locks->tracks[i].use->title, LONGEST_NAME),
              "what-if.without-lock", g_variant_new_uint32(locks->tracks[i].use->lock));
    gtk_menu_button_set_menu_model(
        GTK_MENU_BUTTON(self->add),
        g_menu_model_get_n_items(G_MENU_MODEL(menu)) > 0 ? G_MENU_MODEL(menu) : NULL);
}

static void list_notes(WeftWhatIfBar *self, const GPtrArray *notes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < notes->len; i++)
        g_string_append_printf(text, "%s%s", i ? "\n\n" : "", (const char *)notes->pdata[i]);
    g_autofree char *sentences = weft_label_sentence(text->str);
    gtk_label_set_text(GTK_LABEL(self->notes), sentences);
    gtk_widget_set_sensitive(self->notes_button, notes->len > 0);
}

void weft_what_if_bar_show(WeftWhatIfBar *self, const WeftReplayJob *job)
{
    set_waiting(self, false);
    g_free(self->command);
    self->command = g_strdup(job->command);
    if (job->error) {
        set_result(self, "No replay", "", job->error->message);
        gtk_widget_set_sensitive(self->notes_button, false);
        return;
    }
    const WeftWhatIf *what_if = job->replay->what_if;
    g_autofree char *recorded =
        g_strdup_printf("recorded %s", weft_format_duration(what_if->wall).text);
    /* The first note of a rough replay says so, and must not be missed. */
    g_autofree char *summary =
        g_strjoin(" ", what_if->summary, what_if->is_rough ? what_if->notes->pdata[0] : NULL, NULL);
    set_result(self, weft_format_duration(what_if->predicted).text, recorded, summary);
    if (self->recorded_cpus != what_if->cpus) {
        self->recorded_cpus = what_if->cpus;
        set_controls(self);
    }
    list_offers(self, what_if);
    list_notes(self, what_if->notes);
}

static void on_fix(WeftWhatIfBar *self, GVariant *target)
{
    uint32_t cause = 0;
    uint32_t function = 0;
    g_variant_get(target, "(uu)", &cause, &function);
    weft_what_if_try_fix(self->session, cause, function);
}

/* A function that is already faster becomes twice as fast again, which is what was offered. */
static void on_faster(WeftWhatIfBar *self, GVariant *target)
{
    const uint32_t function = g_variant_get_uint32(target);
    const char *name = weft_session_state(self->session)->trace->stacks.functions[function].name;
    const GArray *premises = weft_what_if_plan(self->session)->premises;
    for (guint i = 0; i < premises->len; i++) {
        WeftPremise *premise = &g_array_index(premises, WeftPremise, i);
        if (premise->kind == WEFT_PREMISE_FASTER && g_str_equal(premise->name, name))
            premise->factor = MIN(2 * premise->factor, WEFT_MOST_FACTOR);
    }
    weft_what_if_try_function(self->session, function);
}

static void on_without_lock(WeftWhatIfBar *self, GVariant *target)
{
    weft_what_if_try_lock(self->session, g_variant_get_uint32(target));
}

static void on_copy(WeftWhatIfBar *self)
{
    if (!self->command)
        return;
    gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(self)), self->command);
    weft_build_toast(GTK_WIDGET(self), "Copied");
}

static GtkWidget *build_lead(GtkWidget *first, GtkWidget *second)
{
    GtkWidget *lead = weft_build_row(8, first, second, NULL);
    gtk_widget_set_size_request(lead, LEAD_WIDTH, -1);
    return lead;
}

static GtkWidget *build_changes(WeftWhatIfBar *self)
{
    self->spinner = gtk_spinner_new();
    self->add = g_object_new(GTK_TYPE_MENU_BUTTON, "label", "Add", NULL);
    weft_build_name(self->add, "Add a Change");
    GtkWidget *copy = weft_build_icon_button("edit-copy-symbolic", "Copy the weft what-if Command");
    g_signal_connect_swapped(copy, "clicked", G_CALLBACK(on_copy), self);
    self->notes = weft_build_paragraph(NULL, "small padded");
    gtk_label_set_max_width_chars(GTK_LABEL(self->notes), NOTES_WIDTH_CHARS);
    self->notes_button = g_object_new(
        GTK_TYPE_MENU_BUTTON, "icon-name", "dialog-information-symbolic", "has-frame", false,
        "popover", g_object_new(GTK_TYPE_POPOVER, "child", self->notes, NULL), NULL);
    weft_build_name(self->notes_button, "What This Prediction Leaves Out");
    GtkWidget *close =
        weft_build_icon_button("window-close-symbolic", "Dismiss the Replay (Shift+I)");
    gtk_actionable_set_action_name(GTK_ACTIONABLE(close), "view.dismiss-what-if");
    GtkWidget *lead = build_lead(weft_build_figure("What if", "heading accent"), self->add);
    gtk_box_append(GTK_BOX(lead), self->spinner);
    return weft_build_row(6, lead, weft_premises_new(self->session), self->notes_button, copy,
                          close, NULL);
}

static GtkWidget *build_result(WeftWhatIfBar *self)
{
    self->figure = weft_build_figure(NULL, "cost numeric");
    self->recorded = weft_build_figure(NULL, "dim-label tiny");
    self->summary = weft_build_paragraph("Replaying…", "small");
    g_object_set(self->summary, "lines", 3, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    self->cpus = gtk_spin_button_new_with_range(1, WEFT_MAX_WHAT_IF_CPUS, 1);
    g_object_set(self->cpus, "width-chars", 3, "max-width-chars", 3, "valign", GTK_ALIGN_CENTER,
                 NULL);
    weft_build_name(self->cpus, "The Number of CPUs");
    self->quiet = weft_build_style(gtk_check_button_new_with_label("Quiet machine"), "small");
    gtk_widget_set_tooltip_text(self->quiet, "Other processes and the recorder take nothing");
    g_signal_connect_swapped(self->cpus, "value-changed", G_CALLBACK(on_machine), self);
    g_signal_connect_swapped(self->quiet, "toggled", G_CALLBACK(on_machine), self);
    GtkWidget *figures = weft_build_column(0, self->figure, self->recorded, NULL);
    gtk_widget_set_valign(figures, GTK_ALIGN_CENTER);
    return weft_build_row(6, build_lead(figures, NULL), weft_build_expand(self->summary),
                          self->cpus, weft_build_figure("CPUs", "small"), self->quiet, NULL);
}

static void weft_what_if_bar_finalize(GObject *object)
{
    g_free(WEFT_WHAT_IF_BAR(object)->command);
    g_object_unref(WEFT_WHAT_IF_BAR(object)->session);
    G_OBJECT_CLASS(weft_what_if_bar_parent_class)->finalize(object);
}

static void weft_what_if_bar_class_init(WeftWhatIfBarClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_what_if_bar_finalize;
}

static void weft_what_if_bar_init(WeftWhatIfBar *self)
{
    GActionMap *map = weft_actions_insert(GTK_WIDGET(self), "what-if", NULL, NULL);
    weft_actions_add_one(map, "fix", G_VARIANT_TYPE("(uu)"), G_CALLBACK(on_fix), self);
    weft_actions_add_one(map, "faster", G_VARIANT_TYPE_UINT32, G_CALLBACK(on_faster), self);
    weft_actions_add_one(map, "without-lock", G_VARIANT_TYPE_UINT32, G_CALLBACK(on_without_lock),
                         self);
    weft_build_style(GTK_WIDGET(self), "what-if compact");
}

WeftWhatIfBar *weft_what_if_bar_new(WeftSession *session)
{
    WeftWhatIfBar *self = g_object_new(WEFT_TYPE_WHAT_IF_BAR, "orientation",
                                       GTK_ORIENTATION_VERTICAL, "spacing", 2, NULL);
    self->session = g_object_ref(session);
    gtk_box_append(GTK_BOX(self), build_changes(self));
    gtk_box_append(GTK_BOX(self), build_result(self));
    weft_session_follow(session, G_CALLBACK(follow_session), self);
    return self;
}
