#include "gui/app/files.h"

#include "format/file/output.h"
#include "gui/app/export/exports.h"
#include "gui/app/picture.h"
#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"
#include "gui/widgets/chooser.h"

#include <string.h>

typedef struct {
    const char *action;
    const char *title;
    GtkFileChooserAction kind;
    const char *proposed_end; /* when saving: what follows the trace's own name */
    void (*take)(WeftMainWindow *window, const char *path);
} Chooser;

/* That of the trace in front, or NULL. */
static const char *shown_path(WeftMainWindow *window)
{
    WeftSession *session = weft_main_window_session(window);
    return session ? weft_session_state(session)->document->path : NULL;
}

static void toast(WeftMainWindow *window, const char *message)
{
    weft_build_toast(weft_main_window_page(window), message);
}

static void open_path(WeftMainWindow *window, const char *path)
{
    weft_main_window_open(window, (const char *const[]){path, NULL});
}

static void compare_with(WeftMainWindow *window, const char *path)
{
    if (shown_path(window))
        weft_main_window_open(window, (const char *const[]){shown_path(window), path, NULL});
}

static void save_picture(WeftMainWindow *window, const char *path)
{
    g_autoptr(GError) error = NULL;
    if (weft_picture_save(weft_main_window_page(window), path, &error))
        toast(window, "Picture saved");
    else
        weft_exports_complain(window, error->message);
}

static const Chooser choosers[] = {
    {"open", "Open a Trace", GTK_FILE_CHOOSER_ACTION_OPEN, NULL, open_path},
    {"open-folder", "Open a Folder from weft scale", GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, NULL,
     open_path},
    {"compare", "Compare This Trace With", GTK_FILE_CHOOSER_ACTION_OPEN, NULL, compare_with},
    {"save-picture", "Save the View as .png or .svg", GTK_FILE_CHOOSER_ACTION_SAVE, ".png",
     save_picture},
    {"export-selection", "Export the Selection as .weft, .pftrace, .html, .csv or Another Format",
     GTK_FILE_CHOOSER_ACTION_SAVE, "-part.weft", weft_exports_selection},
    {"export-page", "Export a Page", GTK_FILE_CHOOSER_ACTION_SAVE, ".html", weft_exports_page},
    {"export-scrubbed", "Export a Copy Without Private Names, Paths and Notes",
     GTK_FILE_CHOOSER_ACTION_SAVE, "-scrubbed.weft", weft_exports_scrubbed},
};

static bool is_open(WeftMainWindow *window, const char *path)
{
    const GPtrArray *documents = weft_main_window_documents(window);
    for (guint i = 0; i < documents->len; i++) {
        const WeftNoteStore *store = ((const WeftDocument *)documents->pdata[i])->store;
        if (store->path &&
            (weft_file_is_same(store->trace_path, path) || weft_file_is_same(store->path, path)))
            return true;
    }
    return false;
}

static void take(GtkWidget *page, const char *path, const void *data)
{
    WeftMainWindow *window = WEFT_MAIN_WINDOW(gtk_widget_get_root(page));
    const Chooser *chooser = data;
    if (chooser->proposed_end && is_open(window, path))
        weft_exports_complain(window,
                              "It would replace the open trace or its notes. Choose another name.");
    else if (!chooser->proposed_end || shown_path(window))
        chooser->take(window, path);
}

static char *propose_name(WeftMainWindow *window, const Chooser *chooser)
{
    g_autofree char *name = g_filename_display_basename(shown_path(window));
    char *ending = strrchr(name, '.');
    if (ending && ending > name)
        *ending = '\0';
    return g_strconcat(
        weft_main_window_shows_comparison(window) && chooser->take == weft_exports_page ? "study"
                                                                                        : name,
        chooser->proposed_end, NULL);
}

static void choose(WeftMainWindow *window, const Chooser *chooser)
{
    /* Traces lie together: beside the open one, or where the viewer was started. */
    g_autofree char *folder = g_path_get_dirname(shown_path(window) ? shown_path(window) : ".");
    g_autofree char *name = chooser->proposed_end ? propose_name(window, chooser) : NULL;
    weft_chooser_show(
        weft_main_window_page(window),
        &(WeftFileRequest){chooser->title, chooser->kind, folder, name, take, chooser});
}

static void on_choose(WeftMainWindow *window, GVariant *argument G_GNUC_UNUSED, GAction *action)
{
    for (size_t i = 0; i < G_N_ELEMENTS(choosers); i++) {
        if (g_str_equal(choosers[i].action, g_action_get_name(action)))
            choose(window, &choosers[i]);
    }
}

static void on_open_path(WeftMainWindow *window, GVariant *path)
{
    open_path(window, g_variant_get_bytestring(path));
}

static gboolean on_drop(WeftMainWindow *window, const GValue *value)
{
    const char *paths[3] = {NULL};
    size_t count = 0;
    for (const GSList *file = g_value_get_boxed(value); file; file = file->next) {
        const char *path = g_file_peek_path(file->data);
        if (count == 2 || !path) {
            toast(window, "Drop one local file, or two to compare");
            return false;
        }
        paths[count++] = path;
    }
    if (count > 0)
        weft_main_window_open(window, paths);
    return count > 0;
}

void weft_files_serve(WeftMainWindow *window)
{
    GActionMap *map = G_ACTION_MAP(window);
    for (size_t i = 0; i < G_N_ELEMENTS(choosers); i++)
        weft_actions_add_one(map, choosers[i].action, NULL, G_CALLBACK(on_choose), window);
    weft_actions_add_one(map, "open-path", G_VARIANT_TYPE_BYTESTRING, G_CALLBACK(on_open_path),
                         window);
    GtkDropTarget *drop = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
    g_signal_connect_swapped(drop, "drop", G_CALLBACK(on_drop), window);
    gtk_widget_add_controller(GTK_WIDGET(window), GTK_EVENT_CONTROLLER(drop));
}
