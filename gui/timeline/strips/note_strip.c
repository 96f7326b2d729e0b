#include "gui/timeline/strips/note_strip.h"

#include "analysis/export/note_place.h"

#include <math.h>

#define ROW_HEIGHT 20
#define MOST_ROWS 2U
#define MOST_IN_ONE_ROW 3
#define MARGIN 2
#define PADDING 5
#define WIDEST_LABEL 260
#define NARROWEST_LABEL 24

/* More lines than these would hide the lanes, so then only the current note has its own. */
#define MOST_GUIDES 24

/* Where a note was drawn, in the coordinates of the axis. */
typedef struct {
    uint32_t note;
    double left; /* of its time */
    double right;
    WeftBox box; /* which also has room for its name */
} Flag;

struct _WeftNoteStrip {
    GtkWidget parent;
    GtkWidget *canvas; /* its sibling */
    WeftSession *session;
    WeftNotebook *notebook;
    const WeftNotebookState *book;
    uint32_t row_count;
    GArray *drawn; /* the notes as they were when the flags were made */
    GArray *flags;
    GVariant *pressed; /* the note under the first of two clicks, which moves the view */
    int canvas_height; /* that the lines were drawn for */
};

G_DEFINE_FINAL_TYPE(WeftNoteStrip, weft_note_strip, GTK_TYPE_WIDGET)

static const WeftNote *note_of(const WeftNoteStrip *self, const Flag *flag)
{
    return &g_array_index(self->drawn, WeftNote, flag->note);
}

/* It does not depend on the view, so that the lanes keep their height while the user zooms. */
static uint32_t count_rows(const GArray *notes)
{
    g_autofree uint32_t *rows = weft_notes_stack(notes);
    for (guint i = 0; i < notes->len; i++) {
        if (rows[i] > 0 || i >= MOST_IN_ONE_ROW)
            return MOST_ROWS;
    }
    return 1;
}

/* The first row that is free at `x`, or else the one whose last flag started earliest. */
static uint32_t choose_row(Flag *const *last, uint32_t rows, double x)
{
    uint32_t earliest = 0;
    for (uint32_t row = 0; row < rows; row++) {
        if (!last[row] || last[row]->box.x + last[row]->box.width < x)
            return row;
        earliest = last[row]->box.x < last[earliest]->box.x ? row : earliest;
    }
    return earliest;
}

/* A flag that is in the way of the next is shortened. One at the right edge points left. */
static void lay_out(WeftNoteStrip *self, const WeftScene *scene)
{
    const WeftTrace *trace = scene->state->trace;
    g_clear_pointer(&self->drawn, g_array_unref);
    const GArray *notes = self->drawn = g_array_ref(self->book->notes);
    Flag *last[MOST_ROWS] = {NULL};
    uint32_t count = 0;
    g_array_set_size(self->flags, notes->len);
    for (uint32_t i = 0; i < notes->len; i++) {
        const WeftNote *note = &g_array_index(notes, WeftNote, i);
        if (!weft_note_is_within(note, trace, scene->axis.range))
            continue;
        const WeftRange range = weft_note_range(note, trace);
        Flag *flag = &g_array_index(self->flags, Flag, count++);
        *flag = (Flag){.note = i,
                       .left = floor(weft_axis_x(scene->axis, range.from)),
                       .right = floor(weft_axis_x(scene->axis, range.to))};
        const double label =
            count > scene->axis.width / NARROWEST_LABEL * MOST_ROWS
                ? 0
                : MIN(weft_text_width(&scene->painter, note->name, WEFT_TEXT_SMALL), WIDEST_LABEL) +
                      2 * PADDING + 1;
        double x = MAX(flag->left, 0);
        const double width = MAX(MIN(flag->right + 1, scene->axis.width) - x, MAX(label, 2));
        const uint32_t row = choose_row(last, self->row_count, MIN(x, scene->axis.width - width));
        const double taken = last[row] ? last[row]->box.x + last[row]->box.width + 1 : 0;
        x = MIN(x, MAX(scene->axis.width - width, taken));
        if (last[row] && taken > x)
            last[row]->box.width = MAX(x - 1 - last[row]->box.x, 2);
        flag->box = (WeftBox){x, MARGIN + row * ROW_HEIGHT, MIN(width, scene->axis.width - x),
                              ROW_HEIGHT - 2};
        last[row] = flag;
    }
    g_array_set_size(self->flags, count);
}

static WeftColor color_of(const WeftNoteStrip *self, const WeftPainter *painter, const Flag *flag)
{
    return flag->note == self->book->current ? painter->accent : painter->foreground;
}

static void paint_guides(const WeftNoteStrip *self, const WeftPainter *painter, const Flag *flag)
{
    const bool is_current = flag->note == self->book->current;
    const double top =
        is_current || self->flags->len <= MOST_GUIDES ? WEFT_RULER_HEIGHT - self->canvas_height : 0;
    WeftBox line = {flag->left, top, 1, flag->box.y + flag->box.height - top};
    weft_paint_box(painter, line, color_of(self, painter, flag), is_current ? 0.9 : 0.45);
    line.x = flag->right;
    if (flag->right > flag->left)
        weft_paint_box(painter, line, color_of(self, painter, flag), is_current ? 0.9 : 0.45);
}

/* The bar along its foot has the note's true length, whatever its name needs. */
static void paint_flag(const WeftNoteStrip *self, const WeftPainter *painter, const Flag *flag)
{
    const WeftColor color = color_of(self, painter, flag);
    const WeftBox box = flag->box;
    weft_paint_box(
        painter, box,
        weft_color_mix(painter->background, color, flag->note == self->book->current ? 0.25 : 0.12),
        1);
    weft_paint_box(
        painter,
        (WeftBox){flag->left, box.y + box.height - 2, MAX(flag->right - flag->left + 1, 2), 2},
        color, 1);
    if (flag->left == box.x)
        weft_paint_box(painter, (WeftBox){box.x, box.y, 2, box.height}, color, 1);
    if (box.width >= NARROWEST_LABEL)
        weft_paint_text(painter,
                        (WeftBox){box.x + PADDING, box.y, box.width - PADDING - 2, box.height - 2},
                        note_of(self, flag)->name, WEFT_TEXT_SMALL, painter->foreground);
}

static void weft_note_strip_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    WeftNoteStrip *self = WEFT_NOTE_STRIP(widget);
    const WeftSessionState *state = weft_session_state(self->session);
    const int width = gtk_widget_get_width(widget);
    const int height = gtk_widget_get_height(widget);
    g_auto(WeftScene) scene;
    weft_scene_init(&scene, state, widget, snapshot, state->view);
    const WeftPainter *painter = &scene.painter;
    self->canvas_height = gtk_widget_get_height(self->canvas);
    lay_out(self, &scene);
    weft_paint_box(painter, (WeftBox){0, 0, width, height}, painter->background, 1);
    weft_paint_box(painter, (WeftBox){0, 0, width, 1}, painter->rule, 1);
    g_autofree char *title =
        self->flags->len == self->book->notes->len
            ? g_strdup("Notes")
            : g_strdup_printf("Notes: %u of %u in view", self->flags->len, self->book->notes->len);
    weft_paint_text(painter, (WeftBox){10, 0, WEFT_GUTTER_WIDTH - 16, height}, title,
                    WEFT_TEXT_SMALL, painter->dim);

    weft_scene_move(&scene, WEFT_GUTTER_WIDTH, 0);
    weft_paint_clip(painter, (WeftBox){0, -self->canvas_height, scene.axis.width + 1,
                                       self->canvas_height + height});
    for (guint i = 0; i < self->flags->len; i++)
        paint_guides(self, painter, &g_array_index(self->flags, Flag, i));
    for (guint i = 0; i < self->flags->len; i++)
        paint_flag(self, painter, &g_array_index(self->flags, Flag, i));
    gtk_snapshot_pop(snapshot);
    gtk_snapshot_restore(snapshot);
}

static const WeftNote *find_note(const WeftNoteStrip *self, double x, double y)
{
    x -= WEFT_GUTTER_WIDTH;
    for (guint i = self->flags->len; i-- > 0;) {
        const Flag *flag = &g_array_index(self->flags, Flag, i);
        const WeftBox box = flag->box;
        if (x >= box.x - MARGIN && x <= box.x + box.width + MARGIN && y >= box.y - 1 &&
            y <= box.y + box.height + 1)
            return note_of(self, flag);
    }
    return NULL;
}

static void on_click(WeftNoteStrip *self, int presses, double x, double y, GtkGestureSingle *click)
{
    const bool is_primary = gtk_gesture_single_get_current_button(click) == GDK_BUTTON_PRIMARY;
    if (presses == 1) {
        const WeftNote *note = find_note(self, x, y);
        g_clear_pointer(&self->pressed, g_variant_unref);
        self->pressed = note ? g_variant_ref_sink(weft_note_to_variant(note)) : NULL;
    }
    if (self->pressed)
        gtk_widget_activate_action_variant(GTK_WIDGET(self),
                                           presses == 1 && is_primary ? "notes.go" : "notes.edit",
                                           self->pressed);
}

static gboolean on_query(WeftNoteStrip *self, int x, int y, gboolean is_keyboard,
                         GtkTooltip *tooltip)
{
    const WeftNote *note = is_keyboard ? NULL : find_note(self, x, y);
    if (!note)
        return false;
    g_autofree char *place =
        weft_note_describe_place(note, weft_session_state(self->session)->trace);
    g_autofree char *text =
        g_strdup_printf("%s\n%s\nClick to go there, or double-click to edit", note->name, place);
    gtk_tooltip_set_text(tooltip, text);
    return true;
}

static void follow_notebook(WeftNoteStrip *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    gtk_widget_set_visible(widget, self->book->notes->len > 0);
    self->row_count = count_rows(self->book->notes);
    gtk_widget_set_size_request(widget, -1, (int)self->row_count * ROW_HEIGHT + 2 * MARGIN - 1);
    gtk_accessible_update_property(
        GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
        self->book->current != WEFT_NONE
            ? g_array_index(self->book->notes, WeftNote, self->book->current).name
            : "",
        -1);
    gtk_widget_queue_draw(widget);
}

static void follow_session(GtkWidget *widget, WeftSessionChange changes)
{
    if (changes & WEFT_CHANGE_VIEW)
        gtk_widget_queue_draw(widget);
}

static void follow_layout(WeftNoteStrip *self)
{
    if (gtk_widget_get_mapped(GTK_WIDGET(self)) &&
        self->canvas_height != gtk_widget_get_height(self->canvas))
        gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void weft_note_strip_realize(GtkWidget *widget)
{
    GTK_WIDGET_CLASS(weft_note_strip_parent_class)->realize(widget);
    g_signal_connect_object(gtk_native_get_surface(gtk_widget_get_native(widget)), "layout",
                            G_CALLBACK(follow_layout), widget, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
}

static void weft_note_strip_finalize(GObject *object)
{
    WeftNoteStrip *self = WEFT_NOTE_STRIP(object);
    g_clear_pointer(&self->pressed, g_variant_unref);
    g_clear_pointer(&self->drawn, g_array_unref);
    g_array_unref(self->flags);
    g_object_unref(self->notebook);
    g_object_unref(self->session);
    G_OBJECT_CLASS(weft_note_strip_parent_class)->finalize(object);
}

static void weft_note_strip_class_init(WeftNoteStripClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_note_strip_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = weft_note_strip_snapshot;
    GTK_WIDGET_CLASS(class)->realize = weft_note_strip_realize;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void weft_note_strip_init(WeftNoteStrip *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    self->flags = g_array_new(false, false, sizeof(Flag));
    GtkGesture *click = gtk_gesture_click_new();
    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(click), 0);
    g_signal_connect_swapped(click, "released", G_CALLBACK(on_click), self);
    gtk_widget_add_controller(widget, GTK_EVENT_CONTROLLER(click));
    gtk_widget_set_has_tooltip(widget, true);
    g_signal_connect(self, "query-tooltip", G_CALLBACK(on_query), NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL, "Notes",
                                   -1);
    weft_painter_follow_style(widget);
}

void weft_note_strip_add(WeftCanvas *canvas, WeftNotebook *notebook)
{
    WeftNoteStrip *self = g_object_new(WEFT_TYPE_NOTE_STRIP, NULL);
    self->canvas = GTK_WIDGET(canvas);
    self->session = g_object_ref(canvas->session);
    self->notebook = g_object_ref(notebook);
    self->book = weft_notebook_state(notebook);
    weft_session_follow(self->session, G_CALLBACK(follow_session), self);
    weft_notebook_follow(notebook, G_CALLBACK(follow_notebook), self);
    follow_notebook(self);
    gtk_box_insert_child_after(GTK_BOX(gtk_widget_get_parent(self->canvas)), GTK_WIDGET(self),
                               self->canvas);
}
