#include "capture/sources/drain/threads.h"

#include "capture/kernel/clock.h"

#include <stdatomic.h>

struct WeftDrainThreads {
    unsigned count;
    int64_t patience;
    GPtrArray *handles;
    atomic_uint last_number;
    GAsyncQueue *calls;   /* the task, once for each helper that is wanted; or this, to end */
    GAsyncQueue *answers; /* the task, from each that is done with it */
    atomic_uint next_item;
};

static void *help(void *data)
{
    WeftDrainThreads *threads = data;
    const unsigned number = ++threads->last_number;
    for (void *call; (call = g_async_queue_pop(threads->calls)) != threads;) {
        const WeftDrainTask *task = call;
        for (guint item; (item = threads->next_item++) < task->item_count;)
            task->run(task->data, item, number);
        g_async_queue_push(threads->answers, call);
    }
    return NULL;
}

WeftDrainThreads *weft_drain_threads_create(unsigned count, int64_t patience)
{
    WeftDrainThreads *threads = g_new0(WeftDrainThreads, 1);
    threads->count = count;
    threads->patience = patience;
    threads->handles = g_ptr_array_new();
    threads->calls = g_async_queue_new();
    threads->answers = g_async_queue_new();
    return threads;
}

void weft_drain_threads_destroy(WeftDrainThreads *threads)
{
    for (guint i = 0; i < threads->handles->len; i++)
        g_async_queue_push(threads->calls, threads);
    for (guint i = 0; i < threads->handles->len; i++)
        g_thread_join(threads->handles->pdata[i]);
    g_ptr_array_unref(threads->handles);
    g_async_queue_unref(threads->calls);
    g_async_queue_unref(threads->answers);
    g_free(threads);
}

unsigned weft_drain_threads_count(const WeftDrainThreads *threads)
{
    return threads->count;
}

/* Calls as many as keep each one's share of what is left near the patience. Returns how many. */
static unsigned call_helpers(WeftDrainThreads *threads, const WeftDrainTask *task, guint done,
                             int64_t elapsed)
{
    const int64_t left = elapsed / done * (task->item_count - done);
    const unsigned wanted = (unsigned)MIN(left / MAX(threads->patience, 1), threads->count - 1);
    /* A limit on threads only leaves more of the work to those that there are. */
    for (GThread *handle; threads->handles->len < wanted &&
                          (handle = g_thread_try_new("weft-drain", help, threads, NULL));)
        g_ptr_array_add(threads->handles, handle);
    const unsigned count = MIN(wanted, threads->handles->len);
    for (unsigned i = 0; i < count; i++)
        g_async_queue_push(threads->calls, (void *)task);
    return count;
}

void weft_drain_threads_run(WeftDrainThreads *threads, const WeftDrainTask *task)
{
    const int64_t start = weft_clock_now();
    unsigned called = 0;
    threads->next_item = 0;
    for (guint item; (item = threads->next_item++) < task->item_count;) {
        task->run(task->data, item, 0);
        const int64_t elapsed = threads->count > 1 && called == 0 ? weft_clock_now() - start : 0;
        if (elapsed > threads->patience)
            called = call_helpers(threads, task, item + 1, elapsed);
    }
    /* A helper that has not got a CPU yet is not waited for. */
    for (; called > 0; called--) {
        if (!g_async_queue_try_pop(threads->calls))
            g_async_queue_pop(threads->answers);
    }
}
