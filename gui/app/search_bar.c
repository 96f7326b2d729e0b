#include "gui/app/search_bar.h"

#include "analysis/model/index/search.h"
#include "analysis/query/locks.h"
#include "analysis/query/zones/portrait.h"
#include "gui/state/navigation.h"
#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

/* With more names than these, typing on is quicker than scrolling. */
#define MOST_CHOICES 100U
#define LONGEST_CHOICE 44
#define ENTRY_CHARS 36

struct _WeftSearchBar {
    AdwBin parent;
    WeftSession *session;
    const WeftSessionState *state;
    GtkWidget *timeline;
    GtkWidget *entry;
    GtkWidget *choice;
    GtkWidget *count;
    GtkWidget *arrows;
    uint32_t current;     /* the match that was gone to, or WEFT_NONE */
    int pending_step;     /* to take once the search has its result */
    const WeftZone *zone; /* that it selected last, or NULL */
    bool is_filling;      /* so a change of the choice is not the user's */
};

G_DEFINE_FINAL_TYPE(WeftSearchBar, weft_search_bar, ADW_TYPE_BIN)

static char *text_of(const WeftSearchBar *self)
{
    return g_strstrip(g_strdup(gtk_editable_get_text(GTK_EDITABLE(self->entry))));
}

static void show_count(WeftSearchBar *self)
{
    const WeftSearch *search = self->state->search;
    const guint count = search ? search->matches->len : 0;
    g_autofree char *text =
        !search      ? NULL
        : count == 0 ? g_strdup("No matches")
        : self->current == WEFT_NONE
            ? g_strdup_printf("%s match%s", weft_format_count(count).text, count == 1 ? "" : "es")
            : g_strdup_printf("%s of %s", weft_format_count(self->current + 1).text,
                              weft_format_count(count).text);
    gtk_label_set_text(GTK_LABEL(self->count), text ? text : "");
    gtk_widget_set_sensitive(self->arrows, !search || count > 0);
}

static void show_choices(WeftSearchBar *self)
{
    const GArray *subjects = self->state->search ? self->state->search->subjects : NULL;
    const guint count = subjects ? subjects->len : 0;
    g_autoptr(GtkStringList) list = gtk_string_list_new(NULL);
    gtk_string_list_take(list, g_strdup_printf("All %s names", weft_format_count(count).text));
    guint selected = count == 1;
    for (guint i = 0; i < MIN(count, MOST_CHOICES); i++) {
        const WeftSubject *subject = &g_array_index(subjects, WeftSubject, i);
        g_autofree char *base = g_path_get_basename(subject->name);
        g_autofree char *name = weft_label_shorten(
            subject->kind == WEFT_SUBJECT_SOURCE ? base : subject->name, LONGEST_CHOICE);
        gtk_string_list_take(
            list, g_strdup_printf("%s · %s", name, weft_subject_kind_label(subject->kind)));
        if (subject->kind == self->state->sought_subject.kind &&
            g_str_equal(subject->name, self->state->sought_subject.name))
            selected = i + 1;
    }
    self->is_filling = true;
    g_object_set(self->choice, "model", list, "selected", selected, "visible", count > 0, NULL);
    self->is_filling = false;
}

/* Starts a search unless that for the entry's text is the session's. Returns whether it did. */
static bool search_anew(WeftSearchBar *self)
{
    g_autofree char *text = text_of(self);
    const bool is_searching = self->state->highlight.kind == WEFT_HIGHLIGHT_SEARCH;
    if (is_searching ? g_str_equal(text, self->state->sought) : !*text)
        return false;
    self->pending_step = 0;
    weft_session_search(self->session, text, (WeftSubject){0});
    return true;
}

/* A zone is selected, so that the details are about it, for as long as it is the match. */
static void go_to_match(WeftSearchBar *self, const WeftMatch *match)
{
    const WeftRange selection = self->state->selection;
    const bool has_zone = self->zone && selection.from == self->zone->range.from &&
                          selection.to == self->zone->range.to;
    weft_navigate_to_stretch(self->session, match->thread, match->range);
    self->zone = weft_zone_find(self->state->trace, match->thread, match->range);
    if (self->zone) {
        weft_navigate_select_zone(self->session, self->zone);
    } else if (has_zone) {
        weft_session_set_selection(self->session, (WeftRange){0});
        weft_session_set_threads(self->session, NULL, 0);
    }
}

/* The first step starts from the view, and steps go around at the ends. */
static void step(WeftSearchBar *self, int direction)
{
    search_anew(self);
    const WeftSearch *search = self->state->search;
    self->pending_step = search ? 0 : direction;
    if (!search || search->matches->len == 0)
        return;
    const WeftMatch *matches = (const WeftMatch *)search->matches->data;
    const uint32_t count = search->matches->len;
    const int64_t edge = direction > 0 ? self->state->view.from : self->state->view.to;
    const int64_t next =
        self->current != WEFT_NONE
            ? (int64_t)self->current + direction
            : (int64_t)WEFT_BISECT(i, count, matches[i].range.from < edge) - (direction < 0);
    self->current = (uint32_t)((next + count) % count);
    go_to_match(self, &matches[self->current]);
    show_count(self);
}

static void go_to_next(WeftSearchBar *self)
{
    step(self, 1);
}

static void go_to_previous(WeftSearchBar *self)
{
    step(self, -1);
}

static void on_typed(WeftSearchBar *self)
{
    if (gtk_widget_get_visible(GTK_WIDGET(self)))
        search_anew(self);
}

static void on_chosen(WeftSearchBar *self)
{
    const WeftSearch *search = self->state->search;
    const guint selected = gtk_drop_down_get_selected(GTK_DROP_DOWN(self->choice));
    if (self->is_filling || !search || selected > search->subjects->len)
        return;
    self->pending_step = 1;
    weft_session_search(self->session, self->state->sought,
                        selected > 0 ? g_array_index(search->subjects, WeftSubject, selected - 1)
                                     : (WeftSubject){0});
}

static void close_bar(WeftSearchBar *self)
{
    gtk_widget_grab_focus(self->timeline);
    gtk_widget_set_visible(GTK_WIDGET(self), false);
    if (self->state->highlight.kind == WEFT_HIGHLIGHT_SEARCH)
        weft_session_set_highlight(self->session, (WeftHighlight){0});
}

static void follow_session(WeftSearchBar *self, WeftSessionChange changes)
{
    if (!(changes & WEFT_CHANGE_HIGHLIGHT))
        return;
    self->current = WEFT_NONE;
    show_count(self);
    show_choices(self);
    if (self->pending_step != 0 && self->state->search)
        step(self, self->pending_step);
}

void weft_search_bar_open(WeftSearchBar *self)
{
    const WeftHighlight highlight = self->state->highlight;
    const WeftTrace *trace = self->state->trace;
    const bool is_lock = highlight.kind == WEFT_HIGHLIGHT_LOCK;
    if (is_lock || highlight.kind == WEFT_HIGHLIGHT_FUNCTION) {
        g_autofree char *name = is_lock ? weft_lock_label(&trace->locks[highlight.index])
                                        : g_strdup(trace->stacks.functions[highlight.index].name);
        gtk_editable_set_text(GTK_EDITABLE(self->entry), name);
        self->pending_step = 0;
        weft_session_search(
            self->session, name,
            (WeftSubject){is_lock ? WEFT_SUBJECT_LOCK : WEFT_SUBJECT_FUNCTION, name});
    }
    gtk_widget_set_visible(GTK_WIDGET(self), true);
    gtk_widget_grab_focus(self->entry);
    gtk_editable_select_region(GTK_EDITABLE(self->entry), 0, -1);
    search_anew(self);
}

static GtkWidget *build_button(const char *icon, const char *name, const char *action)
{
    GtkWidget *button = weft_build_icon_button(icon, name);
    g_object_set(button, "action-name", action, "focus-on-click", false, NULL);
    return button;
}

static void add_actions(WeftSearchBar *self)
{
    static const WeftAction actions[] = {
        {"next", G_CALLBACK(go_to_next)},
        {"previous", G_CALLBACK(go_to_previous)},
        {"close", G_CALLBACK(close_bar)},
        {0},
    };
    static const WeftKey inside[] = {
        {"<Shift>Return", "search.previous"}, {"Escape", "search.close"}, {0}};
    static const WeftKey anywhere[] = {
        {"F3|<Control>g", "search.next"}, {"<Shift>F3|<Control><Shift>g", "search.previous"}, {0}};
    weft_actions_insert(GTK_WIDGET(self), "search", actions, self);
    weft_actions_bind_keys(GTK_WIDGET(self), inside);
    gtk_shortcut_controller_set_scope(weft_actions_bind_keys(GTK_WIDGET(self), anywhere),
                                      GTK_SHORTCUT_SCOPE_GLOBAL);
}

static void weft_search_bar_finalize(GObject *object)
{
    g_object_unref(WEFT_SEARCH_BAR(object)->session);
    G_OBJECT_CLASS(weft_search_bar_parent_class)->finalize(object);
}

static void weft_search_bar_class_init(WeftSearchBarClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_search_bar_finalize;
}

static void connect_to(WeftSearchBar *self, GtkWidget *widget, const char *signal,
                       void (*run)(WeftSearchBar *self))
{
    g_signal_connect_object(widget, signal, G_CALLBACK(run), self, G_CONNECT_SWAPPED);
}

static void weft_search_bar_init(WeftSearchBar *self)
{
    self->current = WEFT_NONE;
    self->entry = weft_build_search("Function, zone, thread, lock or file");
    gtk_editable_set_max_width_chars(GTK_EDITABLE(self->entry), ENTRY_CHARS);
    self->choice = g_object_new(GTK_TYPE_DROP_DOWN, "visible", false, NULL);
    weft_build_name(self->choice, "The Name to Find");
    self->count = weft_build_expand(weft_build_figure(NULL, "numeric small"));
    self->arrows = weft_build_row(
        0, build_button("go-up-symbolic", "Previous Match (Shift+Enter)", "search.previous"),
        build_button("go-down-symbolic", "Next Match (Enter)", "search.next"), NULL);
    GtkWidget *row =
        weft_build_row(6, self->entry, self->arrows, self->choice, self->count,
                       build_button("window-close-symbolic", "Close (Esc)", "search.close"), NULL);
    adw_bin_set_child(ADW_BIN(self), weft_build_style(row, "tabs compact"));
    connect_to(self, self->entry, "search-changed", on_typed);
    connect_to(self, self->entry, "activate", go_to_next);
    connect_to(self, self->entry, "next-match", go_to_next);
    connect_to(self, self->entry, "previous-match", go_to_previous);
    connect_to(self, self->entry, "stop-search", close_bar);
    connect_to(self, self->choice, "notify::selected", on_chosen);
    add_actions(self);
}

WeftSearchBar *weft_search_bar_new(WeftSession *session, GtkWidget *timeline)
{
    WeftSearchBar *self = g_object_new(WEFT_TYPE_SEARCH_BAR, "visible", false, NULL);
    self->session = g_object_ref(session);
    self->state = weft_session_state(session);
    self->timeline = timeline;
    weft_session_follow(session, G_CALLBACK(follow_session), self);
    return self;
}
