#include "gui/app/notes/note_actions.h"

#include "gui/app/notes/editor.h"
#include "gui/state/navigation.h"
#include "gui/timeline/strips/note_strip.h"
#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#define LONGEST_IN_TOAST 40
#define UNDO_SECONDS 10

/* The group is its own actions' owner. */
typedef struct {
    WeftCanvas *canvas;
    WeftNoteEditor *editor;
    WeftNotebook *notebook; /* the editor keeps it */
} Parts;

static const Parts *parts_of(GObject *group)
{
    return g_object_get_data(group, "parts");
}

static bool is_open(const Parts *parts, const WeftNote *note)
{
    const WeftSessionState *state = parts->canvas->state;
    return weft_note_is_within(note, state->trace, state->document->target->range);
}

static void go(GObject *group, GVariant *argument)
{
    const Parts *parts = parts_of(group);
    WeftSession *session = parts->canvas->session;
    const WeftTrace *trace = parts->canvas->state->trace;
    const WeftNote note = weft_note_from_variant(argument);
    if (!is_open(parts, &note)) {
        weft_build_toast(GTK_WIDGET(parts->canvas), "That note lies outside what is open");
        return;
    }
    const WeftRange range = weft_note_range(&note, trace);
    const uint32_t thread = weft_note_thread(&note, trace);
    weft_navigate_to_stretch(session, thread, range);
    if (thread == WEFT_NONE && range.to > range.from)
        weft_session_set_selection(session, range);
    weft_notebook_set_current(parts->notebook, &note);
    gtk_widget_grab_focus(GTK_WIDGET(parts->canvas));
}

/* From the current note if that is in view, and else from the view's edge. It wraps around. */
static void step(GObject *group, bool is_forward)
{
    const Parts *parts = parts_of(group);
    const WeftSessionState *state = parts->canvas->state;
    const WeftNotebookState *book = weft_notebook_state(parts->notebook);
    const WeftNote *notes = (const WeftNote *)book->notes->data;
    const uint32_t count = book->notes->len;
    const int64_t edge = is_forward ? state->view.from : state->view.to + 1;
    uint32_t before = 0;
    while (before < count && weft_note_range(&notes[before], state->trace).from < edge)
        before++;
    if (book->current != WEFT_NONE &&
        weft_note_is_within(&notes[book->current], state->trace, state->view))
        before = book->current + is_forward;
    for (uint32_t i = 0; i < count; i++) {
        const WeftNote *note = &notes[(is_forward ? before + i : before + count - 1 - i) % count];
        if (is_open(parts, note)) {
            g_action_group_activate_action(G_ACTION_GROUP(group), "go", weft_note_to_variant(note));
            return;
        }
    }
}

static void next(GObject *group)
{
    step(group, true);
}

static void previous(GObject *group)
{
    step(group, false);
}

static void add(GObject *group)
{
    weft_note_editor_add(parts_of(group)->editor);
}

static void edit(GObject *group, GVariant *argument)
{
    const WeftNote note = weft_note_from_variant(argument);
    weft_note_editor_edit(parts_of(group)->editor, &note);
}

static void edit_current(GObject *group)
{
    const WeftNotebookState *book = weft_notebook_state(parts_of(group)->notebook);
    if (book->current != WEFT_NONE)
        weft_note_editor_edit(parts_of(group)->editor,
                              &g_array_index(book->notes, WeftNote, book->current));
}

/* `holder` keeps the note. */
static void restore(WeftNotebook *notebook, GObject *holder)
{
    g_autoptr(GVariant) deleted = g_object_steal_data(holder, "deleted");
    if (deleted) {
        const WeftNote note = weft_note_from_variant(deleted);
        weft_notebook_replace(notebook, NULL, &note);
    }
}

static void undo(GObject *group)
{
    restore(parts_of(group)->notebook, group);
}

static void delete_note(GObject *group, GVariant *argument)
{
    const Parts *parts = parts_of(group);
    const WeftNote note = weft_note_from_variant(argument);
    g_autofree char *name = weft_label_shorten(note.name, LONGEST_IN_TOAST);
    g_autofree char *title = g_markup_printf_escaped("Deleted “%s”", name);
    AdwToast *toast =
        g_object_new(ADW_TYPE_TOAST, "title", title, "button-label", "Undo", "timeout",
                     UNDO_SECONDS, "priority", ADW_TOAST_PRIORITY_HIGH, NULL);
    GObject *const holders[] = {G_OBJECT(toast), group};
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++)
        g_object_set_data_full(holders[i], "deleted", g_variant_ref(argument),
                               (GDestroyNotify)g_variant_unref);
    g_signal_connect_object(toast, "button-clicked", G_CALLBACK(restore), parts->notebook,
                            G_CONNECT_SWAPPED);
    weft_build_show_toast(GTK_WIDGET(parts->canvas), toast);
    weft_notebook_replace(parts->notebook, &note, NULL);
}

GSimpleActionGroup *weft_note_actions_new(WeftCanvas *canvas, WeftNotebook *notebook)
{
    static const WeftAction plain[] = {
        {"add", G_CALLBACK(add)},           {"next", G_CALLBACK(next)},
        {"previous", G_CALLBACK(previous)}, {"edit-current", G_CALLBACK(edit_current)},
        {"undo", G_CALLBACK(undo)},         {0},
    };
    static const WeftAction on_a_note[] = {
        {"go", G_CALLBACK(go)}, {"edit", G_CALLBACK(edit)}, {"delete", G_CALLBACK(delete_note)}};
    weft_note_strip_add(canvas, notebook);
    GSimpleActionGroup *group = g_simple_action_group_new();
    const Parts parts = {canvas, weft_note_editor_new(canvas, notebook), notebook};
    g_object_set_data_full(G_OBJECT(group), "parts", g_memdup2(&parts, sizeof parts), g_free);
    weft_actions_add(G_ACTION_MAP(group), plain, group);
    for (size_t i = 0; i < G_N_ELEMENTS(on_a_note); i++)
        weft_actions_add_one(G_ACTION_MAP(group), on_a_note[i].name,
                             G_VARIANT_TYPE(WEFT_NOTE_VARIANT), on_a_note[i].run, group);
    return group;
}
