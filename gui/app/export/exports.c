#include "gui/app/export/exports.h"

#include "analysis/export/export.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

typedef struct {
    GWeakRef window;
    AdwToast *toast; /* shown while it runs */
    WeftDocument *document;
    const WeftExportFormat *format;
    WeftExport request; /* its scope and notes are the next two */
    WeftScope *scope;
    GArray *notes;
    GStrv source_folders;
    bool is_study;
    char *path;
    GError *error;
} Job;

void weft_exports_complain(WeftMainWindow *window, const char *message)
{
    g_autofree char *sentence = weft_label_sentence(message);
    GtkWidget *dialog =
        adw_message_dialog_new(GTK_WINDOW(window), "The File Was Not Written", sentence);
    adw_message_dialog_add_response(ADW_MESSAGE_DIALOG(dialog), "close", "Close");
    gtk_window_present(GTK_WINDOW(dialog));
}

/* A forecast changes a comparison, so the page gets one of its own. */
static void run(GTask *task, void *source G_GNUC_UNUSED, void *data,
                GCancellable *cancellable G_GNUC_UNUSED)
{
    Job *job = data;
    WeftExport request = job->request;
    g_autoptr(WeftComparison) comparison =
        job->is_study ? weft_comparison_create(job->document->compared->runs) : NULL;
    const WeftStudyPage study = {comparison, job->document->path, true, true,
                                 (const char *const *)job->source_folders};
    if (comparison) {
        weft_study_page_forecast(comparison);
        request.study = &study;
    }
    weft_export_to_file(job->format, &request, job->path, &job->error);
    g_task_return_boolean(task, true);
}

static void on_done(GObject *source G_GNUC_UNUSED, GAsyncResult *result G_GNUC_UNUSED, void *data)
{
    g_autofree Job *job = data;
    g_autoptr(WeftMainWindow) window = g_weak_ref_get(&job->window);
    g_autofree char *name = g_filename_display_basename(job->path);
    g_autofree char *done =
        g_strdup_printf("Exported %s%s", name,
                        job->request.scrub && job->notes->len > 0 ? ", without your notes" : "");
    if (window && gtk_widget_get_realized(GTK_WIDGET(window))) {
        adw_toast_dismiss(job->toast);
        if (job->error)
            weft_exports_complain(window, job->error->message);
        else
            weft_build_toast(weft_main_window_page(window), done);
    } else if (job->error) {
        g_printerr("weft: %s\n", job->error->message);
    }
    g_weak_ref_clear(&job->window);
    g_object_unref(job->toast);
    weft_scope_destroy(job->scope);
    weft_document_unref(job->document);
    g_array_unref(job->notes);
    g_strfreev(job->source_folders);
    g_free(job->path);
    g_clear_error(&job->error);
    g_application_release(g_application_get_default());
}

/* The application is held, so that the file is finished even if the window closes. */
static void start(WeftMainWindow *window, const char *path, Job plan)
{
    const WeftSessionState *state = weft_session_state(weft_main_window_session(window));
    GApplication *application = g_application_get_default();
    Job *job = g_memdup2(&plan, sizeof plan);
    g_weak_ref_init(&job->window, window);
    /* A study's page is of its own target, whichever process the timeline has been turned to. */
    job->document = weft_document_ref(
        plan.is_study && state->document->original ? state->document->original : state->document);
    job->request.scope = job->scope =
        plan.scope ? plan.scope : weft_scope_copy(job->document->target);
    job->request.notes = job->notes =
        weft_notes_copy(weft_notebook_state(weft_main_window_notebook(window))->notes);
    job->request.is_narrowed |= job->document->original != NULL;
    job->request.profile = state->profile;
    job->request.is_private = !plan.request.scrub && weft_main_window_is_private(window);
    job->source_folders =
        g_strdupv(weft_application_options(WEFT_APPLICATION(application))->source_folders);
    job->path = g_strdup(path);
    job->toast = g_object_new(ADW_TYPE_TOAST, "title", "Exporting…", "timeout", 0, "priority",
                              ADW_TOAST_PRIORITY_HIGH, NULL);
    weft_build_show_toast(weft_main_window_page(window), g_object_ref(job->toast));
    g_application_hold(application);
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_done, job);
    g_task_set_task_data(task, job, NULL);
    g_task_run_in_thread(task, run);
}

/* The format that the name asks for, if it has these flags. Otherwise, says which endings do. */
static const WeftExportFormat *choose_format(WeftMainWindow *window, const char *path,
                                             uint32_t flags)
{
    const WeftExportFormat *chosen = weft_export_find_format_of_file(path);
    if (chosen && (chosen->flags & flags) == flags)
        return chosen;
    g_autoptr(GString) message =
        g_string_new("The ending of the name chooses the format. Use one of these:");
    for (const WeftExportFormat *format = weft_export_formats(); format->name; format++) {
        if ((format->flags & flags) == flags)
            g_string_append_printf(message, " %s", format->endings);
    }
    g_string_replace(message, "*", "", 0);
    weft_exports_complain(window, message->str);
    return NULL;
}

void weft_exports_selection(WeftMainWindow *window, const char *path)
{
    WeftSession *session = weft_main_window_session(window);
    const WeftExportFormat *format = choose_format(window, path, 0);
    if (format)
        start(window, path,
              (Job){.format = format,
                    .scope = weft_session_create_scope(session),
                    .request.is_narrowed = weft_session_state(session)->threads->len > 0});
}

void weft_exports_page(WeftMainWindow *window, const char *path)
{
    start(window, path,
          (Job){.format = weft_export_find_format("html"),
                .is_study = weft_main_window_shows_comparison(window)});
}

void weft_exports_scrubbed(WeftMainWindow *window, const char *path)
{
    const WeftExportFormat *format = choose_format(window, path, WEFT_FORMAT_SCRUBS);
    if (format)
        start(window, path, (Job){.format = format, .request.scrub = true});
}
