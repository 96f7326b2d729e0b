#include "gui/app/record/form.h"

#include "gui/app/record/history.h"
#include "gui/app/record/process_picker.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#include <unistd.h>

#define LONGEST_IN_MENU 64

typedef enum {
    A_COMMAND,
    A_STUDY,
    A_PROCESS,
    THE_MACHINE
} Subject;

#define FOR_STUDY (1 << A_STUDY)
#define FOR_COMMANDS (1 << A_COMMAND | FOR_STUDY)
#define FOR_ALL (~0)

/* The first rows of the table. */
enum {
    COMMAND,
    COUNTS,
    REPEATS,
    FOLDER,
    OUTPUT,
    CPUS,
    FIRST_EXTRA = CPUS,
};

static const struct {
    const char *key; /* in the history; NULL for what is not remembered */
    const char *title;
    const char *option; /* or NULL */
    int subjects;
    bool is_switch;
} fields[] = {
    [COMMAND] = {"command", "", NULL, FOR_COMMANDS, false},
    [COUNTS] = {"counts", "Thread or CPU counts (default for threads: 1,2,4)", NULL, FOR_STUDY,
                false},
    [REPEATS] = {"repeats", "Repeats of each count (default: 3, and up to 9 while in doubt)",
                 "--repeat", FOR_STUDY, false},
    [FOLDER] = {"folder", "", NULL, FOR_ALL, false},
    [OUTPUT] = {NULL, "Save as", NULL, FOR_ALL, false},
    [CPUS] = {"cpus", "Vary the CPUs, for a command that chooses its own thread count", "--cpus",
              FOR_STUDY, true},
    {"control", "Add control runs, to tell the hardware's limits from the program's", "--control",
     FOR_STUDY, true},
    {"discard", "Drop the command's standard output", "--discard-output", FOR_STUDY, true},
    {"jit", "Have Java and Node name the code they generate", "--jit", FOR_COMMANDS, true},
    {"throughput", "Regular expression that finds a rate in the output, to judge by",
     "--throughput", FOR_STUDY, false},
    {"prepare", "Shell command to run before each run, untimed", "--prepare", FOR_STUDY, false},
    {"input", "File for the standard input of each run", "--input", FOR_STUDY, false},
    {"server", "Process id of a server to explain, with the command as its load", "--pid",
     FOR_STUDY, false},
};

#define FIELD_COUNT G_N_ELEMENTS(fields)

struct _WeftRecordForm {
    GtkBox parent;
    Subject subject;
    GtkWidget *choice;
    WeftProcessPicker *picker;
    GtkWidget *rows[FIELD_COUNT];
    GtkWidget *extras;
    GKeyFile *history;
    int recalled; /* the place in the history that the form shows, or -1 */
    char *proposed_output;
};

G_DEFINE_FINAL_TYPE(WeftRecordForm, weft_record_form, GTK_TYPE_BOX)

static bool applies(const WeftRecordForm *self, size_t field)
{
    return fields[field].subjects & 1 << self->subject;
}

static GtkSwitch *switch_of(const WeftRecordForm *self, size_t field)
{
    return GTK_SWITCH(adw_action_row_get_activatable_widget(ADW_ACTION_ROW(self->rows[field])));
}

/* A switch that is off is empty. */
static const char *read_field(const WeftRecordForm *self, size_t field)
{
    if (fields[field].is_switch)
        return gtk_switch_get_active(switch_of(self, field)) ? "true" : "";
    return gtk_editable_get_text(GTK_EDITABLE(self->rows[field]));
}

static void write_field(const WeftRecordForm *self, size_t field, const char *text)
{
    if (fields[field].is_switch)
        gtk_switch_set_active(switch_of(self, field), *text != '\0');
    else
        gtk_editable_set_text(GTK_EDITABLE(self->rows[field]), text);
}

/* A name that the user has typed stays. */
static void propose_output(WeftRecordForm *self)
{
    if (self->proposed_output && !g_str_equal(self->proposed_output, read_field(self, OUTPUT)))
        return;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_free(self->proposed_output);
    self->proposed_output = g_date_time_format(
        now, self->subject == A_STUDY ? "study-%Y%m%d-%H%M%S" : "recording-%Y%m%d-%H%M%S.weft");
    write_field(self, OUTPUT, self->proposed_output);
}

static void choose_subject(void *owner, uint32_t subject)
{
    WeftRecordForm *self = owner;
    self->subject = subject;
    for (size_t i = 0; i < FIELD_COUNT; i++)
        gtk_widget_set_visible(self->rows[i], applies(self, i));
    gtk_widget_set_visible(self->extras, applies(self, COMMAND));
    gtk_widget_set_visible(GTK_WIDGET(self->picker), subject == A_PROCESS);
    g_object_set(self->rows[COMMAND], "title",
                 subject == A_STUDY ? "Command, with {threads} where it takes its thread count"
                                    : "Command, with its arguments",
                 NULL);
    g_object_set(self->rows[FOLDER], "title", applies(self, COMMAND) ? "Working folder" : "Folder",
                 NULL);
    propose_output(self);
    g_signal_emit_by_name(self, "chosen");
}

static char *recall_field(const WeftRecordForm *self, const char *group, size_t field)
{
    char *text = g_key_file_get_string(self->history, group, fields[field].key, NULL);
    return text ? text : g_strdup("");
}

static bool was_study(const WeftRecordForm *self, const char *group)
{
    return g_key_file_get_integer(self->history, group, "subject", NULL) == A_STUDY;
}

static void recall(WeftRecordForm *self, int place)
{
    size_t count = 0;
    g_auto(GStrv) groups = g_key_file_get_groups(self->history, &count);
    if (place < 0 || (size_t)place >= count)
        return;
    self->recalled = place;
    bool has_extras = false;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        g_autofree char *text = fields[i].key ? recall_field(self, groups[place], i) : NULL;
        if (text)
            write_field(self, i, text);
        has_extras |= i >= FIRST_EXTRA && text && *text;
    }
    adw_expander_row_set_expanded(ADW_EXPANDER_ROW(self->extras), has_extras);
    GtkWidget *button = gtk_widget_get_first_child(self->choice);
    button = was_study(self, groups[place]) ? gtk_widget_get_next_sibling(button) : button;
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(button), true);
    choose_subject(self, was_study(self, groups[place]) ? A_STUDY : A_COMMAND);
}

static void on_recall(GtkWidget *form, const char *action G_GNUC_UNUSED, GVariant *place)
{
    recall(WEFT_RECORD_FORM(form), g_variant_get_int32(place));
}

/* As in a shell. Down leaves the field once there is nothing later. */
static gboolean on_command_key(WeftRecordForm *self, unsigned key)
{
    if (key != GDK_KEY_Up && (key != GDK_KEY_Down || self->recalled <= 0))
        return false;
    recall(self, self->recalled + (key == GDK_KEY_Up ? 1 : -1));
    return true;
}

static void offer_history(WeftRecordForm *self)
{
    g_auto(GStrv) groups = g_key_file_get_groups(self->history, NULL);
    g_autoptr(GMenu) menu = g_menu_new();
    for (int i = 0; groups[i]; i++) {
        g_autofree char *command = recall_field(self, groups[i], COMMAND);
        g_autofree char *shortened = weft_label_shorten(command, LONGEST_IN_MENU);
        g_autofree char *label =
            g_strconcat(shortened, was_study(self, groups[i]) ? "  (study)" : NULL, NULL);
        weft_build_menu_item(menu, label, "form.recall", g_variant_new_int32(i));
    }
    GtkWidget *button = g_object_new(
        GTK_TYPE_MENU_BUTTON, "icon-name", "document-open-recent-symbolic", "menu-model", menu,
        "has-frame", false, "valign", GTK_ALIGN_CENTER, "visible", groups[0] != NULL, NULL);
    weft_build_name(button, "Earlier Commands (Up)");
    adw_entry_row_add_suffix(ADW_ENTRY_ROW(self->rows[COMMAND]), button);
    GtkEventController *keys = gtk_event_controller_key_new();
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_command_key), self);
    gtk_widget_add_controller(
        GTK_WIDGET(gtk_editable_get_delegate(GTK_EDITABLE(self->rows[COMMAND]))), keys);
}

static void remember(const WeftRecordForm *self, const char *folder)
{
    g_autoptr(GKeyFile) entry = g_key_file_new();
    g_key_file_set_integer(entry, WEFT_HISTORY_GROUP, "subject", (int)self->subject);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (fields[i].key && applies(self, i) && *read_field(self, i))
            g_key_file_set_string(entry, WEFT_HISTORY_GROUP, fields[i].key, read_field(self, i));
    }
    g_key_file_set_string(entry, WEFT_HISTORY_GROUP, fields[FOLDER].key, folder);
    weft_history_add(entry);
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

static void add_options(const WeftRecordForm *self, GStrvBuilder *builder)
{
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        g_autofree char *value = expand_home(read_field(self, i));
        const char *option = fields[i].option;
        if (i == COUNTS)
            option = *read_field(self, CPUS) ? "--cpus" : "--threads";
        if (!option || !applies(self, i) || !*value)
            continue;
        g_autofree char *word = g_strconcat(option, fields[i].is_switch ? NULL : "=", value, NULL);
        g_strv_builder_add(builder, word);
    }
}

static GStrv build_subject(const WeftRecordForm *self, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const int pid = weft_process_picker_pid(self->picker);
    const char *command = read_field(self, COMMAND);
    add_options(self, builder);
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

void weft_record_plan_deinit(WeftRecordPlan *plan)
{
    g_clear_pointer(&plan->subject, g_strfreev);
    g_clear_pointer(&plan->folder, g_free);
    g_clear_pointer(&plan->output, g_free);
}

bool weft_record_form_submit(WeftRecordForm *self, WeftRecordPlan *plan, GError **error)
{
    weft_record_plan_deinit(plan);
    *plan = (WeftRecordPlan){self->subject == A_STUDY, applies(self, COMMAND),
                             build_subject(self, error), read_path(self->rows[FOLDER], NULL), NULL};
    plan->output = read_path(self->rows[OUTPUT], plan->folder);
    if (plan->subject && plan->has_command)
        remember(self, plan->folder);
    return plan->subject != NULL;
}

bool weft_record_form_is_study(WeftRecordForm *self)
{
    return self->subject == A_STUDY;
}

/* Activating the button would press it only after a moment's animation. */
static void activate_default(GtkWidget *row)
{
    g_signal_emit_by_name(gtk_window_get_default_widget(GTK_WINDOW(gtk_widget_get_root(row))),
                          "clicked");
}

static GtkWidget *build_field(size_t field)
{
    GtkWidget *row =
        g_object_new(fields[field].is_switch ? ADW_TYPE_ACTION_ROW : ADW_TYPE_ENTRY_ROW,
                     "use-markup", false, "title", fields[field].title, NULL);
    if (!fields[field].is_switch) {
        g_signal_connect(row, "entry-activated", G_CALLBACK(activate_default), NULL);
        return row;
    }
    GtkWidget *toggle = g_object_new(GTK_TYPE_SWITCH, "valign", GTK_ALIGN_CENTER, NULL);
    adw_action_row_add_suffix(ADW_ACTION_ROW(row), toggle);
    adw_action_row_set_activatable_widget(ADW_ACTION_ROW(row), toggle);
    return row;
}

static gboolean weft_record_form_grab_focus(GtkWidget *widget)
{
    WeftRecordForm *self = WEFT_RECORD_FORM(widget);
    return self->subject != THE_MACHINE &&
           gtk_widget_grab_focus(self->subject == A_PROCESS ? GTK_WIDGET(self->picker)
                                                            : self->rows[COMMAND]);
}

static void weft_record_form_finalize(GObject *object)
{
    g_key_file_unref(WEFT_RECORD_FORM(object)->history);
    g_free(WEFT_RECORD_FORM(object)->proposed_output);
    G_OBJECT_CLASS(weft_record_form_parent_class)->finalize(object);
}

static void weft_record_form_class_init(WeftRecordFormClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_record_form_finalize;
    GTK_WIDGET_CLASS(class)->grab_focus = weft_record_form_grab_focus;
    gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "form.recall", "i", on_recall);
    g_signal_new("chosen", WEFT_TYPE_RECORD_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 0);
}

static void weft_record_form_init(WeftRecordForm *self)
{
    GtkWidget *group = adw_preferences_group_new();
    self->extras = g_object_new(ADW_TYPE_EXPANDER_ROW, "title", "More Options", NULL);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        self->rows[i] = build_field(i);
        if (i < FIRST_EXTRA)
            adw_preferences_group_add(ADW_PREFERENCES_GROUP(group), self->rows[i]);
        else
            adw_expander_row_add_row(ADW_EXPANDER_ROW(self->extras), self->rows[i]);
    }
    adw_preferences_group_add(ADW_PREFERENCES_GROUP(group), self->extras);
    g_autofree char *here = g_get_current_dir();
    g_autofree char *folder =
        g_filename_display_name(access(here, W_OK) == 0 ? here : g_get_home_dir());
    write_field(self, FOLDER, folder);
    self->history = weft_history_load();
    self->recalled = -1;
    offer_history(self);

    self->choice =
        weft_build_choice((const char *const[]){"A Command", "A Scaling Study", "A Running Process",
                                                "The Whole Machine", NULL},
                          choose_subject, self);
    gtk_widget_set_halign(self->choice, GTK_ALIGN_CENTER);
    self->picker = weft_process_picker_new();
    gtk_box_append(GTK_BOX(self), self->choice);
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->picker));
    gtk_box_append(GTK_BOX(self), group);
    choose_subject(self, A_COMMAND);
}

WeftRecordForm *weft_record_form_new(void)
{
    return g_object_new(WEFT_TYPE_RECORD_FORM, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                        16, NULL);
}
