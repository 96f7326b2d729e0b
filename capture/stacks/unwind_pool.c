#include "capture/stacks/unwind_pool.h"

#include "capture/kernel/clock.h"
#include "capture/stacks/unwind_worker.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

/* Seconds of samples from a large machine. From a part of it on, every thread gets stacks. */
#define MAX_QUEUED_BYTES ((size_t)512 << 20)
#define BEHIND_BYTES (MAX_QUEUED_BYTES / 4)
/* The rate of stacks is averaged over this time, so that a burst calls in no further thread. */
#define RATE_TIME (250 * WEFT_CLOCK_MILLISECOND)

#define EVERY_THREAD UINT_MAX

typedef struct {
    GPtrArray *jobs;
    size_t size;
    unsigned busy_count; /* of the threads, those that get stacks */
    GMutex lock;
    bool is_dealt;       /* by the first thread to come, under the lock */
    atomic_uint pending; /* threads that are not done with it */
} Batch;

typedef struct {
    WeftUnwindPool *pool;
    unsigned number;
    GAsyncQueue *batches; /* the pool itself follows the last */
    GThread *handle;
    WeftUnwindWorker *worker;
} Thread;

struct WeftUnwindPool {
    WeftUnwindContext context;
    int niceness;
    Thread *threads;
    unsigned thread_count;
    atomic_size_t queued_bytes;
    atomic_bool has_caught_up;

    /* The rest belongs to the thread that records. */
    GPtrArray *jobs;
    size_t size, stack_count; /* of those */
    WeftBacklog backlog;
    double stack_rate;
    int64_t rate_time;
};

/* The one thread that uses a process's Python interpreter. */
static unsigned python_thread_of(const WeftUnwindPool *pool, int32_t pid)
{
    return (unsigned)pid % pool->thread_count;
}

static int compare_jobs(const void *left, const void *right)
{
    const WeftUnwindJob *a = *(WeftUnwindJob *const *)left, *b = *(WeftUnwindJob *const *)right;
    return (a->time > b->time) - (a->time < b->time);
}

/* Puts the jobs in order, and gives each its thread. */
static void deal(const WeftUnwindPool *pool, Batch *batch)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&batch->lock);
    if (batch->is_dealt)
        return;
    batch->is_dealt = true;
    g_ptr_array_sort(batch->jobs, compare_jobs);
    weft_unwind_jobs_find_sleeps(batch->jobs);
    for (guint i = 0, dealt = 0; pool->thread_count > 1 && i < batch->jobs->len; i++) {
        WeftUnwindJob *job = batch->jobs->pdata[i];
        if (job->kind != WEFT_UNWIND_STACK)
            job->thread = job->kind == WEFT_UNWIND_ADDRESS ? 0 : EVERY_THREAD;
        else if (weft_python_poller_follows(pool->context.python, job->pid))
            job->thread = python_thread_of(pool, job->pid);
        else
            job->thread = dealt++ % batch->busy_count;
    }
}

/* The last thread to be done with a batch does this before it begins the next, so the batches are
 * written in their order too. */
static void write_batch(WeftUnwindPool *pool, Batch *batch)
{
    for (guint i = 0; i < batch->jobs->len; i++) {
        const WeftUnwindJob *job = batch->jobs->pdata[i];
        if (job->kind == WEFT_UNWIND_STACK)
            weft_output_add(pool->context.output, &job->stack.record);
    }
    g_ptr_array_unref(batch->jobs);
    pool->queued_bytes -= batch->size;
    pool->has_caught_up = true;
    g_mutex_clear(&batch->lock);
    g_free(batch);
}

static void *work(void *data)
{
    Thread *thread = data;
    WeftUnwindPool *pool = thread->pool;
    setpriority(PRIO_PROCESS, (id_t)gettid(), pool->niceness);
    for (void *next; (next = g_async_queue_pop(thread->batches)) != pool;) {
        Batch *batch = next;
        deal(pool, batch);
        for (guint i = 0; i < batch->jobs->len; i++) {
            WeftUnwindJob *job = batch->jobs->pdata[i];
            if (job->thread == thread->number || job->thread == EVERY_THREAD)
                weft_unwind_worker_do(thread->worker, job,
                                      python_thread_of(pool, job->pid) == thread->number);
        }
        if (--batch->pending == 0)
            write_batch(pool, batch);
    }
    return NULL;
}

static GPtrArray *create_jobs(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)weft_unwind_job_destroy);
}

WeftUnwindPool *weft_unwind_pool_create(const WeftUnwindPoolOptions *options)
{
    WeftUnwindPool *pool = g_new0(WeftUnwindPool, 1);
    weft_backlog_init(&pool->backlog, options->helper);
    pool->context = (WeftUnwindContext){
        .helper = options->helper,
        .output = options->output,
        .kernel_symbols = weft_kernel_symbols_share(options->kernel_symbols),
        .agent_folder = options->agent_folder,
        .ids = weft_stack_ids_create(options->output, options->thread_count > 1),
        .python = weft_python_poller_create(options->helper),
        .saved_maps = pool->backlog.maps,
    };
    pool->niceness = options->niceness;
    pool->jobs = create_jobs();
    pool->thread_count = options->thread_count;
    pool->threads = g_new(Thread, pool->thread_count);
    for (unsigned i = 0; i < pool->thread_count; i++) {
        Thread *thread = &pool->threads[i];
        *thread = (Thread){pool, i, g_async_queue_new(),
                           .worker = weft_unwind_worker_create(&pool->context)};
        thread->handle = g_thread_new("weft-unwind", work, thread);
    }
    return pool;
}

void weft_unwind_pool_destroy(WeftUnwindPool *pool)
{
    weft_unwind_pool_release(pool);
    for (unsigned i = 0; i < pool->thread_count; i++)
        g_async_queue_push(pool->threads[i].batches, pool);
    for (unsigned i = 0; i < pool->thread_count; i++)
        g_thread_join(pool->threads[i].handle);
    for (unsigned i = 0; i < pool->thread_count; i++) {
        weft_unwind_worker_destroy(pool->threads[i].worker);
        g_async_queue_unref(pool->threads[i].batches);
    }
    g_free(pool->threads);
    weft_python_poller_destroy(pool->context.python);
    weft_stack_ids_destroy(pool->context.ids);
    weft_kernel_symbols_destroy(pool->context.kernel_symbols);
    g_ptr_array_unref(pool->jobs);
    weft_backlog_deinit(&pool->backlog);
    g_free(pool);
}

WeftPythonPoller *weft_unwind_pool_python(WeftUnwindPool *pool)
{
    return pool->context.python;
}

void weft_unwind_pool_add(WeftUnwindPool *pool, WeftUnwindJob *job)
{
    pool->size += job->size;
    pool->stack_count += job->kind == WEFT_UNWIND_STACK;
    g_ptr_array_add(pool->jobs, job);
}

/* A thread that gets stacks has to read their binaries, so no more get any than are needed. */
static unsigned count_busy_threads(WeftUnwindPool *pool, int64_t elapsed)
{
    const int64_t passed = elapsed - pool->rate_time;
    pool->rate_time = elapsed;
    pool->stack_rate =
        pool->stack_rate * exp(-(double)passed / RATE_TIME) +
        (double)pool->stack_count * WEFT_CLOCK_SECOND / (double)MAX(passed, RATE_TIME);
    const double needed = floor(pool->stack_rate / WEFT_STACKS_PER_THREAD) + 1;
    return pool->queued_bytes > BEHIND_BYTES ? pool->thread_count
                                             : (unsigned)MIN(needed, pool->thread_count);
}

static void send_jobs(WeftUnwindPool *pool, int64_t elapsed)
{
    if (pool->jobs->len == 0)
        return;
    Batch *batch = g_new0(Batch, 1);
    batch->jobs = pool->jobs;
    batch->size = pool->size;
    batch->busy_count = count_busy_threads(pool, elapsed);
    batch->pending = pool->thread_count;
    g_mutex_init(&batch->lock);
    pool->queued_bytes += pool->size;
    pool->jobs = create_jobs();
    pool->size = pool->stack_count = 0;
    for (unsigned i = 0; i < pool->thread_count; i++)
        g_async_queue_push(pool->threads[i].batches, batch);
}

void weft_unwind_pool_submit(WeftUnwindPool *pool, const WeftBacklogRound *round)
{
    if (pool->jobs->len > 0 && !weft_backlog_holds(&pool->backlog, pool->jobs, pool->size, round))
        send_jobs(pool, round->elapsed);
}

void weft_unwind_pool_release(WeftUnwindPool *pool)
{
    pool->backlog.is_over = true;
    send_jobs(pool, pool->rate_time);
}

bool weft_unwind_pool_has_caught_up(const WeftUnwindPool *pool)
{
    return pool->has_caught_up;
}

bool weft_unwind_pool_is_full(const WeftUnwindPool *pool)
{
    return pool->queued_bytes + pool->size > MAX_QUEUED_BYTES;
}
