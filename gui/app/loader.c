#include "gui/app/loader.h"

#include "analysis/import/allocator.h"
#include "analysis/import/runs/runs.h"
#include "gui/state/command_line.h"

#include <math.h>
#include <stdatomic.h>

struct WeftLoader {
    WeftLoaded loaded;
    WeftApplication *application;
    WeftLoadArguments arguments; /* its strings are the application's */
    GCancellable *cancellable;
    void (*done)(void *owner, const WeftLoaded *loaded);
    void *owner;
    _Atomic double progress;
    GMutex lock;
    char *download; /* its description, or NULL; under the lock */
};

static void on_progress(double fraction, void *data)
{
    WeftLoader *loader = data;
    loader->progress = fraction;
}

static void on_download(const char *name, int64_t done, int64_t size, void *data)
{
    WeftLoader *loader = data;
    g_autofree char *whole = g_format_size((guint64)MAX(size, 0));
    g_autofree char *state =
        size > 0 ? g_strdup_printf("Downloading its %s", whole) : g_strdup("Waiting for an answer");
    g_mutex_lock(&loader->lock);
    g_free(loader->download);
    loader->download =
        name ? g_strdup_printf("Asking the servers in DEBUGINFOD_URLS for the debug file of "
                               "%s.\n%s. “weft view --no-download” skips this.",
                               name, state)
             : NULL;
    g_mutex_unlock(&loader->lock);
    loader->progress = size > 0 ? (double)done / (double)size : 0;
}

static void load_one(WeftLoader *loader, const WeftLoadOptions *options)
{
    WeftLoaded *loaded = &loader->loaded;
    g_autoptr(WeftTrace) trace = weft_trace_load(loaded->paths[0], options, &loaded->error);
    if (!trace)
        return;
    g_autoptr(WeftScope) part = weft_scope_create(trace);
    if (weft_scope_choose_seconds(part, loader->arguments.from, loader->arguments.to,
                                  &loaded->error))
        g_ptr_array_add(loaded->documents, weft_document_create(g_steal_pointer(&trace),
                                                                loaded->paths[0], part->range));
}

static void load(WeftLoader *loader)
{
    WeftLoadOptions options = weft_load_arguments_options(&loader->arguments);
    options.cancellable = loader->cancellable;
    options.progress = on_progress;
    options.progress_data = loader;
    options.show_download = on_download;
    WeftLoaded *loaded = &loader->loaded;
    const char *path = loaded->paths[0];
    if (!loaded->paths[1] && !g_file_test(path, G_FILE_TEST_IS_DIR)) {
        load_one(loader, &options);
        return;
    }
    WeftRuns *runs = loaded->paths[1]
                         ? weft_runs_load_pair(path, loaded->paths[1], &options, &loaded->error)
                         : weft_runs_load_folder(path, &options, &loaded->error);
    if (!runs)
        return;
    weft_document_create_compared(runs, loaded->documents);
    if (!loaded->paths[1])
        ((WeftDocument *)loaded->documents->pdata[0])->compared->folder = g_strdup(path);
}

static void run(GTask *task, void *source G_GNUC_UNUSED, void *data,
                GCancellable *cancellable G_GNUC_UNUSED)
{
    WeftLoader *loader = data;
    weft_allocator_begin_loading();
    load(loader);
    weft_allocator_end_loading();
    weft_allocator_reuse_blocks();
    for (guint i = 0; i < loader->loaded.documents->len; i++) {
        WeftDocument *document = loader->loaded.documents->pdata[i];
        document->load_options = weft_command_line_load_options(&loader->arguments);
    }
    g_task_return_boolean(task, true);
}

static void clear(void *data)
{
    WeftLoader *loader = data;
    g_strfreev(loader->loaded.paths);
    g_ptr_array_unref(loader->loaded.documents);
    g_clear_error(&loader->loaded.error);
    g_free(loader->download);
    g_mutex_clear(&loader->lock);
    g_object_unref(loader->application);
    g_object_unref(loader->cancellable);
}

static void on_done(GObject *source G_GNUC_UNUSED, GAsyncResult *result G_GNUC_UNUSED, void *data)
{
    WeftLoader *loader = data;
    if (!g_cancellable_is_cancelled(loader->cancellable))
        loader->done(loader->owner, &loader->loaded);
    g_rc_box_release_full(loader, clear);
}

WeftLoader *weft_loader_start(const char *const *paths, WeftApplication *application, bool is_whole,
                              void (*done)(void *owner, const WeftLoaded *loaded), void *owner)
{
    WeftLoader *loader = g_rc_box_new0(WeftLoader);
    loader->loaded.paths = g_strdupv((GStrv)paths);
    loader->loaded.documents = g_ptr_array_new_with_free_func((GDestroyNotify)weft_document_unref);
    loader->application = g_object_ref(application);
    loader->arguments = weft_application_options(application)->load;
    if (is_whole) {
        loader->arguments.from = 0;
        loader->arguments.to = INFINITY;
    }
    loader->cancellable = g_cancellable_new();
    g_mutex_init(&loader->lock);
    loader->done = done;
    loader->owner = owner;

    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_done, g_rc_box_acquire(loader));
    g_task_set_task_data(task, loader, NULL);
    g_task_run_in_thread(task, run);
    return loader;
}

double weft_loader_progress(const WeftLoader *loader)
{
    return loader->progress;
}

char *weft_loader_describe_download(WeftLoader *loader)
{
    g_mutex_lock(&loader->lock);
    char *description = g_strdup(loader->download);
    g_mutex_unlock(&loader->lock);
    return description;
}

void weft_loader_destroy(WeftLoader *loader)
{
    g_cancellable_cancel(loader->cancellable);
    g_rc_box_release_full(loader, clear);
}
