#include "gui/app/record_dialog.h"

#include "analysis/model/text.h"
#include "gui/app/recording.h"
#include "gui/widgets/build.h"
#include "gui/widgets/words.h"

#include <string.h>
#include <unistd.h>

typedef enum {
    A_COMMAND,
    A_PROCESS,
    THE_MACHINE
} Subject;

struct _WeftRecordDialog {
    AdwWindow parent;
    WeftPathHandler on_recorded;
    Subject subject;
    GtkWidget *form;
    GtkWidget *command;
    GtkWidget *folder;
    GtkWidget *process_row;
    GtkWidget *process;
    GtkWidget *output;
    GtkWidget *spinner;
    GtkWidget *status;
    GtkWidget *button;
    WeftRecording *recording;
    char *path;
};

G_DEFINE_FINAL_TYPE(WeftRecordDialog, weft_record_dialog, ADW_TYPE_WINDOW)

static char *read_process_file(const char *pid, const char *name)
{
    g_autofree char *path = g_build_filename("/proc", pid, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* "name (pid)", newest first. Kernel threads have no command line, and are left out. */
static GListModel *list_processes(void)
{
    GtkStringList *list = gtk_string_list_new(NULL);
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *pid; folder && (pid = g_dir_read_name(folder));) {
        g_autofree char *command = g_ascii_isdigit(*pid) ? read_process_file(pid, "cmdline") : NULL;
        g_autofree char *name = command && *command ? read_process_file(pid, "comm") : NULL;
        if (!name || g_ascii_strtoll(pid, NULL, 10) == getpid())
            continue;
        g_autofree char *clean = weft_text_clean(g_strchomp(name), -1);
        g_autofree char *entry = g_strdup_printf("%s (%s)", clean, pid);
        gtk_string_list_splice(list, 0, 0, (const char *const[]){entry, NULL});
    }
    return G_LIST_MODEL(list);
}

static void choose_subject(void *owner, uint32_t subject)
{
    WeftRecordDialog *self = owner;
    self->subject = subject;
    gtk_widget_set_visible(self->command, subject == A_COMMAND);
    adw_preferences_row_set_title(ADW_PREFERENCES_ROW(self->folder),
                                  subject == A_COMMAND ? "Working folder" : "Folder");
    gtk_widget_set_visible(self->process_row, subject == A_PROCESS);
    if (subject == A_PROCESS) {
        g_autoptr(GObject) processes = G_OBJECT(list_processes());
        gtk_drop_down_set_model(GTK_DROP_DOWN(self->process), G_LIST_MODEL(processes));
    }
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

static void on_progress(void *owner, int64_t elapsed, uint64_t samples, uint64_t bytes)
{
    g_autofree char *count = weft_words_count(samples, "sample");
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
        show_state(self, problem, true);
        return;
    }
    self->on_recorded(gtk_window_get_transient_for(GTK_WINDOW(self)), self->path);
    gtk_window_destroy(GTK_WINDOW(self));
}

static GStrv build_subject(WeftRecordDialog *self, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    GtkStringObject *process = gtk_drop_down_get_selected_item(GTK_DROP_DOWN(self->process));
    const char *command = gtk_editable_get_text(GTK_EDITABLE(self->command));
    if (self->subject == THE_MACHINE) {
        g_strv_builder_add(builder, "-a");
    } else if (self->subject == A_PROCESS && process) {
        const char *digits = strrchr(gtk_string_object_get_string(process), '(') + 1;
        g_autofree char *pid = g_strndup(digits, strlen(digits) - 1);
        g_strv_builder_add_many(builder, "-p", pid, NULL);
    } else if (self->subject == A_COMMAND && *command) {
        g_auto(GStrv) words = NULL;
        if (!g_shell_parse_argv(command, NULL, &words, error))
            return NULL;
        g_strv_builder_add(builder, "--");
        g_strv_builder_addv(builder, (const char **)words);
    } else {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, "Name what to record first.");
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
    g_autofree char *folder =
        g_canonicalize_filename(gtk_editable_get_text(GTK_EDITABLE(self->folder)), NULL);
    g_free(self->path);
    self->path = g_canonicalize_filename(gtk_editable_get_text(GTK_EDITABLE(self->output)), folder);
    if (subject)
        self->recording =
            weft_recording_start((const char *const *)subject, folder, self->path,
                                 (WeftRecordingListener){on_progress, on_done, self}, &error);
    gtk_widget_grab_focus(error ? self->command : self->button);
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
    self->process = gtk_drop_down_new(
        NULL, gtk_property_expression_new(GTK_TYPE_STRING_OBJECT, NULL, "string"));
    g_object_set(self->process, "enable-search", true, "valign", GTK_ALIGN_CENTER, NULL);
    weft_build_name(self->process, "The Process to Record");
    self->process_row =
        g_object_new(ADW_TYPE_ACTION_ROW, "title", "Process", "visible", false, NULL);
    adw_action_row_add_suffix(ADW_ACTION_ROW(self->process_row), self->process);
    adw_preferences_group_add(ADW_PREFERENCES_GROUP(group), self->process_row);
    self->folder = add_entry(self, group, "Working folder", folder);
    self->output = add_entry(self, group, "Save as", name);

    GtkWidget *choice = weft_build_choice(
        (const char *const[]){"A Command", "A Running Process", "The Whole Machine", NULL},
        choose_subject, self);
    gtk_widget_set_halign(choice, GTK_ALIGN_CENTER);
    return weft_build_column(16, choice, group, NULL);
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
    GtkWidget *body = weft_build_column(
        16, self->form, weft_build_row(10, self->spinner, self->status, self->button, NULL), NULL);
    adw_window_set_content(
        ADW_WINDOW(self),
        weft_build_column(0, adw_header_bar_new(), weft_build_style(body, "form"), NULL));
    show_state(self, geteuid() != 0 ? "Only the recorder gets root; a command runs as you." : "",
               false);
}

void weft_record_dialog_show(GtkWindow *parent, WeftPathHandler on_recorded)
{
    WeftRecordDialog *self = g_object_new(
        WEFT_TYPE_RECORD_DIALOG, "title", "Record", "transient-for", parent, "modal", true,
        "destroy-with-parent", true, "default-width", 560, "resizable", false, NULL);
    self->on_recorded = on_recorded;
    gtk_window_present(GTK_WINDOW(self));
    gtk_widget_grab_focus(self->command);
}
