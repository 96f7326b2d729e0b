#include "gui/app/dialogs.h"

#include <adwaita.h>
#include <stdbool.h>

typedef struct {
    GtkWindow *parent;
    WeftPathHandler handle;
} Request;

static void on_response(GtkFileChooser *chooser, int response, Request *request)
{
    g_autoptr(GFile) file =
        response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(chooser) : NULL;
    if (file && g_file_peek_path(file))
        request->handle(request->parent, g_file_peek_path(file));
    g_object_set_data(G_OBJECT(request->parent), "chooser", NULL);
}

void weft_dialog_choose_path(GtkWindow *parent, GtkFileChooserAction action, const char *title,
                             const char *name, WeftPathHandler handle)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(title, parent, action, NULL, NULL);
    g_object_set_data_full(G_OBJECT(parent), "chooser", chooser, g_object_unref);
    if (name)
        gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), name);
    Request *request = g_memdup2(&(Request){parent, handle}, sizeof(Request));
    g_object_set_data_full(G_OBJECT(chooser), "request", request, g_free);
    g_signal_connect(chooser, "response", G_CALLBACK(on_response), request);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), true);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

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
    {"Selecting", NULL},
    {"Previous span", "P"},
    {"Next span", "N"},
    {"Jump to the waker", "J"},
    {"Put marker A", "<Shift>A"},
    {"Put marker B", "<Shift>B"},
    {"Select the markers' range, span or view", "M"},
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
    {"Window", NULL},
    {"Open", "<Control>O"},
    {"Record", "<Control>R"},
    {"Save the view as a picture", "<Control>S"},
    {"Choose a panel", "<Alt>1...7"},
    {"Show or hide the details", "F9"},
    {"Close the trace", "<Control>W"},
    {"Quit", "<Control>Q"},
};

/* GTK 4.8 can fill a shortcuts window only from a builder's text. */
void weft_dialog_show_shortcuts(GtkWindow *parent)
{
    g_autoptr(GString) text = g_string_new(
        "<interface><object class='GtkShortcutsWindow' id='window'><child>"
        "<object class='GtkShortcutsSection'><property name='max-height'>10</property>");
    for (size_t i = 0; i < G_N_ELEMENTS(shortcuts); i++) {
        g_autofree char *row =
            shortcuts[i].keys
                ? g_markup_printf_escaped("<child><object class='GtkShortcutsShortcut'>"
                                          "<property name='title'>%s</property>"
                                          "<property name='accelerator'>%s</property>"
                                          "</object></child>",
                                          shortcuts[i].title, shortcuts[i].keys)
                : g_markup_printf_escaped("<child><object class='GtkShortcutsGroup'>"
                                          "<property name='title'>%s</property>",
                                          shortcuts[i].title);
        g_string_append(text, row);
        if (i + 1 == G_N_ELEMENTS(shortcuts) || !shortcuts[i + 1].keys)
            g_string_append(text, "</object></child>");
    }
    g_string_append(text, "</object></child></object></interface>");
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_string(text->str, -1);
    GtkWindow *window = GTK_WINDOW(gtk_builder_get_object(builder, "window"));
    g_object_set(window, "transient-for", parent, "modal", true, "destroy-with-parent", true, NULL);
    gtk_window_present(window);
}

void weft_dialog_show_about(GtkWindow *parent)
{
    adw_show_about_window(parent, "application-name", "Weft", "application-icon", "weft", "version",
                          WEFT_VERSION, "comments",
                          "Shows where the time of a program's threads went.", NULL);
}
