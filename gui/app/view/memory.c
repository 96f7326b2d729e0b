#include "gui/app/view/memory.h"

#include "analysis/query/locks.h"
#include "format/file/output.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <stdio.h>

#define GROUP "view"

/* A viewer is often ended with Ctrl-C in its terminal, which leaves no time to save. */
#define SAVE_PERIOD_S 2

/* A view that has not changed for this long is forgotten. */
#define KEPT_SECONDS (INT64_C(365) * 24 * 60 * 60)

struct _WeftViewMemory {
    GObject parent;
    WeftCanvas *canvas;
    WeftTabs *tabs;
    char *path;        /* NULL for a trace that has no file */
    char *saved;       /* an idle window must not undo what another has saved */
    GKeyFile *awaited; /* to restore the threads from, once the target is ready; or NULL */
    unsigned timer;
};

G_DEFINE_FINAL_TYPE(WeftViewMemory, weft_view_memory, G_TYPE_OBJECT)

static const char *const marker_keys[WEFT_MARKER_COUNT] = {"marker-a", "marker-b"};

/* Ids are used again, so a thread goes by its id and its start. */
static char *name_thread(const WeftTrace *trace, uint32_t thread)
{
    return g_strdup_printf("%d@%" PRId64, trace->threads[thread].tid,
                           weft_thread_life(&trace->threads[thread]).from);
}

static void put_threads(GKeyFile *file, const char *key, const WeftTrace *trace,
                        const uint32_t *threads, uint32_t count)
{
    g_auto(GStrv) names = g_new0(char *, count + 1);
    for (uint32_t i = 0; i < count; i++)
        names[i] = name_thread(trace, threads[i]);
    if (count > 0)
        g_key_file_set_string_list(file, GROUP, key, (const char *const *)names, count);
}

static GArray *get_threads(GKeyFile *file, const char *key, const WeftTrace *trace)
{
    g_auto(GStrv) names = g_key_file_get_string_list(file, GROUP, key, NULL, NULL);
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **name = names; name && *name; name++)
        g_hash_table_add(wanted, *name);
    GArray *threads = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; names && i < trace->thread_count; i++) {
        g_autofree char *name = name_thread(trace, i);
        if (g_hash_table_contains(wanted, name))
            g_array_append_val(threads, i);
    }
    return threads;
}

/* Labels need not be unique, and the options of loading can change the numbers. */
static char *name_lock(const WeftTrace *trace, uint32_t lock)
{
    g_autofree char *label = weft_lock_label(&trace->locks[lock]);
    return g_strdup_printf("%u:%s", lock, label);
}

static void put_pins(GKeyFile *file, const WeftLanes *lanes)
{
    const WeftTrace *trace = lanes->state->trace;
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        if (lanes->threads[i].is_pinned)
            g_array_append_val(threads, i);
    }
    put_threads(file, "pinned", trace, (const uint32_t *)threads->data, threads->len);
    g_autoptr(GPtrArray) locks = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < trace->lock_count; i++) {
        if (lanes->locks[i].is_pinned)
            g_ptr_array_add(locks, name_lock(trace, i));
    }
    if (locks->len > 0)
        g_key_file_set_string_list(file, GROUP, "pinned-locks", (const char *const *)locks->pdata,
                                   locks->len);
}

static void restore_pins(GKeyFile *file, WeftCanvas *canvas)
{
    const WeftTrace *trace = canvas->state->trace;
    g_autoptr(GArray) threads = get_threads(file, "pinned", trace);
    for (guint i = 0; i < threads->len; i++)
        canvas->lanes.threads[g_array_index(threads, uint32_t, i)].is_pinned = true;
    g_auto(GStrv) locks = g_key_file_get_string_list(file, GROUP, "pinned-locks", NULL, NULL);
    for (char **saved = locks; saved && *saved; saved++) {
        const uint64_t lock = g_ascii_strtoull(*saved, NULL, 10);
        g_autofree char *name = lock < trace->lock_count ? name_lock(trace, (uint32_t)lock) : NULL;
        if (g_strcmp0(name, *saved) == 0)
            canvas->lanes.locks[lock].is_pinned = true;
    }
    if (threads->len > 0 || locks)
        weft_canvas_arrange(canvas);
}

/* WEFT_NO_TIME unless it lies in what is open. */
static int64_t get_time(GKeyFile *file, const char *key, const WeftSessionState *state)
{
    g_autoptr(GError) error = NULL;
    const int64_t time = g_key_file_get_int64(file, GROUP, key, &error);
    return !error && time >= state->extent.from && time <= state->extent.to ? time : WEFT_NO_TIME;
}

static WeftRange get_range(GKeyFile *file, const char *from, const char *to,
                           const WeftSessionState *state)
{
    const WeftRange range = {get_time(file, from, state), get_time(file, to, state)};
    return range.from != WEFT_NO_TIME && range.from < range.to ? range : (WeftRange){0};
}

static char *describe(const WeftViewMemory *self)
{
    const WeftSessionState *state = self->canvas->state;
    const WeftTrace *trace = state->trace;
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_key_file_set_int64(file, GROUP, "from", state->view.from);
    g_key_file_set_int64(file, GROUP, "to", state->view.to);
    g_key_file_set_int64(file, GROUP, "selected-from", state->selection.from);
    g_key_file_set_int64(file, GROUP, "selected-to", state->selection.to);
    for (uint32_t i = 0; i < WEFT_MARKER_COUNT; i++)
        g_key_file_set_int64(file, GROUP, marker_keys[i], state->markers[i]);
    put_threads(file, "threads", trace, (const uint32_t *)state->threads->data,
                state->threads->len);
    if (state->span.thread != WEFT_NONE) {
        put_threads(file, "span-thread", trace, &state->span.thread, 1);
        g_key_file_set_int64(file, GROUP, "span-time",
                             MAX(weft_span_range(trace, state->span).from, state->extent.from));
    }
    if (state->document->original)
        put_threads(file, "target", trace, trace->processes[state->document->process].threads, 1);
    put_pins(file, &self->canvas->lanes);
    if (weft_tabs_choice(self->tabs))
        g_key_file_set_string(file, GROUP, "panel", weft_tabs_choice(self->tabs));
    return g_key_file_to_data(file, NULL, NULL);
}

static void forget_old_views(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf status;
        if (g_str_has_suffix(name, ".ini") && g_stat(path, &status) == 0 &&
            status.st_mtime < time(NULL) - KEPT_SECONDS)
            g_unlink(path);
    }
}

/* This is not worth waiting for the disk. */
static bool write_text(const void *text, FILE *out, GError **error G_GNUC_UNUSED)
{
    fputs(text, out);
    return true;
}

static gboolean save(void *data)
{
    WeftViewMemory *self = data;
    g_autofree char *text = describe(self);
    if (self->awaited || g_str_equal(text, self->saved))
        return G_SOURCE_CONTINUE;
    g_autofree char *folder = g_path_get_dirname(self->path);
    if (!g_file_test(self->path, G_FILE_TEST_EXISTS))
        forget_old_views(folder);
    g_mkdir_with_parents(folder, 0700);
    weft_file_output_to_path((WeftFileOutput){write_text, text, true}, self->path, NULL);
    g_free(self->saved);
    self->saved = g_steal_pointer(&text);
    return G_SOURCE_CONTINUE;
}

static void restore_threads(WeftViewMemory *self, GKeyFile *file)
{
    const WeftSessionState *state = self->canvas->state;
    g_autoptr(GArray) threads = get_threads(file, "threads", state->trace);
    weft_session_set_threads(self->canvas->session, (const uint32_t *)threads->data, threads->len);
    g_free(self->saved);
    self->saved = describe(self);
}

/* A new target clears the selected threads. */
static void follow_session(WeftViewMemory *self, WeftSessionChange changes)
{
    if (!self->awaited || !(changes & WEFT_CHANGE_TARGET))
        return;
    g_autoptr(GKeyFile) file = g_steal_pointer(&self->awaited);
    restore_threads(self, file);
}

static void restore(WeftViewMemory *self, GKeyFile *file)
{
    WeftSession *session = self->canvas->session;
    const WeftSessionState *state = self->canvas->state;
    const WeftTrace *trace = state->trace;
    const WeftRange view = get_range(file, "from", "to", state);
    if (weft_range_length(view) > 0)
        weft_session_set_view(session, view);
    weft_session_set_selection(session, get_range(file, "selected-from", "selected-to", state));
    for (uint32_t i = 0; i < WEFT_MARKER_COUNT; i++)
        weft_session_set_marker(session, i, get_time(file, marker_keys[i], state));
    g_autoptr(GArray) owner = get_threads(file, "span-thread", trace);
    if (owner->len > 0)
        weft_session_set_span(session, weft_span_find(trace, g_array_index(owner, uint32_t, 0),
                                                      get_time(file, "span-time", state)));
    restore_pins(file, self->canvas);
    g_autofree char *panel = g_key_file_get_string(file, GROUP, "panel", NULL);
    if (panel)
        weft_tabs_choose(self->tabs, panel);
    restore_threads(self, file);
    g_autoptr(GArray) target = get_threads(file, "target", trace);
    if (target->len > 0) {
        self->awaited = g_key_file_ref(file);
        weft_session_set_target(session,
                                trace->threads[g_array_index(target, uint32_t, 0)].process);
    }
}

static void weft_view_memory_finalize(GObject *object)
{
    WeftViewMemory *self = WEFT_VIEW_MEMORY(object);
    if (self->path)
        save(self);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_clear_pointer(&self->awaited, g_key_file_unref);
    g_free(self->path);
    g_free(self->saved);
    G_OBJECT_CLASS(weft_view_memory_parent_class)->finalize(object);
}

static void weft_view_memory_class_init(WeftViewMemoryClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_view_memory_finalize;
}

static void weft_view_memory_init(WeftViewMemory *self G_GNUC_UNUSED)
{
}

/* A part of a trace has a view of its own. */
static char *choose_path(const WeftDocument *document)
{
    const WeftRange range = document->target->range;
    g_autofree char *part = weft_range_length(range) < weft_range_length(document->trace->range)
                                ? g_strdup_printf("-%" PRId64 "-%" PRId64, range.from, range.to)
                                : g_strdup("");
    return g_strconcat(g_get_user_state_dir(), "/weft/views/", document->store->fingerprint, part,
                       ".ini", NULL);
}

WeftViewMemory *weft_view_memory_new(WeftCanvas *canvas, WeftTabs *tabs)
{
    WeftViewMemory *self = g_object_new(WEFT_TYPE_VIEW_MEMORY, NULL);
    self->canvas = canvas;
    self->tabs = tabs;
    if (!canvas->state->document->store->trace_path)
        return self;
    self->path = choose_path(canvas->state->document);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_key_file_load_from_file(file, self->path, G_KEY_FILE_NONE, NULL);
    restore(self, file);
    weft_session_follow(canvas->session, G_CALLBACK(follow_session), self);
    self->timer = g_timeout_add_seconds(SAVE_PERIOD_S, save, self);
    return self;
}
