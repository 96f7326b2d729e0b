#include "gui/app/record/record_dialog.h"

#include "gui/app/record/form.h"
#include "gui/app/record/output_view.h"
#include "gui/app/record/recording.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#include <unistd.h>

/* In pixels. With these, the dialog fits on a screen that is 700 high. */
#define WIDTH 700
#define TALLEST_FORM 540
#define TALLEST_FORM_OVER_OUTPUT 340
#define OUTPUT_HEIGHT 320
#define OUTPUT_HEIGHT_UNDER_FORM 130

struct _WeftRecordDialog {
    AdwWindow parent;
    WeftRecordForm *form;
    GtkWidget *scroller; /* of the form */
    GtkWidget *output;
    GtkWidget *bar;
    GtkWidget *spinner;
    GtkWidget *status;
    GtkWidget *open_button;
    GtkWidget *button;
    WeftRecordPlan plan;
    WeftRecording *recording;
    bool is_stopping;
};

G_DEFINE_FINAL_TYPE(WeftRecordDialog, weft_record_dialog, ADW_TYPE_WINDOW)

static const char *explain_rights(void)
{
    if (weft_recording_asks_for_root())
        return "Only the recorder gets root; a command runs as you.";
    return geteuid() == 0 ? "" : "Without pkexec, this records only what an ordinary user may.";
}

static const char *label_button(const WeftRecordDialog *self)
{
    if (weft_record_form_is_study(self->form))
        return self->recording ? "Cancel" : "Start the Study";
    return self->recording ? "Stop" : "Start Recording";
}

/* While a command runs, its output takes the form's place. */
static void show_state(WeftRecordDialog *self, const char *status, bool is_problem)
{
    const bool is_recording = self->recording != NULL;
    const bool has_output = gtk_widget_get_visible(self->output);
    gtk_label_set_text(GTK_LABEL(self->status), status);
    gtk_widget_set_css_classes(
        self->status, (const char *[]){"numeric", is_problem ? "error" : "dim-label", NULL});
    g_object_set(self->scroller, "sensitive", !is_recording, "visible",
                 !is_recording || !has_output, "max-content-height",
                 has_output ? TALLEST_FORM_OVER_OUTPUT : TALLEST_FORM, NULL);
    gtk_widget_set_size_request(self->output, -1,
                                is_recording ? OUTPUT_HEIGHT : OUTPUT_HEIGHT_UNDER_FORM);
    gtk_widget_set_visible(self->bar, is_recording && self->plan.is_study);
    /* It would take CPU time from a study, which measures that. */
    g_object_set(self->spinner, "visible", is_recording && !self->plan.is_study, "spinning",
                 is_recording, NULL);
    gtk_button_set_label(GTK_BUTTON(self->button), label_button(self));
    gtk_widget_remove_css_class(self->button,
                                is_recording ? "suggested-action" : "destructive-action");
    gtk_widget_add_css_class(self->button,
                             is_recording ? "destructive-action" : "suggested-action");
}

static void show_form(WeftRecordDialog *self, const char *problem)
{
    g_autofree char *sentence = weft_label_sentence(problem ? problem : explain_rights());
    show_state(self, sentence, problem != NULL);
    if (!gtk_widget_grab_focus(GTK_WIDGET(self->form)))
        gtk_widget_grab_focus(self->button);
}

static void start_afresh(WeftRecordDialog *self)
{
    gtk_widget_set_visible(self->output, false);
    gtk_widget_set_visible(self->open_button, false);
    show_form(self, NULL);
}

static char *describe_progress(const WeftProgress *progress, bool is_study)
{
    if (is_study && progress->runs_planned > 0)
        return g_strdup_printf("%u of %u runs are done", progress->runs_done,
                               progress->runs_planned);
    if (is_study || progress->elapsed == 0)
        return g_strdup(is_study ? "Waiting for the first run…" : "Starting…");
    g_autofree char *count = weft_label_count(progress->samples, "sample");
    g_autofree char *size = g_format_size(progress->bytes);
    return g_strdup_printf("Recording: %.1f s, %s, %s", (double)progress->elapsed / 1e9, count,
                           size);
}

static void on_progress(void *owner)
{
    WeftRecordDialog *self = owner;
    const WeftTranscript *transcript = weft_recording_transcript(self->recording);
    const WeftProgress *progress = &transcript->progress;
    g_autofree char *text = weft_transcript_text(transcript);
    g_autofree char *status = describe_progress(progress, self->plan.is_study);
    weft_output_view_set_text(self->output, text);
    gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(self->bar),
                                  (double)progress->runs_done / MAX(progress->runs_planned, 1));
    if (!self->is_stopping)
        gtk_label_set_text(GTK_LABEL(self->status), status);
}

static void open_result(WeftRecordDialog *self, const char *output)
{
    weft_main_window_open_recorded(WEFT_MAIN_WINDOW(gtk_window_get_transient_for(GTK_WINDOW(self))),
                                   self->plan.output, output);
    gtk_window_destroy(GTK_WINDOW(self));
}

static void open_finished_runs(WeftRecordDialog *self)
{
    open_result(self, NULL);
}

static void on_done(void *owner, const char *problem)
{
    WeftRecordDialog *self = owner;
    g_autofree char *text = weft_transcript_text(weft_recording_transcript(self->recording));
    gtk_widget_set_visible(self->open_button,
                           problem && weft_recording_has_written(self->recording));
    g_clear_pointer(&self->recording, weft_recording_destroy);
    if (!problem) {
        open_result(self, self->plan.has_command ? text : NULL);
        return;
    }
    /* Weft's own message has a place already. */
    g_autofree char *message = g_strconcat("weft: ", problem, NULL);
    char *repeated = g_strrstr(text, message);
    if (repeated)
        *repeated = '\0';
    weft_output_view_set_text(self->output, g_strchomp(text));
    gtk_widget_set_visible(self->output, *text != '\0');
    show_form(self, problem);
}

static void start_or_stop(WeftRecordDialog *self)
{
    WeftRecordPlan *plan = &self->plan;
    self->is_stopping = self->recording != NULL;
    if (self->is_stopping) {
        weft_recording_stop(self->recording);
        show_state(self, plan->is_study ? "Cancelling…" : "Finishing the file…", false);
        return;
    }
    g_autoptr(GError) error = NULL;
    start_afresh(self);
    if (weft_record_form_submit(self->form, plan, &error))
        self->recording = weft_recording_start(
            plan->is_study, (const char *const *)plan->subject, plan->folder, plan->output,
            (WeftRecordingListener){on_progress, on_done, self}, &error);
    if (error) {
        show_form(self, error->message);
        return;
    }
    gtk_widget_grab_focus(self->button);
    gtk_widget_set_visible(self->output, plan->has_command);
    show_state(self, "", false);
    on_progress(self);
}

static void weft_record_dialog_dispose(GObject *object)
{
    WeftRecordDialog *self = WEFT_RECORD_DIALOG(object);
    g_clear_pointer(&self->recording, weft_recording_destroy);
    weft_record_plan_deinit(&self->plan);
    G_OBJECT_CLASS(weft_record_dialog_parent_class)->dispose(object);
}

static void weft_record_dialog_class_init(WeftRecordDialogClass *class)
{
    G_OBJECT_CLASS(class)->dispose = weft_record_dialog_dispose;
    gtk_widget_class_add_binding_action(GTK_WIDGET_CLASS(class), GDK_KEY_Escape, 0, "window.close",
                                        NULL);
}

static void weft_record_dialog_init(WeftRecordDialog *self)
{
    self->form = weft_record_form_new();
    g_signal_connect_swapped(self->form, "chosen", G_CALLBACK(start_afresh), self);
    self->scroller = weft_build_scroller(weft_build_style(GTK_WIDGET(self->form), "record-form"));
    g_object_set(self->scroller, "propagate-natural-height", true, "overlay-scrolling", false,
                 NULL);
    g_object_set(gtk_widget_get_parent(GTK_WIDGET(self->form)), "scroll-to-focus", true, NULL);
    self->output = weft_output_view_new();
    gtk_scrolled_window_set_has_frame(GTK_SCROLLED_WINDOW(self->output), true);
    self->bar = gtk_progress_bar_new();
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->bar), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Runs that are done", -1);
    self->spinner = gtk_spinner_new();
    self->status = weft_build_expand(weft_build_paragraph(NULL, NULL));
    gtk_label_set_max_width_chars(GTK_LABEL(self->status), 30);
    self->open_button = g_object_new(GTK_TYPE_BUTTON, "label", "Open the Finished Runs", "valign",
                                     GTK_ALIGN_END, NULL);
    g_signal_connect_swapped(self->open_button, "clicked", G_CALLBACK(open_finished_runs), self);
    self->button = g_object_new(GTK_TYPE_BUTTON, "valign", GTK_ALIGN_END, NULL);
    g_signal_connect_swapped(self->button, "clicked", G_CALLBACK(start_or_stop), self);
    gtk_window_set_default_widget(GTK_WINDOW(self), self->button);
    GtkWidget *body = weft_build_column(
        12, self->scroller, self->output, self->bar,
        weft_build_row(10, self->spinner, self->status, self->open_button, self->button, NULL),
        NULL);
    adw_window_set_content(
        ADW_WINDOW(self),
        weft_build_column(0, adw_header_bar_new(), weft_build_style(body, "form"), NULL));
}

void weft_record_dialog_show(WeftMainWindow *parent)
{
    WeftRecordDialog *self = g_object_new(
        WEFT_TYPE_RECORD_DIALOG, "title", "Record", "transient-for", parent, "modal", true,
        "destroy-with-parent", true, "default-width", WIDTH, "resizable", false, NULL);
    start_afresh(self);
    gtk_window_present(GTK_WINDOW(self));
}
