#include "gui/panels/source/choices.h"

#include "gui/widgets/build.h"

#define MOST_REMEMBERED 8

static const struct {
    const char *group; /* in the settings */
    const char *label;
    const char *title;
    GtkFileChooserAction action;
} kinds[] = {
    [WEFT_CHOICE_SOURCE] = {"source folders", "Choose Its Folder…", "Choose the Source's Folder",
                            GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER},
    [WEFT_CHOICE_BINARY] = {"binaries", "Choose the Binary…", "Choose the Binary That Was Recorded",
                            GTK_FILE_CHOOSER_ACTION_OPEN},
};

static char *key_of(const WeftDocument *document)
{
    const WeftTrace *trace = document->trace;
    const WeftScope *target = document->target;
    const char *program = target->thread_count > 0
                              ? trace->processes[trace->threads[target->threads[0]].process].program
                              : "";
    return g_uri_escape_string(*program ? program : "-", NULL, false);
}

/* They are kept as URIs, since a key file holds only UTF-8. */
GStrv weft_choices_list(GKeyFile *settings, const WeftDocument *document, WeftChoiceKind kind,
                        const char *first)
{
    g_autofree char *key = key_of(document);
    g_auto(GStrv) uris = g_key_file_get_string_list(settings, kinds[kind].group, key, NULL, NULL);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    if (first)
        g_strv_builder_add(paths, first);
    for (char **uri = uris; uri && *uri; uri++) {
        g_autofree char *path = g_filename_from_uri(*uri, NULL, NULL);
        if (path && g_strcmp0(path, first) != 0)
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

void weft_choices_remember(GKeyFile *settings, const WeftDocument *document, WeftChoiceKind kind,
                           const char *path)
{
    g_autofree char *key = key_of(document);
    g_auto(GStrv) paths = weft_choices_list(settings, document, kind, path);
    g_autoptr(GPtrArray) uris = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; paths[i] && i < MOST_REMEMBERED; i++)
        g_ptr_array_add(uris, g_filename_to_uri(paths[i], NULL, NULL));
    g_key_file_set_string_list(settings, kinds[kind].group, key, (const char *const *)uris->pdata,
                               uris->len);
}

typedef struct {
    WeftChoiceKind kind;
    WeftChoiceTaker *take;
    void *owner;
} Question;

static void on_response(GtkFileChooser *dialog, int response, GtkWidget *button)
{
    const Question *question = g_object_get_data(G_OBJECT(button), "question");
    g_autoptr(GFile) file =
        response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(dialog) : NULL;
    if (file && g_file_peek_path(file))
        question->take(question->owner, g_file_peek_path(file));
    else if (file)
        weft_build_toast(button, "Cannot use a file on another machine. Copy it here first.");
    g_object_set_data(G_OBJECT(button), "chooser", NULL);
}

static void ask(GtkWidget *button, const Question *question)
{
    GtkFileChooserNative *dialog = gtk_file_chooser_native_new(
        kinds[question->kind].title, GTK_WINDOW(gtk_widget_get_root(button)),
        kinds[question->kind].action, NULL, NULL);
    g_object_set_data_full(G_OBJECT(button), "chooser", dialog, g_object_unref);
    g_autoptr(GFile) folder = g_file_new_for_path(".");
    gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(dialog), folder, NULL);
    g_signal_connect(dialog, "response", G_CALLBACK(on_response), button);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(dialog), true);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(dialog));
}

GtkWidget *weft_choices_button(WeftChoiceKind kind, WeftChoiceTaker *take, void *owner)
{
    GtkWidget *button =
        g_object_new(GTK_TYPE_BUTTON, "label", kinds[kind].label, "valign", GTK_ALIGN_CENTER, NULL);
    Question *question = g_memdup2(&(Question){kind, take, owner}, sizeof(Question));
    g_object_set_data_full(G_OBJECT(button), "question", question, g_free);
    g_signal_connect(button, "clicked", G_CALLBACK(ask), question);
    return weft_build_style(button, "compact");
}
