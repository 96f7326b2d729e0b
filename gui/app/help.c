#include "gui/app/help.h"

#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"

#define SHORTCUTS_WIDTH 760
#define SHORTCUTS_HEIGHT 680

/* A row without keys starts a group. */
static const struct {
    const char *title;
    const char *keys;
} shortcuts[] = {
    {"Moving", NULL},
    {"Zoom in at the pointer", "W plus"},
    {"Zoom out", "S minus"},
    {"Earlier", "A Left"},
    {"Later", "D Right"},
    {"Show the whole trace", "0"},
    {"Zoom to the selection", "F"},
    {"Back", "<Alt>Left"},
    {"Forward", "<Alt>Right"},
    {"Find", "<Control>F slash"},
    {"Show the evidence", "E"},
    {"Next or previous match", "F3 <Shift>F3"},
    {"Selecting", NULL},
    {"Previous span", "P"},
    {"Next span", "N"},
    {"Jump to the waker", "J"},
    {"Put marker A", "<Shift>A"},
    {"Put marker B", "<Shift>B"},
    {"Select the markers' range, span or view", "M"},
    {"Select the zone, or the one around it", "Z"},
    {"Clear the selection", "Escape"},
    {"Lanes", NULL},
    {"Lane above or below", "Up Down"},
    {"Unfold, or show the flame chart", "Return"},
    {"Select the thread", "space"},
    {"Pin", "<Shift>P"},
    {"Hide", "Delete"},
    {"Make the process the target", "T"},
    {"Hottest functions", "H"},
    {"Wakeup arrows", "K"},
    {"Critical path", "C"},
    {"Show the lock’s lane", "L"},
    {"What if, or dismiss it", "I <Shift>I"},
    {"Notes", NULL},
    {"Add a note", "<Control>D"},
    {"List the notes", "<Control>B"},
    {"Previous or next note", "bracketleft bracketright"},
    {"Rename or delete that note", "F2"},
    {"Bring back a deleted note", "<Control>Z"},
    {"Window", NULL},
    {"Open", "<Control>O"},
    {"Record", "<Control>R"},
    {"Save the view as a picture", "<Control>S"},
    {"Export the selection", "<Control>E"},
    {"Go into a panel", "<Alt>1...9"},
    {"Go back to the timeline", "<Alt>0"},
    {"Run the SQL query", "<Control>Return"},
    {"Show or hide the details", "F9"},
    {"Close the trace", "<Control>W"},
    {"Quit", "<Control>Q"},
};

/* GtkShortcutsWindow would split these over two pages; here all are seen at once. */
void weft_help_show_shortcuts(GtkWindow *parent)
{
    GtkWidget *groups =
        g_object_new(GTK_TYPE_FLOW_BOX, "selection-mode", GTK_SELECTION_NONE, "column-spacing", 24,
                     "row-spacing", 18, "can-target", false, "can-focus", false, NULL);
    GtkWidget *group = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(shortcuts); i++) {
        if (shortcuts[i].keys) {
            GtkWidget *title = weft_build_expand(weft_build_figure(shortcuts[i].title, NULL));
            gtk_label_set_xalign(GTK_LABEL(title), 0);
            gtk_box_append(
                GTK_BOX(group),
                weft_build_row(12, title, gtk_shortcut_label_new(shortcuts[i].keys), NULL));
        } else {
            group = weft_build_column(8, weft_build_label(shortcuts[i].title, "heading"), NULL);
            gtk_flow_box_append(GTK_FLOW_BOX(groups), group);
        }
    }
    GtkWidget *scroller = weft_build_scroller(weft_build_style(groups, "form shortcuts"));
    GtkWidget *window =
        g_object_new(ADW_TYPE_WINDOW, "title", "Keyboard Shortcuts", "transient-for", parent,
                     "modal", true, "destroy-with-parent", true, "default-width", SHORTCUTS_WIDTH,
                     "default-height", SHORTCUTS_HEIGHT, "content",
                     weft_build_column(0, adw_header_bar_new(), scroller, NULL), NULL);
    weft_actions_bind_keys(window, (const WeftKey[]){{"Escape", "window.close"}, {0}});
    gtk_window_present(GTK_WINDOW(window));
}

void weft_help_show_about(GtkWindow *parent)
{
    adw_show_about_window(parent, "application-name", "Weft", "application-icon", "weft", "version",
                          WEFT_VERSION, "comments",
                          "Shows where the time of a program's threads went.", NULL);
}
