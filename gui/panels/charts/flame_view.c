#include "gui/panels/charts/flame_view.h"

#include "analysis/query/profile/flame.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/painter.h"

#include <math.h>

#define ROW_HEIGHT 18
#define MOST_ROWS 256U
#define NARROWEST_BOX 0.0006 /* of the width: about a pixel */
#define NARROWEST_LABEL 28
#define LONGEST_NAME 160

struct _WeftFlameView {
    GtkWidget parent;
    WeftSession *session;
    WeftFlameData data;
    WeftFlame *flame;
    const WeftFlameBox *cursor; /* of the keyboard */
    char *search;
};

G_DEFINE_FINAL_TYPE(WeftFlameView, weft_flame_view, GTK_TYPE_WIDGET)

static int64_t time_in_base(const WeftFlameData *data, uint32_t node)
{
    if (data->in_base[node] == WEFT_NONE)
        return 0;
    return llround((double)data->base->nodes[data->in_base[node]].total.time * data->work);
}

static WeftColor color_of(WeftFlameView *self, const WeftPainter *painter, uint32_t index)
{
    const WeftFlameData *data = &self->data;
    const WeftCallNode *node = &data->tree->nodes[index];
    WeftColor color =
        weft_color_of_flame(data->tree->stacks, node->function, &node->total, painter->theme);
    if (data->base) {
        const int64_t before = time_in_base(data, index);
        const int64_t larger = MAX(MAX(node->total.time, before), 1);
        const WeftReason hue = node->total.time > before ? WEFT_REASON_MUTEX : WEFT_REASON_DISK;
        color = weft_color_mix(painter->rule, weft_color_of_reason(hue, painter->theme),
                               0.8 * (double)llabs(node->total.time - before) / (double)larger);
    }
    if (*self->search &&
        !weft_profile_name_matches(weft_call_tree_name(data->tree, index), self->search))
        return weft_color_mix(color, painter->background, 0.82);
    return color;
}

static char *label_of(const WeftFlameData *data, uint32_t node)
{
    const char *name = weft_call_tree_name(data->tree, node);
    if (!data->base)
        return g_strdup(name);
    g_autofree char *change =
        weft_label_change(data->tree->nodes[node].total.time - time_in_base(data, node));
    return g_strdup_printf("%s  %s", name, change);
}

static void weft_flame_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    WeftFlameView *self = WEFT_FLAME_VIEW(widget);
    const WeftPainter painter = weft_painter_begin(widget, snapshot);
    const WeftHighlight highlight = weft_session_state(self->session)->highlight;
    const double width = gtk_widget_get_width(widget);
    for (uint32_t i = 0;
         self->flame && i < self->flame->box_count && self->flame->boxes[i].row < MOST_ROWS; i++) {
        const WeftFlameBox *item = &self->flame->boxes[i];
        const double left = round(item->x * width);
        const WeftBox box = {left, item->row * ROW_HEIGHT,
                             MAX(round((item->x + item->width) * width) - left - 1, 1),
                             ROW_HEIGHT - 1};
        const WeftColor color = color_of(self, &painter, item->node);
        weft_paint_box(&painter, box, color, 1);
        if (box.width >= NARROWEST_LABEL) {
            g_autofree char *label = label_of(&self->data, item->node);
            weft_paint_text(&painter, (WeftBox){box.x + 4, box.y, box.width - 6, box.height}, label,
                            WEFT_TEXT_SMALL, weft_color_of_text_on(color));
        }
        if (item == self->cursor && gtk_widget_has_visible_focus(widget))
            weft_paint_outline(&painter, box, painter.accent, 2);
        else if (highlight.kind == WEFT_HIGHLIGHT_FUNCTION &&
                 highlight.index == self->data.tree->nodes[item->node].function)
            weft_paint_outline(&painter, box, painter.foreground, 1);
    }
}

static void lay_out(WeftFlameView *self, uint32_t zoom)
{
    g_clear_pointer(&self->flame, weft_flame_destroy);
    self->flame = weft_flame_create(self->data.tree, zoom, NARROWEST_BOX);
    self->cursor = weft_flame_find(self->flame, self->data.tree->nodes[zoom].depth, 0.5);
    gtk_widget_set_size_request(GTK_WIDGET(self), -1,
                                (int)MIN(self->flame->row_count, MOST_ROWS) * ROW_HEIGHT);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void choose(WeftFlameView *self, const WeftFlameBox *box)
{
    const uint32_t node = box ? box->node : 0;
    lay_out(self, node);
    weft_session_set_highlight(
        self->session,
        (WeftHighlight){WEFT_HIGHLIGHT_FUNCTION, self->data.tree->nodes[node].function});
}

static const WeftFlameBox *box_at(WeftFlameView *self, double x, double y)
{
    if (!self->flame || y < 0)
        return NULL;
    return weft_flame_find(self->flame, (uint32_t)(y / ROW_HEIGHT),
                           x / gtk_widget_get_width(GTK_WIDGET(self)));
}

static void on_click(WeftFlameView *self, int presses G_GNUC_UNUSED, double x, double y)
{
    gtk_widget_grab_focus(GTK_WIDGET(self));
    if (self->flame)
        choose(self, box_at(self, x, y));
}

static char *describe(const WeftFlameData *data, uint32_t index)
{
    const WeftCallNode *node = &data->tree->nodes[index];
    g_autofree char *name =
        weft_label_shorten(weft_call_tree_name(data->tree, index), LONGEST_NAME);
    g_autofree char *samples = weft_label_count(node->total.samples, "sample");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s  %s\n%s, %s of all", name,
                    weft_profile_module_name(data->tree->stacks, node->function),
                    data->is_timed ? weft_format_duration(node->total.time).text : samples,
                    weft_format_percent(node->total.time, data->tree->nodes[0].total.time).text);
    if (node->total.waiting > 0)
        g_string_append_printf(text, "\n%s of it waiting",
                               weft_format_duration(node->total.waiting).text);
    if (data->base)
        g_string_append_printf(text, "\n%s in the base run%s",
                               weft_format_duration(time_in_base(data, index)).text,
                               data->work != 1 ? ", for the same work" : "");
    return g_string_free(text, false);
}

static gboolean weft_flame_view_query_tooltip(GtkWidget *widget, int x, int y, gboolean is_keyboard,
                                              GtkTooltip *tooltip)
{
    WeftFlameView *self = WEFT_FLAME_VIEW(widget);
    const WeftFlameBox *box = is_keyboard ? self->cursor : box_at(self, x, y);
    g_autofree char *text = box ? describe(&self->data, box->node) : NULL;
    gtk_tooltip_set_text(tooltip, text);
    return box != NULL;
}

/* The box that an arrow key leads to, or NULL. */
static const WeftFlameBox *neighbour(WeftFlameView *self, unsigned key)
{
    const WeftFlameBox *from = self->cursor;
    const WeftFlameBox *end = self->flame->boxes + self->flame->box_count;
    if (key == GDK_KEY_Up)
        return from->row > 0
                   ? weft_flame_find(self->flame, from->row - 1, from->x + from->width / 2)
                   : NULL;
    if (key == GDK_KEY_Left)
        return from > self->flame->boxes && from[-1].row == from->row ? from - 1 : NULL;
    if (key == GDK_KEY_Right)
        return from + 1 < end && from[1].row == from->row ? from + 1 : NULL;
    const WeftFlameBox *widest = NULL;
    for (const WeftFlameBox *box = from; key == GDK_KEY_Down && box < end; box++) {
        if (self->data.tree->nodes[box->node].parent == from->node &&
            (!widest || box->width > widest->width))
            widest = box;
    }
    return widest;
}

static gboolean on_key(WeftFlameView *self, unsigned key, unsigned code G_GNUC_UNUSED,
                       GdkModifierType modifiers)
{
    if (!self->cursor || modifiers & GDK_ALT_MASK)
        return GDK_EVENT_PROPAGATE;
    if (key == GDK_KEY_Return || key == GDK_KEY_Escape) {
        choose(self, key == GDK_KEY_Return ? self->cursor : NULL);
        return key == GDK_KEY_Return;
    }
    const WeftFlameBox *next = neighbour(self, key);
    if (!next)
        return GDK_EVENT_PROPAGATE;
    self->cursor = next;
    g_autofree char *text = describe(&self->data, next->node);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text,
                                   -1);
    GtkScrollable *viewport = GTK_SCROLLABLE(gtk_widget_get_parent(GTK_WIDGET(self)));
    gtk_adjustment_clamp_page(gtk_scrollable_get_vadjustment(viewport), next->row * ROW_HEIGHT,
                              (next->row + 2) * ROW_HEIGHT);
    gtk_widget_queue_draw(GTK_WIDGET(self));
    return GDK_EVENT_STOP;
}

static void follow_session(GtkWidget *widget, WeftSessionChange changes)
{
    if (changes & WEFT_CHANGE_HIGHLIGHT)
        gtk_widget_queue_draw(widget);
}

static void weft_flame_view_finalize(GObject *object)
{
    WeftFlameView *self = WEFT_FLAME_VIEW(object);
    g_clear_pointer(&self->flame, weft_flame_destroy);
    g_free(self->search);
    g_object_unref(self->session);
    G_OBJECT_CLASS(weft_flame_view_parent_class)->finalize(object);
}

static void weft_flame_view_class_init(WeftFlameViewClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_flame_view_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = weft_flame_view_snapshot;
    GTK_WIDGET_CLASS(class)->query_tooltip = weft_flame_view_query_tooltip;
    gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "flame");
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
}

static void weft_flame_view_init(WeftFlameView *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    GtkGesture *click = gtk_gesture_click_new();
    GtkEventController *keys = gtk_event_controller_key_new();
    g_signal_connect_swapped(click, "released", G_CALLBACK(on_click), self);
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
    g_signal_connect(self, "notify::has-focus", G_CALLBACK(gtk_widget_queue_draw), NULL);
    gtk_widget_add_controller(widget, GTK_EVENT_CONTROLLER(click));
    gtk_widget_add_controller(widget, keys);
    g_object_set(self, "focusable", true, "has-tooltip", true, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Flame graph", -1);
    weft_painter_follow_style(widget);
    self->search = g_strdup("");
}

WeftFlameView *weft_flame_view_new(WeftSession *session)
{
    WeftFlameView *self = g_object_new(WEFT_TYPE_FLAME_VIEW, NULL);
    self->session = g_object_ref(session);
    weft_session_follow(session, G_CALLBACK(follow_session), self);
    return self;
}

void weft_flame_view_show(WeftFlameView *self, WeftFlameData data)
{
    self->data = data;
    lay_out(self, 0);
}

void weft_flame_view_search(WeftFlameView *self, const char *text)
{
    g_free(self->search);
    self->search = g_strdup(text);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}
