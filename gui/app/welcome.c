#include "gui/app/welcome.h"

#include "gui/app/application.h"
#include "gui/state/settings.h"
#include "gui/widgets/build.h"

#include <string.h>

#define MOST_RECENT_SHOWN 5

static void add_file(GtkWidget *list, const char *path, const char *note)
{
    g_autofree char *name = g_filename_display_basename(path);
    GtkWidget *text = weft_build_column(1, weft_build_label(name, NULL),
                                        weft_build_label(note, "dim-label tiny"), NULL);
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", weft_build_style(text, "file"),
                                  "tooltip-text", note, NULL);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "win.open-path");
    gtk_actionable_set_action_target_value(GTK_ACTIONABLE(row), g_variant_new_bytestring(path));
    gtk_list_box_append(GTK_LIST_BOX(list), row);
}

static void add_recent(GtkWidget *list, GKeyFile *settings)
{
    g_auto(GStrv) paths = weft_settings_recent(settings);
    unsigned count = 0;
    for (char **path = paths; *path && count < MOST_RECENT_SHOWN; path++) {
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            continue;
        g_autofree char *folder = g_path_get_dirname(*path);
        g_autofree char *note = g_filename_display_name(folder);
        add_file(list, *path, note);
        count++;
    }
}

/* The folder's README has a table whose rows start with a file's name and what it shows. */
static void add_samples_in(GtkWidget *list, const char *folder)
{
    g_autofree char *readme = g_build_filename(folder, "README.md", NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(readme, &text, NULL, NULL) || !g_utf8_validate(text, -1, NULL))
        return;
    g_autoptr(GRegex) row =
        g_regex_new("^\\| *`([^`]+)` *\\| *([^|]*?) *\\|", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(row, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *description = g_match_info_fetch(match, 2);
        g_autofree char *path = g_canonicalize_filename(name, folder);
        g_autoptr(GString) note = g_string_new(description);
        g_string_replace(note, "`", "", 0);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            add_file(list, path, note->str);
    }
}

/* Relative places come first, so that a prefix that has moved still has its own samples. */
static void add_samples(GtkWidget *list)
{
    static const char *const places[] = {"../traces", "../share/weft/traces",
                                         WEFT_DATA_DIR "/traces"};
    for (size_t i = 0; i < G_N_ELEMENTS(places) && !gtk_widget_get_first_child(list); i++) {
        g_autofree char *folder = weft_application_path_beside(places[i]);
        add_samples_in(list, folder);
    }
}

static GtkWidget *add_list(GtkWidget *lists, const char *title)
{
    GtkWidget *list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(list), GTK_ACCESSIBLE_PROPERTY_LABEL, title, -1);
    gtk_box_append(GTK_BOX(lists), weft_build_column(8, weft_build_label(title, "heading"),
                                                     weft_build_style(list, "boxed-list"), NULL));
    return list;
}

static void hide_if_empty(GtkWidget *list)
{
    gtk_widget_set_visible(gtk_widget_get_parent(list), gtk_widget_get_first_child(list) != NULL);
}

static GtkWidget *build_button(const char *label, const char *action, const char *classes)
{
    return weft_build_style(
        g_object_new(GTK_TYPE_BUTTON, "label", label, "action-name", action, NULL), classes);
}

GtkWidget *weft_welcome_new(GKeyFile *settings)
{
    GtkWidget *lists =
        g_object_new(GTK_TYPE_BOX, "spacing", 24, "homogeneous", true, "margin-top", 12, NULL);
    GtkWidget *recent = add_list(lists, "Recent");
    GtkWidget *samples = add_list(lists, "Samples");
    add_recent(recent, settings);
    add_samples(samples);
    hide_if_empty(recent);
    hide_if_empty(samples);

    GtkWidget *buttons =
        weft_build_row(12, build_button("Record a Program…", "win.record", "pill suggested-action"),
                       build_button("Open a Trace…", "win.open", "pill"), NULL);
    GtkWidget *const centered[] = {
        g_object_new(GTK_TYPE_IMAGE, "icon-name", "weft", "pixel-size", 80, NULL),
        weft_build_figure("See where your threads' time went", "title-1"),
        weft_build_paragraph("Drop a trace here: a Weft recording, trace.dat, perf.data or ftrace "
                             "text. Drop two to compare them.",
                             "dim-label"),
        buttons,
    };
    GtkWidget *column = weft_build_style(weft_build_column(14, NULL), "padded");
    for (size_t i = 0; i < G_N_ELEMENTS(centered); i++) {
        gtk_widget_set_halign(centered[i], GTK_ALIGN_CENTER);
        gtk_box_append(GTK_BOX(column), centered[i]);
    }
    gtk_box_append(GTK_BOX(column), lists);
    gtk_widget_set_valign(column, GTK_ALIGN_CENTER);
    return weft_build_scroller(g_object_new(ADW_TYPE_CLAMP, "maximum-size", 900,
                                            "tightening-threshold", 900, "child", column, NULL));
}
