#include "gui/app/notes/editor.h"

#include "analysis/export/note_place.h"
#include "analysis/model/text.h"
#include "gui/state/navigation.h"
#include "gui/widgets/build.h"

#define LONGEST_NAME 500
#define MOST_PLACES 4

struct _WeftNoteEditor {
    GtkPopover parent;
    WeftCanvas *canvas; /* its sibling */
    WeftNotebook *notebook;
    AdwBin *choice;
    GtkWidget *entry;
    GtkWidget *place_label;
    GtkWidget *delete;
    WeftNote places[MOST_PLACES]; /* that the note could be on, without names */
    WeftNote note;                /* with the name that it had, or NULL if it is new */
    bool is_open;
};

G_DEFINE_FINAL_TYPE(WeftNoteEditor, weft_note_editor, GTK_TYPE_POPOVER)

static void show_place(WeftNoteEditor *self)
{
    const WeftSessionState *state = self->canvas->state;
    GtkWidget *canvas = GTK_WIDGET(self->canvas);
    g_autofree char *place = weft_note_describe_place(&self->note, state->trace);
    gtk_label_set_text(GTK_LABEL(self->place_label), place);
    const WeftAxis axis = weft_axis_of_widget(canvas, state->view);
    const WeftRange range = weft_note_range(&self->note, state->trace);
    const double left = CLAMP(weft_axis_x(axis, range.from), 0, axis.width);
    const double right = CLAMP(weft_axis_x(axis, range.to), 0, axis.width);
    GtkAllocation box;
    gtk_widget_get_allocation(canvas, &box);
    gtk_popover_set_pointing_to(
        GTK_POPOVER(self),
        &(GdkRectangle){WEFT_GUTTER_WIDTH + (int)((left + right) / 2), box.y + box.height, 1, 1});
}

static void choose_place(void *owner, uint32_t index)
{
    WeftNoteEditor *self = owner;
    self->note = self->places[index];
    show_place(self);
    gtk_entry_grab_focus_without_selecting(GTK_ENTRY(self->entry));
}

static void open_on(WeftNoteEditor *self, const WeftNote *note, GtkWidget *choice)
{
    g_free(self->note.name);
    self->note = (WeftNote){g_strdup(note->name), note->start, note->end, note->tid};
    self->is_open = true;
    adw_bin_set_child(self->choice, choice);
    gtk_widget_set_visible(GTK_WIDGET(self->choice), choice != NULL);
    gtk_widget_set_visible(self->delete, note->name != NULL);
    gtk_entry_set_max_length(
        GTK_ENTRY(self->entry),
        note->name && g_utf8_strlen(note->name, -1) > LONGEST_NAME ? 0 : LONGEST_NAME);
    gtk_editable_set_text(GTK_EDITABLE(self->entry), note->name ? note->name : "");
    show_place(self);
    gtk_popover_popup(GTK_POPOVER(self));
    gtk_widget_grab_focus(self->entry);
}

void weft_note_editor_edit(WeftNoteEditor *self, const WeftNote *note)
{
    if (!self->is_open)
        open_on(self, note, NULL);
}

void weft_note_editor_add(WeftNoteEditor *self)
{
    const WeftSessionState *state = self->canvas->state;
    const WeftTrace *trace = state->trace;
    const int64_t *markers = state->markers;
    const int64_t focus = weft_navigate_focus(state);
    const int64_t instant = CLAMP(focus, trace->range.from, trace->range.to);
    const bool has_span = state->span.thread != WEFT_NONE;
    const struct {
        const char *label;
        WeftRange range;
        int32_t tid;
        bool is_possible;
    } places[MOST_PLACES] = {
        {"Span", has_span ? weft_span_range(trace, state->span) : (WeftRange){0},
         has_span ? trace->threads[state->span.thread].tid : WEFT_NO_NOTE_TID, has_span},
        {"Range", state->selection, WEFT_NO_NOTE_TID, weft_range_length(state->selection) > 0},
        {"A to B",
         {MIN(markers[0], markers[1]), MAX(markers[0], markers[1])},
         WEFT_NO_NOTE_TID,
         markers[0] != WEFT_NO_TIME && markers[1] != WEFT_NO_TIME},
        {"Instant", {instant, instant}, WEFT_NO_NOTE_TID, true},
    };
    if (self->is_open)
        return;
    const char *labels[MOST_PLACES + 1] = {NULL};
    uint32_t count = 0;
    for (size_t i = 0; i < MOST_PLACES; i++) {
        if (!places[i].is_possible)
            continue;
        labels[count] = places[i].label;
        self->places[count++] =
            (WeftNote){NULL, MAX(places[i].range.from - trace->range.from, 0),
                       MAX(places[i].range.to - trace->range.from, 0), places[i].tid};
    }
    open_on(self, &self->places[0],
            count > 1 ? weft_build_choice(labels, choose_place, self) : NULL);
}

/* What was typed is kept however the popover closes, unless that is by Esc. */
static void on_closed(WeftNoteEditor *self)
{
    g_autofree char *typed = g_strdup(gtk_editable_get_text(GTK_EDITABLE(self->entry)));
    g_autofree char *name = weft_text_clean(g_strstrip(g_strdelimit(typed, "\t\r\n", ' ')), -1);
    if (self->is_open && *name && g_strcmp0(name, self->note.name) != 0)
        weft_notebook_replace(self->notebook, self->note.name ? &self->note : NULL,
                              &(WeftNote){name, self->note.start, self->note.end, self->note.tid});
    self->is_open = false;
}

static void close_editor(WeftNoteEditor *self)
{
    gtk_popover_popdown(GTK_POPOVER(self));
    gtk_widget_grab_focus(GTK_WIDGET(self->canvas));
}

static gboolean on_key(WeftNoteEditor *self, unsigned key)
{
    if (key != GDK_KEY_Escape)
        return false;
    self->is_open = false;
    close_editor(self);
    return true;
}

static void on_delete(WeftNoteEditor *self)
{
    self->is_open = false;
    close_editor(self);
    gtk_widget_activate_action_variant(GTK_WIDGET(self->canvas), "notes.delete",
                                       weft_note_to_variant(&self->note));
}

static void weft_note_editor_finalize(GObject *object)
{
    g_free(WEFT_NOTE_EDITOR(object)->note.name);
    g_object_unref(WEFT_NOTE_EDITOR(object)->notebook);
    G_OBJECT_CLASS(weft_note_editor_parent_class)->finalize(object);
}

static void weft_note_editor_class_init(WeftNoteEditorClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_note_editor_finalize;
}

static void weft_note_editor_init(WeftNoteEditor *self)
{
    self->choice = ADW_BIN(weft_build_style(adw_bin_new(), "compact"));
    self->entry = g_object_new(GTK_TYPE_ENTRY, "placeholder-text", "Name of the note",
                               "width-chars", 34, "hexpand", true, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->entry), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Name of the note", -1);
    self->place_label = weft_build_label(NULL, "dim-label small numeric");
    self->delete = weft_build_icon_button("user-trash-symbolic", "Delete the Note");
    GtkWidget *save = weft_build_style(gtk_button_new_with_label("Save"), "suggested-action");
    g_signal_connect_swapped(self->entry, "activate", G_CALLBACK(close_editor), self);
    g_signal_connect_swapped(save, "clicked", G_CALLBACK(close_editor), self);
    g_signal_connect_swapped(self->delete, "clicked", G_CALLBACK(on_delete), self);
    g_signal_connect(self, "closed", G_CALLBACK(on_closed), NULL);
    GtkEventController *keys = gtk_event_controller_key_new();
    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
    gtk_popover_set_child(
        GTK_POPOVER(self),
        weft_build_column(8, weft_build_row(6, self->entry, save, self->delete, NULL), self->choice,
                          self->place_label, NULL));
}

WeftNoteEditor *weft_note_editor_new(WeftCanvas *canvas, WeftNotebook *notebook)
{
    WeftNoteEditor *self = g_object_new(WEFT_TYPE_NOTE_EDITOR, "hexpand", false, NULL);
    self->canvas = canvas;
    self->notebook = g_object_ref(notebook);
    gtk_widget_set_parent(GTK_WIDGET(self), gtk_widget_get_parent(GTK_WIDGET(canvas)));
    return self;
}
