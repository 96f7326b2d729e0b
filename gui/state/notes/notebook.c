#include "gui/state/notes/notebook.h"

typedef struct {
    GArray *removed;
    GArray *added;
} Changes;

struct _WeftNotebook {
    GObject parent;
    WeftNotebookState state;
    WeftDocument *document;
    Changes unsaved;
    WeftNote current;
    GFileMonitor *monitors[2];
    bool is_outdated; /* something has changed since the running job began */
};

typedef struct {
    const WeftNoteStore *store;
    Changes changes;
    GError *error;
    WeftNotesFound found;
} Job;

G_DEFINE_FINAL_TYPE(WeftNotebook, weft_notebook, G_TYPE_OBJECT)

static unsigned changed_signal;

GVariant *weft_note_to_variant(const WeftNote *note)
{
    return g_variant_new(WEFT_NOTE_VARIANT, note->name, note->start, note->end, note->tid);
}

WeftNote weft_note_from_variant(GVariant *variant)
{
    WeftNote note;
    g_variant_get(variant, "(&sxxi)", &note.name, &note.start, &note.end, &note.tid);
    return note;
}

static void announce(WeftNotebook *self)
{
    WeftNotebookState *state = &self->state;
    g_array_unref(state->notes);
    state->notes = weft_notes_copy(state->stored.notes);
    weft_notes_change(state->notes, self->unsaved.removed, self->unsaved.added);
    state->current = self->current.name ? weft_notes_find(state->notes, &self->current) : WEFT_NONE;
    g_signal_emit(self, changed_signal, 0);
}

static void run(GTask *task, void *source G_GNUC_UNUSED, void *data,
                GCancellable *cancellable G_GNUC_UNUSED)
{
    Job *job = data;
    if (job->changes.removed->len + job->changes.added->len > 0)
        weft_note_store_change(job->store, job->changes.removed, job->changes.added, &job->error);
    weft_note_store_read(job->store, &job->found);
    g_task_return_boolean(task, true);
}

static void on_done(GObject *source, GAsyncResult *result G_GNUC_UNUSED, void *data)
{
    WeftNotebook *self = WEFT_NOTEBOOK(source);
    g_autofree Job *job = data;
    g_free(self->state.failure);
    self->state.failure = job->error ? g_strdup(job->error->message) : NULL;
    if (!job->error) {
        weft_notes_change(self->unsaved.removed, job->changes.removed, NULL);
        weft_notes_change(self->unsaved.added, job->changes.added, NULL);
    }
    g_clear_error(&job->error);
    g_array_unref(job->changes.removed);
    g_array_unref(job->changes.added);
    weft_notes_found_deinit(&self->state.stored);
    self->state.stored = job->found;
    self->state.is_busy = false;
    if (self->is_outdated)
        weft_notebook_sync(self);
    announce(self);
    g_application_release(g_application_get_default());
}

/* The application is held, so that a note is saved even if the window closes at once. */
void weft_notebook_sync(WeftNotebook *self)
{
    self->is_outdated = self->state.is_busy;
    if (self->state.is_busy)
        return;
    self->state.is_busy = true;
    Job *job = g_new(Job, 1);
    *job = (Job){self->document->store,
                 {weft_notes_copy(self->unsaved.removed), weft_notes_copy(self->unsaved.added)},
                 NULL,
                 {0}};
    g_application_hold(g_application_get_default());
    g_autoptr(GTask) task = g_task_new(self, NULL, on_done, job);
    g_task_set_task_data(task, job, NULL);
    g_task_run_in_thread(task, run);
}

static void change(WeftNotebook *self, const GArray *removed, const GArray *added)
{
    weft_notes_change(self->unsaved.added, removed, added);
    weft_notes_change(self->unsaved.removed, NULL, removed);
    weft_notes_change(self->unsaved.removed, added, NULL);
    weft_notebook_sync(self);
    announce(self);
}

void weft_notebook_replace(WeftNotebook *self, const WeftNote *removed, const WeftNote *added)
{
    g_autoptr(GArray) old = weft_notes_create();
    g_autoptr(GArray) new = weft_notes_create();
    if (removed)
        weft_notes_add(old, removed);
    if (added) {
        weft_notes_add(new, added);
        weft_notebook_set_current(self, added);
    }
    change(self, old, new);
}

void weft_notebook_adopt_earlier(WeftNotebook *self)
{
    change(self, NULL, self->state.stored.earlier);
}

void weft_notebook_set_current(WeftNotebook *self, const WeftNote *note)
{
    g_autofree char *last G_GNUC_UNUSED = self->current.name;
    self->current = (WeftNote){g_strdup(note->name), note->start, note->end, note->tid};
    announce(self);
}

const WeftNotebookState *weft_notebook_state(WeftNotebook *self)
{
    return &self->state;
}

void weft_notebook_follow(WeftNotebook *self, GCallback follow, void *follower)
{
    g_signal_connect_object(self, "changed", follow, follower, G_CONNECT_SWAPPED);
}

static void weft_notebook_finalize(GObject *object)
{
    WeftNotebook *self = WEFT_NOTEBOOK(object);
    /* The user was told. The terminal is the last place left for them. */
    for (guint i = 0; i < self->unsaved.added->len; i++) {
        const WeftNote *note = &g_array_index(self->unsaved.added, WeftNote, i);
        g_printerr("weft: The note at %.9f s could not be saved: %s\n", (double)note->start / 1e9,
                   note->name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(self->monitors); i++)
        g_clear_object(&self->monitors[i]);
    weft_notes_found_deinit(&self->state.stored);
    g_array_unref(self->state.notes);
    g_array_unref(self->unsaved.removed);
    g_array_unref(self->unsaved.added);
    g_free(self->state.failure);
    g_free(self->current.name);
    weft_document_unref(self->document);
    G_OBJECT_CLASS(weft_notebook_parent_class)->finalize(object);
}

static void weft_notebook_class_init(WeftNotebookClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_notebook_finalize;
    changed_signal = g_signal_new("changed", WEFT_TYPE_NOTEBOOK, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 0);
}

static void weft_notebook_init(WeftNotebook *self)
{
    self->state = (WeftNotebookState){.notes = weft_notes_create(), .current = WEFT_NONE};
    self->unsaved = (Changes){weft_notes_create(), weft_notes_create()};
}

static GFileMonitor *watch(WeftNotebook *self, const char *path)
{
    g_autoptr(GFile) file = path ? g_file_new_for_path(path) : NULL;
    GFileMonitor *monitor =
        file ? g_file_monitor_file(file, G_FILE_MONITOR_NONE, NULL, NULL) : NULL;
    if (monitor)
        g_signal_connect_object(monitor, "changed", G_CALLBACK(weft_notebook_sync), self,
                                G_CONNECT_SWAPPED);
    return monitor;
}

WeftNotebook *weft_notebook_new(WeftDocument *document)
{
    WeftNotebook *self = g_object_new(WEFT_TYPE_NOTEBOOK, NULL);
    self->document = weft_document_ref(document);
    self->monitors[0] = watch(self, document->store->path);
    self->monitors[1] = watch(self, document->store->spare_path);
    weft_notebook_sync(self);
    return self;
}
