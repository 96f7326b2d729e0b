#include "gui/app/view/page_history.h"

#include "gui/widgets/actions.h"

/* Kept with the comparison. */
typedef struct {
    uint32_t depth;  /* of the history of the run in front, when the user came to it */
    GtkWidget *left; /* the run's page that Back last left; or NULL */
} Trail;

static Trail *trail_of(GtkStack *views)
{
    GObject *comparison = G_OBJECT(gtk_widget_get_first_child(GTK_WIDGET(views)));
    if (!g_object_get_data(comparison, "trail"))
        g_object_set_data_full(comparison, "trail", g_new0(Trail, 1), g_free);
    return g_object_get_data(comparison, "trail");
}

void weft_page_history_arrive(GtkStack *views, WeftSession *session)
{
    *trail_of(views) = (Trail){weft_session_history_depth(session), NULL};
}

static void show(GtkStack *views, GtkWidget *page)
{
    gtk_stack_set_visible_child(views, page);
    gtk_widget_grab_focus(page);
}

static void go(GtkStack *views, GVariant *argument G_GNUC_UNUSED, GObject *action)
{
    WeftSession *session = g_object_get_data(action, "session");
    GtkWidget *comparison = gtk_widget_get_first_child(GTK_WIDGET(views));
    GtkWidget *page = gtk_stack_get_visible_child(views);
    Trail *trail = trail_of(views);
    if (page == comparison && weft_session_can_navigate(session, WEFT_HISTORY_FORWARD)) {
        weft_session_navigate(session, WEFT_HISTORY_FORWARD);
    } else if (page == comparison) {
        show(views, trail->left);
    } else if (weft_session_history_depth(session) > trail->depth) {
        weft_session_navigate(session, WEFT_HISTORY_BACK);
    } else {
        trail->left = page;
        show(views, comparison);
    }
}

void weft_page_history_serve(GtkStack *views, WeftSession *session, GActionMap *actions)
{
    const bool is_run =
        gtk_stack_get_visible_child(views) != gtk_widget_get_first_child(GTK_WIDGET(views));
    if (is_run)
        weft_page_history_arrive(views, session);
    else if (!trail_of(views)->left)
        return;
    const char *name = is_run ? "back" : "forward";
    weft_actions_add_one(actions, name, NULL, G_CALLBACK(go), views);
    g_object_set_data(G_OBJECT(g_action_map_lookup_action(actions, name)), "session", session);
}
