#include "gui/timeline/what_if/premises.h"

#include "analysis/diagnose/what_if.h"
#include "analysis/model/text.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#include <math.h>

#define LONGEST_NAME 32

/* What two decimals can show. */
#define LEAST_FACTOR 0.01
#define FACTOR_STEP 0.5

/* In place of a premise's index. */
#define RANGE_CHIP WEFT_NONE

static guint index_of(GObject *control)
{
    return GPOINTER_TO_UINT(g_object_get_data(control, "index"));
}

static void on_remove(GObject *button, WeftSession *session)
{
    WeftPlan *plan = weft_what_if_plan(session);
    if (index_of(button) == RANGE_CHIP)
        plan->range = (WeftRange){0};
    else
        g_array_remove_index(plan->premises, index_of(button));
    weft_what_if_update(session);
}

static void on_factor(GtkSpinButton *spin, WeftSession *session)
{
    const GArray *premises = weft_what_if_plan(session)->premises;
    GObject *row = g_object_get_data(G_OBJECT(spin), "row");
    /* A chip that is taken away while it has the focus still commits its text. */
    if (!gtk_widget_is_ancestor(GTK_WIDGET(spin), GTK_WIDGET(row)) ||
        g_object_get_data(row, "is-emptied"))
        return;
    g_array_index(premises, WeftPremise, index_of(G_OBJECT(spin))).factor =
        round(gtk_spin_button_get_value(spin) / LEAST_FACTOR) / (1 / LEAST_FACTOR);
    g_object_set_data(row, "is-adjusted", spin);
    weft_what_if_update(session);
    g_object_set_data(row, "is-adjusted", NULL);
}

static GtkWidget *connect(GtkWidget *control, const char *signal, GCallback callback,
                          WeftSession *session, guint index)
{
    g_object_set_data(G_OBJECT(control), "index", GUINT_TO_POINTER(index));
    g_signal_connect_object(control, signal, callback, session, 0);
    return control;
}

static void add_chip(GtkWidget *row, WeftSession *session, guint index, const char *text,
                     double factor)
{
    GtkWidget *chip = weft_build_row(4, weft_build_figure(text, "small"), NULL);
    if (factor > 0) {
        GtkWidget *spin = gtk_spin_button_new(
            gtk_adjustment_new(factor, LEAST_FACTOR, WEFT_MOST_FACTOR, FACTOR_STEP, 2, 0), 0, 2);
        g_autofree char *name = g_strdup_printf("How Many Times as Fast %s Runs", text);
        weft_build_name(spin, name);
        g_object_set_data(G_OBJECT(spin), "row", row);
        g_object_set(spin, "width-chars", 5, "max-width-chars", 5, "numeric", true, NULL);
        gtk_box_append(GTK_BOX(chip),
                       connect(spin, "value-changed", G_CALLBACK(on_factor), session, index));
        gtk_box_append(GTK_BOX(chip), weft_build_figure("times as fast", "small"));
    }
    g_autofree char *name = g_strdup_printf("Remove “%s”", text);
    gtk_box_append(GTK_BOX(chip), connect(weft_build_icon_button("window-close-symbolic", name),
                                          "clicked", G_CALLBACK(on_remove), session, index));
    gtk_box_append(GTK_BOX(row), weft_build_style(chip, "chip"));
}

static char *describe(const WeftPremise *premise)
{
    const bool is_lock = premise->kind == WEFT_PREMISE_WITHOUT_LOCK;
    g_autofree char *name =
        premise->name
            ? weft_label_shorten(is_lock ? premise->name : weft_text_short_name(premise->name),
                                 LONGEST_NAME)
            : NULL;
    if (premise->kind == WEFT_PREMISE_FASTER)
        return g_steal_pointer(&name);
    if (is_lock)
        return g_strconcat("without ", name, NULL);
    return g_strconcat("no ", weft_cause_label(premise->cause), name ? " in " : NULL, name, NULL);
}

static void fill(GtkWidget *row, WeftSession *session)
{
    const WeftPlan *plan = weft_what_if_plan(session);
    const WeftTrace *trace = weft_session_state(session)->trace;
    for (guint i = 0; i < plan->premises->len; i++) {
        const WeftPremise *premise = &g_array_index(plan->premises, WeftPremise, i);
        g_autofree char *text = describe(premise);
        add_chip(row, session, i, text, premise->factor);
    }
    if (plan->premises->len == 0)
        gtk_box_append(GTK_BOX(row), weft_build_figure("Add a change here, or from a finding, a "
                                                       "lock or a function.",
                                                       "dim-label small"));
    const int64_t resolution = weft_range_length(plan->range) / 100;
    if (weft_range_length(plan->range) == 0)
        return;
    g_autofree char *text = g_strdup_printf(
        "only %s to %s", weft_label_instant(trace, plan->range.from, resolution).text,
        weft_label_instant(trace, plan->range.to, resolution).text);
    add_chip(row, session, RANGE_CHIP, text, 0);
}

/* The chips are made anew unless the change came from a factor in one of them, which has to keep
 * the focus. */
static void follow_session(GtkWidget *row, WeftSessionChange changes, WeftSession *session)
{
    if (!(changes & WEFT_CHANGE_WHAT_IF) || g_object_get_data(G_OBJECT(row), "is-adjusted"))
        return;
    g_object_set_data(G_OBJECT(row), "is-emptied", row);
    weft_build_empty(row);
    g_object_set_data(G_OBJECT(row), "is-emptied", NULL);
    fill(row, session);
}

/* The newest chip is the one to see. */
static void scroll_to_end(GtkAdjustment *scroll)
{
    gtk_adjustment_set_value(scroll, gtk_adjustment_get_upper(scroll));
}

GtkWidget *weft_premises_new(WeftSession *session)
{
    GtkWidget *row = weft_build_row(6, NULL);
    weft_session_follow(session, G_CALLBACK(follow_session), row);
    GtkScrolledWindow *scroller =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", row, "vscrollbar-policy", GTK_POLICY_NEVER,
                     "hscrollbar-policy", GTK_POLICY_EXTERNAL, "hexpand", true, NULL);
    gtk_viewport_set_scroll_to_focus(GTK_VIEWPORT(gtk_scrolled_window_get_child(scroller)), true);
    g_signal_connect(gtk_scrolled_window_get_hadjustment(scroller), "notify::upper",
                     G_CALLBACK(scroll_to_end), NULL);
    return GTK_WIDGET(scroller);
}
