#include "gui/panels/table/cell_link.h"

#include "analysis/export/report/places.h"
#include "gui/panels/source/links.h"

#define MENTION_KEY "mention"

/* The frame that the text at `x` leads to, or 0. */
static uint32_t frame_at(GtkWidget *cell, double x)
{
    const WeftMention *mention = g_object_get_data(G_OBJECT(cell), MENTION_KEY);
    g_autoptr(PangoLayout) layout =
        gtk_widget_create_pango_layout(cell, gtk_inscription_get_text(GTK_INSCRIPTION(cell)));
    int index = 0;
    return pango_layout_xy_to_index(layout, pango_units_from_double(x), 0, &index, NULL) &&
                   (size_t)index >= mention->start && (size_t)index < mention->end
               ? mention->frame
               : 0;
}

static void on_motion(GtkWidget *cell, double x)
{
    gtk_widget_set_cursor_from_name(cell, frame_at(cell, x) ? "pointer" : NULL);
}

static void on_press(GtkWidget *cell, int presses G_GNUC_UNUSED, double x, double y G_GNUC_UNUSED,
                     GtkGesture *click)
{
    const uint32_t frame = frame_at(cell, x);
    if (frame == 0)
        return;
    gtk_gesture_set_state(click, GTK_EVENT_SEQUENCE_CLAIMED);
    weft_links_follow(cell, frame);
}

static WeftMention *equip(GtkWidget *cell)
{
    WeftMention *mention = g_new(WeftMention, 1);
    g_object_set_data_full(G_OBJECT(cell), MENTION_KEY, mention, g_free);
    GtkEventController *motion = gtk_event_controller_motion_new();
    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), cell);
    gtk_widget_add_controller(cell, motion);
    GtkGesture *click = gtk_gesture_click_new();
    g_signal_connect_swapped(click, "pressed", G_CALLBACK(on_press), cell);
    gtk_widget_add_controller(cell, GTK_EVENT_CONTROLLER(click));
    return mention;
}

void weft_cell_link_update(GtkWidget *cell, uint32_t frame, const WeftStacks *stacks)
{
    const char *text = gtk_inscription_get_text(GTK_INSCRIPTION(cell));
    WeftMention found = {0, text ? strlen(text) : 0, frame};
    if (!stacks || !text || (frame == 0 && !weft_place_find_mention(stacks, text, 0, &found)))
        found = (WeftMention){0};
    WeftMention *kept = g_object_get_data(G_OBJECT(cell), MENTION_KEY);
    if (!kept && found.frame == 0)
        return;
    *(kept ? kept : equip(cell)) = found;
    PangoAttribute *underline = pango_attr_underline_new(PANGO_UNDERLINE_SINGLE);
    underline->start_index = (guint)found.start;
    underline->end_index = (guint)found.end;
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, underline);
    gtk_inscription_set_attributes(GTK_INSCRIPTION(cell), attributes);
}
