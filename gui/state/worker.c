#include "gui/state/worker.h"

struct WeftWorker {
    const WeftJobKind *kind;
    void *owner; /* NULL once destroyed */
    WeftJob *waiting;
    WeftJob *running;
    WeftJob *shown;
};

static void drop(const WeftWorker *worker, WeftJob **slot)
{
    WeftJob *job = g_steal_pointer(slot);
    if (!job)
        return;
    if (worker->kind->clear)
        worker->kind->clear(job);
    g_object_unref(job->cancellable);
    weft_scope_destroy(job->scope);
    weft_document_unref(job->document);
    g_free(job);
}

WeftWorker *weft_worker_create(const WeftJobKind *kind, void *owner)
{
    WeftWorker *worker = g_new(WeftWorker, 1);
    *worker = (WeftWorker){.kind = kind, .owner = owner};
    return worker;
}

void weft_worker_destroy(WeftWorker *worker)
{
    weft_worker_cancel(worker);
    drop(worker, &worker->shown);
    worker->owner = NULL;
    if (!worker->running)
        g_free(worker);
}

WeftJob *weft_worker_prepare(const WeftWorker *worker, WeftDocument *document, WeftScope *scope)
{
    WeftJob *job = g_malloc0(worker->kind->size);
    *job = (WeftJob){weft_document_ref(document), scope, g_cancellable_new()};
    return job;
}

static void run_in_thread(GTask *task, void *source G_GNUC_UNUSED, void *data,
                          GCancellable *cancellable G_GNUC_UNUSED)
{
    const WeftWorker *worker = data;
    worker->kind->run(worker->running);
    g_task_return_boolean(task, true);
}

static void on_done(GObject *source G_GNUC_UNUSED, GAsyncResult *result G_GNUC_UNUSED, void *data)
{
    WeftWorker *worker = data;
    WeftJob *job = g_steal_pointer(&worker->running);
    if (!g_cancellable_is_cancelled(job->cancellable)) {
        WeftJob *previous = worker->shown;
        worker->shown = job;
        worker->kind->show(worker->owner, job);
        drop(worker, &previous);
        return;
    }
    drop(worker, &job);
    if (!worker->owner)
        g_free(worker);
    else if (worker->waiting)
        weft_worker_start(worker, g_steal_pointer(&worker->waiting));
}

void weft_worker_start(WeftWorker *worker, WeftJob *job)
{
    weft_worker_cancel(worker);
    if (worker->running) {
        worker->waiting = job;
        return;
    }
    worker->running = job;
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_done, worker);
    g_task_set_task_data(task, worker, NULL);
    g_task_run_in_thread(task, run_in_thread);
}

void weft_worker_cancel(WeftWorker *worker)
{
    drop(worker, &worker->waiting);
    if (worker->running)
        g_cancellable_cancel(worker->running->cancellable);
}

WeftJob *weft_worker_shown(const WeftWorker *worker)
{
    return worker->shown;
}
