#include "gui/app/notes/list.h"

#include "analysis/export/note_place.h"
#include "gui/widgets/build.h"

#define WIDTH 420
#define NAME_CHARACTERS 38
#define TALLEST 400

struct _WeftNoteList {
    GtkPopover parent;
    WeftDocument *document;
    WeftNotebook *notebook;
    GArray *shown; /* the notes that the rows were made for */
    GtkListBox *rows;
    GtkWidget *hint;
    GtkWidget *add;
};

G_DEFINE_FINAL_TYPE(WeftNoteList, weft_note_list, GTK_TYPE_POPOVER)

/* The list stays open only for deleting. */
static void act_on(GtkWidget *row, const char *action)
{
    WeftNoteList *self = WEFT_NOTE_LIST(gtk_widget_get_ancestor(row, WEFT_TYPE_NOTE_LIST));
    const int index = gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(row));
    GVariant *note = weft_note_to_variant(&g_array_index(self->shown, WeftNote, index));
    if (!g_str_equal(action, "notes.delete"))
        gtk_popover_popdown(GTK_POPOVER(self));
    gtk_widget_activate_action_variant(GTK_WIDGET(self), action, note);
}

static void on_row(GtkListBox *rows G_GNUC_UNUSED, GtkWidget *row)
{
    act_on(row, "notes.go");
}

static void on_button(GtkWidget *button, const char *action)
{
    act_on(gtk_widget_get_ancestor(button, GTK_TYPE_LIST_BOX_ROW), action);
}

static gboolean on_key(WeftNoteList *self, unsigned key)
{
    GtkWidget *row = gtk_widget_get_focus_child(GTK_WIDGET(self->rows));
    if (!row || (key != GDK_KEY_F2 && key != GDK_KEY_Delete))
        return false;
    act_on(row, key == GDK_KEY_F2 ? "notes.edit" : "notes.delete");
    return true;
}

static void on_add(WeftNoteList *self)
{
    gtk_popover_popdown(GTK_POPOVER(self));
    gtk_widget_activate_action(GTK_WIDGET(self), "notes.add", NULL);
}

static GtkWidget *build_button(const char *icon, const char *name, const char *action)
{
    GtkWidget *button = weft_build_icon_button(icon, name);
    g_signal_connect(button, "clicked", G_CALLBACK(on_button), (void *)action);
    return button;
}

static GtkWidget *build_row(const WeftDocument *document, const WeftNote *note)
{
    g_autofree char *place = weft_note_describe_place(note, document->trace);
    g_autofree char *detail =
        g_strconcat(place,
                    weft_note_is_within(note, document->trace, document->target->range)
                        ? ""
                        : ", outside what is open",
                    NULL);
    GtkWidget *name = weft_build_paragraph(note->name, NULL);
    GtkWidget *where = weft_build_label(detail, "dim-label tiny numeric");
    g_object_set(name, "lines", 3, "ellipsize", PANGO_ELLIPSIZE_END, "width-chars", NAME_CHARACTERS,
                 "max-width-chars", NAME_CHARACTERS, NULL);
    g_object_set(where, "max-width-chars", 1, NULL);
    return weft_build_row(2, weft_build_expand(weft_build_column(1, name, where, NULL)),
                          build_button("document-edit-symbolic", "Rename (F2)", "notes.edit"),
                          build_button("user-trash-symbolic", "Delete (Del)", "notes.delete"),
                          NULL);
}

static bool shows(const WeftNoteList *self, const GArray *notes)
{
    for (guint i = 0; i < notes->len; i++) {
        if (weft_notes_find(self->shown, &g_array_index(notes, WeftNote, i)) != i)
            return false;
    }
    return notes->len == self->shown->len;
}

static void focus_row(WeftNoteList *self, uint32_t index)
{
    GtkListBoxRow *row =
        gtk_list_box_get_row_at_index(self->rows, (int)MIN(index, self->shown->len - 1));
    gtk_widget_grab_focus(row ? GTK_WIDGET(row) : self->add);
}

static void fill(WeftNoteList *self)
{
    const WeftNotebookState *book = weft_notebook_state(self->notebook);
    if (!gtk_widget_get_visible(GTK_WIDGET(self)) || shows(self, book->notes))
        return;
    GtkWidget *focus = gtk_widget_get_focus_child(GTK_WIDGET(self->rows));
    const int index = focus ? gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(focus)) : 0;
    gtk_widget_grab_focus(self->add);
    for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index(self->rows, 0));)
        gtk_list_box_remove(self->rows, GTK_WIDGET(row));
    g_array_unref(self->shown);
    self->shown = weft_notes_copy(book->notes);
    for (guint i = 0; i < self->shown->len; i++)
        gtk_list_box_append(self->rows,
                            build_row(self->document, &g_array_index(self->shown, WeftNote, i)));
    gtk_widget_set_visible(self->hint, self->shown->len == 0);
    gtk_widget_set_visible(
        gtk_widget_get_ancestor(GTK_WIDGET(self->rows), GTK_TYPE_SCROLLED_WINDOW),
        self->shown->len > 0);
    focus_row(self, (uint32_t)index);
}

static void on_visible(WeftNoteList *self)
{
    const uint32_t current = weft_notebook_state(self->notebook)->current;
    fill(self);
    if (gtk_widget_get_visible(GTK_WIDGET(self)))
        focus_row(self, current == WEFT_NONE ? 0 : current);
}

static void weft_note_list_finalize(GObject *object)
{
    WeftNoteList *self = WEFT_NOTE_LIST(object);
    g_array_unref(self->shown);
    g_object_unref(self->notebook);
    weft_document_unref(self->document);
    G_OBJECT_CLASS(weft_note_list_parent_class)->finalize(object);
}

static void weft_note_list_class_init(WeftNoteListClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_note_list_finalize;
}

static void weft_note_list_init(WeftNoteList *self)
{
    self->shown = weft_notes_create();
    self->rows = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->rows), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Notes", -1);
    g_signal_connect(self->rows, "row-activated", G_CALLBACK(on_row), NULL);
    GtkEventController *keys = gtk_event_controller_key_new();
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
    gtk_widget_add_controller(GTK_WIDGET(self->rows), keys);
    GtkWidget *scroller = weft_build_scroller(weft_build_style(GTK_WIDGET(self->rows), "notes"));
    g_object_set(scroller, "propagate-natural-height", true, "max-content-height", TALLEST,
                 "visible", false, NULL);
    g_object_set(gtk_widget_get_parent(GTK_WIDGET(self->rows)), "scroll-to-focus", true,
                 "vscroll-policy", GTK_SCROLL_NATURAL, NULL);
    self->hint = weft_build_paragraph("This trace has no notes yet. Select a span or a range, or "
                                      "point at an instant, and press Ctrl+D.",
                                      "dim-label padded");
    g_object_set(self->hint, "width-chars", NAME_CHARACTERS, "max-width-chars", NAME_CHARACTERS,
                 NULL);
    self->add = gtk_button_new_with_label("Add a Note…");
    g_signal_connect_swapped(self->add, "clicked", G_CALLBACK(on_add), self);
    GtkWidget *column = weft_build_column(6, self->hint, scroller, self->add, NULL);
    gtk_widget_set_size_request(column, WIDTH, -1);
    gtk_popover_set_child(GTK_POPOVER(self), column);
}

GtkWidget *weft_note_list_new(WeftDocument *document, WeftNotebook *notebook)
{
    WeftNoteList *self = g_object_new(WEFT_TYPE_NOTE_LIST, NULL);
    self->document = weft_document_ref(document);
    self->notebook = g_object_ref(notebook);
    g_signal_connect(self, "notify::visible", G_CALLBACK(on_visible), NULL);
    weft_notebook_follow(notebook, G_CALLBACK(fill), self);
    return GTK_WIDGET(self);
}
