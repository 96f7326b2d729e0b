#include "gui/widgets/chooser.h"

#include "gui/widgets/build.h"

static void on_response(GtkFileChooser *dialog, int response, GtkWidget *owner)
{
    const WeftFileRequest *request = g_object_get_data(G_OBJECT(dialog), "request");
    g_autoptr(GFile) file =
        response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(dialog) : NULL;
    if (file && g_file_peek_path(file))
        request->take(owner, g_file_peek_path(file), request->data);
    else if (file)
        weft_build_toast(owner, "Cannot use a file on another machine. Copy it here first.");
    g_object_set_data(G_OBJECT(owner), "chooser", NULL);
}

void weft_chooser_show(GtkWidget *owner, const WeftFileRequest *request)
{
    GtkFileChooserNative *dialog = gtk_file_chooser_native_new(
        request->title, GTK_WINDOW(gtk_widget_get_root(owner)), request->action, NULL, NULL);
    g_object_set_data_full(G_OBJECT(owner), "chooser", dialog, g_object_unref);
    g_object_set_data_full(G_OBJECT(dialog), "request", g_memdup2(request, sizeof *request),
                           g_free);
    g_autoptr(GFile) folder = g_file_new_for_path(request->folder);
    gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(dialog), folder, NULL);
    if (request->name)
        gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(dialog), request->name);
    g_signal_connect(dialog, "response", G_CALLBACK(on_response), owner);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(dialog), true);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(dialog));
}
