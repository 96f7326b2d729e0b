#include "gui/app/record/process_picker.h"

#include "gui/app/record/processes.h"
#include "gui/panels/table/table.h"
#include "gui/widgets/build.h"

#include <string.h>

#define TABLE_HEIGHT 220

enum {
    NAME,
    PID,
    THREADS,
    CPU_TIME,
    COMMAND
};

static const WeftColumn columns[] = {
    {"Process", WEFT_COLUMN_TEXT, 130},  {"PID", WEFT_COLUMN_NUMBER, 72},
    {"Threads", WEFT_COLUMN_NUMBER, 72}, {"CPU Time", WEFT_COLUMN_NUMBER, 84},
    {"Command", WEFT_COLUMN_TEXT, 0},    {0},
};

struct _WeftProcessPicker {
    GtkBox parent;
    GtkWidget *search;
    WeftTable *table;
    GArray *processes; /* WeftRunningProcess; NULL until it is first seen */
    GPtrArray *rows;   /* those that the search leaves */
};

G_DEFINE_FINAL_TYPE(WeftProcessPicker, weft_process_picker, GTK_TYPE_BOX)

static void fill(void *owner, uint32_t row, uint32_t column, WeftCell *cell)
{
    const WeftRunningProcess *process = g_ptr_array_index(((WeftProcessPicker *)owner)->rows, row);
    if (column == PID) {
        cell->text = g_strdup_printf("%d", process->pid);
        cell->value = process->pid;
    } else if (column == THREADS) {
        weft_cell_set_count(cell, process->thread_count);
    } else if (column == CPU_TIME) {
        weft_cell_set_duration(cell, process->cpu_time);
    } else {
        cell->text = g_strdup(column == NAME ? process->name : process->command);
    }
}

static void narrow_down(WeftProcessPicker *self)
{
    g_autofree char *sought =
        g_strstrip(g_strdup(gtk_editable_get_text(GTK_EDITABLE(self->search))));
    g_ptr_array_set_size(self->rows, 0);
    for (guint i = 0; i < self->processes->len; i++) {
        WeftRunningProcess *process = &g_array_index(self->processes, WeftRunningProcess, i);
        g_autofree char *pid = g_strdup_printf("%d", process->pid);
        if (g_str_equal(pid, sought) || strcasestr(process->name, sought) ||
            strcasestr(process->command, sought))
            g_ptr_array_add(self->rows, process);
    }
    weft_table_show(self->table, (WeftSlice){0, self->rows->len});
    if (*sought && self->rows->len == 1)
        weft_table_go_to(self->table, 0);
}

static void activate_row(void *owner, uint32_t row G_GNUC_UNUSED)
{
    gtk_widget_activate_default(owner);
}

static void weft_process_picker_map(GtkWidget *widget)
{
    WeftProcessPicker *self = WEFT_PROCESS_PICKER(widget);
    g_clear_pointer(&self->processes, g_array_unref);
    self->processes = weft_processes_list();
    narrow_down(self);
    GTK_WIDGET_CLASS(weft_process_picker_parent_class)->map(widget);
}

static gboolean weft_process_picker_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(WEFT_PROCESS_PICKER(widget)->search);
}

static void weft_process_picker_finalize(GObject *object)
{
    WeftProcessPicker *self = WEFT_PROCESS_PICKER(object);
    g_ptr_array_unref(self->rows);
    g_clear_pointer(&self->processes, g_array_unref);
    G_OBJECT_CLASS(weft_process_picker_parent_class)->finalize(object);
}

static void weft_process_picker_class_init(WeftProcessPickerClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_process_picker_finalize;
    GTK_WIDGET_CLASS(class)->map = weft_process_picker_map;
    GTK_WIDGET_CLASS(class)->grab_focus = weft_process_picker_grab_focus;
}

static void weft_process_picker_init(WeftProcessPicker *self)
{
    static const WeftTableKind kind = {
        .name = "Processes",
        .columns = columns,
        .is_sortable = true,
        .fill = fill,
        .activate = activate_row,
    };
    self->rows = g_ptr_array_new();
    self->search = weft_build_search("Search by name, command or PID");
    self->table = weft_table_new(&kind, self);
    gtk_widget_set_size_request(GTK_WIDGET(self->table), -1, TABLE_HEIGHT);
    /* "search-changed" comes after a pause, by when Enter may have been pressed. */
    g_signal_connect_swapped(self->search, "changed", G_CALLBACK(narrow_down), self);
    g_signal_connect(self->search, "activate", G_CALLBACK(gtk_widget_activate_default), NULL);
    gtk_box_append(GTK_BOX(self), self->search);
    gtk_box_append(GTK_BOX(self), g_object_new(GTK_TYPE_FRAME, "child", self->table, NULL));
}

WeftProcessPicker *weft_process_picker_new(void)
{
    return g_object_new(WEFT_TYPE_PROCESS_PICKER, "orientation", GTK_ORIENTATION_VERTICAL,
                        "spacing", 8, NULL);
}

int weft_process_picker_pid(WeftProcessPicker *self)
{
    const uint32_t row = weft_table_selected(self->table);
    return row != WEFT_NONE ? ((WeftRunningProcess *)g_ptr_array_index(self->rows, row))->pid : 0;
}
