#include "gui/app/record/record_dialog.h"

#include "gui/app/record/process_picker.h"
#include "gui/app/record/recording.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#include <unistd.h>

typedef enum {
    A_COMMAND,
    A_PROCESS,
    THE_MACHINE
} Subject;

struct _WeftRecordDialog {
    AdwWindow parent;
    Subject subject;
    GtkWidget *form;
    GtkWidget *command;
    GtkWidget *folder;
    WeftProcessPicker *picker;
    GtkWidget *output;
    GtkWidget *spinner;
    GtkWidget *status;
    GtkWidget *button;
    WeftRecording *recording;
    char *path;
};

G_DEFINE_FINAL_TYPE(WeftRecordDialog, weft_record_dialog, ADW_TYPE_WINDOW)

static const char *explain_rights(void)
{
    if (weft_recording_asks_for_root())
        return "Only the recorder gets root; a command runs as you.";
    return geteuid() == 0 ? "" : "Without pkexec, this records only what an ordinary user may.";
}

static void show_state(WeftRecordDialog *self, const char *status, bool is_problem)
{
    const bool is_recording = self->recording != NULL;
    gtk_label_set_text(GTK_LABEL(self->status), status);
    gtk_widget_set_css_classes(
        self->status, (const char *[]){"numeric", is_problem ? "error" : "dim-label", NULL});
    gtk_widget_set_sensitive(self->form, !is_recording);
    g_object_set(self->spinner, "visible", is_recording, "spinning", is_recording, NULL);
    gtk_button_set_label(GTK_BUTTON(self->button), is_recording ? "Stop" : "Start Recording");
    gtk_widget_remove_css_class(self->button,
                                is_recording ? "suggested-action" : "destructive-action");
    gtk_widget_add_css_class(self->button,
                             is_recording ? "destructive-action" : "suggested-action");
}

static void focus_subject(WeftRecordDialog *self)
{
    GtkWidget *const widgets[] = {[A_COMMAND] = self->command,
                                  [A_PROCESS] = GTK_WIDGET(self->picker),
                                  [THE_MACHINE] = self->button};
    gtk_widget_grab_focus(widgets[self->subject]);
}

static void choose_subject(void *owner, uint32_t subject)
{
    WeftRecordDialog *self = owner;
    self->subject = subject;
    gtk_widget_set_visible(self->command, subject == A_COMMAND);
    adw_preferences_row_set_title(ADW_PREFERENCES_ROW(self->folder),
                                  subject == A_COMMAND ? "Working folder" : "Folder");
    gtk_widget_set_visible(GTK_WIDGET(self->picker), subject == A_PROCESS);
    show_state(self, explain_rights(), false);
    focus_subject(self);
}

static void on_progress(void *owner, int64_t elapsed, uint64_t samples, uint64_t bytes)
{
    g_autofree char *count = weft_label_count(samples, "sample");
    g_autofree char *size = g_format_size(bytes);
    g_autofree char *status =
        g_strdup_printf("Recording: %.1f s, %s, %s", (double)elapsed / 1e9, count, size);
    show_state(owner, status, false);
}

static void on_done(void *owner, const char *problem)
{
    WeftRecordDialog *self = owner;
    g_clear_pointer(&self->recording, weft_recording_destroy);
    if (problem) {
        g_autofree char *sentence = weft_label_sentence(problem);
        show_state(self, sentence, true);
        focus_subject(self);
        return;
    }
    gtk_widget_activate_action(GTK_WIDGET(gtk_window_get_transient_for(GTK_WINDOW(self))),
                               "win.open-path", "^ay", self->path);
    gtk_window_destroy(GTK_WINDOW(self));
}

/* No shell sees what is typed here, so a leading tilde is read as a shell would read it. */
static char *expand_home(const char *word)
{
    const bool is_home = g_str_equal(word, "~") || g_str_has_prefix(word, "~/");
    return is_home ? g_strconcat(g_get_home_dir(), word + 1, NULL) : g_strdup(word);
}

static char *read_path(GtkWidget *entry, const char *relative_to)
{
    g_autofree char *path = expand_home(gtk_editable_get_text(GTK_EDITABLE(entry)));
    return g_canonicalize_filename(path, relative_to);
}

static bool add_command(GStrvBuilder *builder, const char *command, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, error))
        return false;
    g_strv_builder_add(builder, "--");
    for (char **word = words; *word; word++) {
        g_autofree char *expanded = expand_home(*word);
        g_strv_builder_add(builder, expanded);
    }
    return true;
}

static GStrv build_subject(WeftRecordDialog *self, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const int pid = weft_process_picker_pid(self->picker);
    const char *command = gtk_editable_get_text(GTK_EDITABLE(self->command));
    if (self->subject == THE_MACHINE) {
        g_strv_builder_add(builder, "-a");
    } else if (self->subject == A_PROCESS && pid != 0) {
        g_autofree char *digits = g_strdup_printf("%d", pid);
        g_strv_builder_add_many(builder, "-p", digits, NULL);
    } else if (self->subject == A_PROCESS || !*command) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                            self->subject == A_PROCESS ? "Choose a process first."
                                                       : "Type a command first.");
        return NULL;
    } else if (!add_command(builder, command, error)) {
        return NULL;
    }
    return g_strv_builder_end(builder);
}

static void start_or_stop(WeftRecordDialog *self)
{
    if (self->recording) {
        weft_recording_stop(self->recording);
        show_state(self, "Finishing the file…", false);
        return;
    }
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) subject = build_subject(self, &error);
    g_autofree char *folder = read_path(self->folder, NULL);
    g_free(self->path);
    self->path = read_path(self->output, folder);
    if (subject)
        self->recording =
            weft_recording_start((const char *const *)subject, folder, self->path,
                                 (WeftRecordingListener){on_progress, on_done, self}, &error);
    if (error)
        focus_subject(self);
    else
        gtk_widget_grab_focus(self->button);
    show_state(self, error ? error->message : "Starting…", error != NULL);
}

static GtkWidget *add_entry(WeftRecordDialog *self, GtkWidget *group, const char *title,
                            const char *text)
{
    GtkWidget *row = g_object_new(ADW_TYPE_ENTRY_ROW, "title", title, "text", text, NULL);
    g_signal_connect_swapped(row, "entry-activated", G_CALLBACK(start_or_stop), self);
    adw_preferences_group_add(ADW_PREFERENCES_GROUP(group), row);
    return row;
}

static GtkWidget *build_form(WeftRecordDialog *self)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *folder =
        g_filename_display_name(access(here, W_OK) == 0 ? here : g_get_home_dir());
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *name = g_date_time_format(now, "recording-%Y%m%d-%H%M%S.weft");

    GtkWidget *group = adw_preferences_group_new();
    self->command = add_entry(self, group, "Command, with its arguments", "");
    self->folder = add_entry(self, group, "Working folder", folder);
    self->output = add_entry(self, group, "Save as", name);

    GtkWidget *choice = weft_build_choice(
        (const char *const[]){"A Command", "A Running Process", "The Whole Machine", NULL},
        choose_subject, self);
    gtk_widget_set_halign(choice, GTK_ALIGN_CENTER);
    self->picker = weft_process_picker_new();
    gtk_widget_set_visible(GTK_WIDGET(self->picker), false);
    return weft_build_column(16, choice, self->picker, group, NULL);
}

static void weft_record_dialog_dispose(GObject *object)
{
    WeftRecordDialog *self = WEFT_RECORD_DIALOG(object);
    g_clear_pointer(&self->recording, weft_recording_destroy);
    g_clear_pointer(&self->path, g_free);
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
    self->form = build_form(self);
    self->spinner = gtk_spinner_new();
    self->status = weft_build_expand(weft_build_paragraph(NULL, NULL));
    gtk_label_set_max_width_chars(GTK_LABEL(self->status), 30);
    self->button = g_object_new(GTK_TYPE_BUTTON, "valign", GTK_ALIGN_END, NULL);
    g_signal_connect_swapped(self->button, "clicked", G_CALLBACK(start_or_stop), self);
    gtk_window_set_default_widget(GTK_WINDOW(self), self->button);
    GtkWidget *body = weft_build_column(
        16, self->form, weft_build_row(10, self->spinner, self->status, self->button, NULL), NULL);
    adw_window_set_content(
        ADW_WINDOW(self),
        weft_build_column(0, adw_header_bar_new(), weft_build_style(body, "form"), NULL));
    show_state(self, explain_rights(), false);
}

void weft_record_dialog_show(GtkWindow *parent)
{
    WeftRecordDialog *self = g_object_new(
        WEFT_TYPE_RECORD_DIALOG, "title", "Record", "transient-for", parent, "modal", true,
        "destroy-with-parent", true, "default-width", 640, "resizable", false, NULL);
    gtk_window_present(GTK_WINDOW(self));
    focus_subject(self);
}
