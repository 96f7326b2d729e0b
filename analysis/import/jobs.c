#include "analysis/import/jobs.h"

/* GLib makes a system call for every signal, so the sleepers are counted. */
typedef struct {
    GCond condition;
    uint32_t count;
} Sleepers;

struct WeftJobs {
    GMutex mutex;
    Sleepers idle;    /* workers with nothing to run */
    Sleepers waiters; /* threads that need a job which another one is running */
    GQueue queued;
    bool is_stopped;
    GPtrArray *workers; /* GThread */
};

static void sleep_among(WeftJobs *jobs, Sleepers *sleepers)
{
    sleepers->count++;
    g_cond_wait(&sleepers->condition, &jobs->mutex);
    sleepers->count--;
}

static bool can_run(const WeftJob *job)
{
    return !job->chain || !job->chain->is_busy;
}

/* The first job that can run, and that leads to `wanted` if there is such a one; or NULL. */
static GList *choose(const WeftJobs *jobs, const WeftJob *wanted)
{
    GList *first = NULL;
    for (GList *link = jobs->queued.head; link; link = link->next) {
        const WeftJob *job = link->data;
        if (!can_run(job))
            continue;
        if (!wanted || job == wanted || (job->chain && job->chain == wanted->chain))
            return link;
        first = first ? first : link;
    }
    return first;
}

static void wake_worker(WeftJobs *jobs)
{
    if (jobs->idle.count > 0 && choose(jobs, NULL))
        g_cond_signal(&jobs->idle.condition);
}

/* Runs one job, or sleeps if none can run. The mutex is held before and after. */
static void take_turn(WeftJobs *jobs, const WeftJob *wanted)
{
    GList *link = choose(jobs, wanted);
    if (!link) {
        sleep_among(jobs, wanted ? &jobs->waiters : &jobs->idle);
        return;
    }
    WeftJob *job = link->data;
    g_queue_delete_link(&jobs->queued, link);
    if (job->chain)
        job->chain->is_busy = true;
    wake_worker(jobs);
    g_mutex_unlock(&jobs->mutex);
    job->run(job);
    g_mutex_lock(&jobs->mutex);
    if (job->chain)
        job->chain->is_busy = false;
    job->is_pending = false;
    if (jobs->waiters.count > 0)
        g_cond_broadcast(&jobs->waiters.condition);
}

static void *work(void *data)
{
    WeftJobs *jobs = data;
    g_mutex_lock(&jobs->mutex);
    while (!jobs->is_stopped)
        take_turn(jobs, NULL);
    g_mutex_unlock(&jobs->mutex);
    return NULL;
}

WeftJobs *weft_jobs_create(uint32_t worker_count)
{
    WeftJobs *jobs = g_new0(WeftJobs, 1);
    g_mutex_init(&jobs->mutex);
    g_cond_init(&jobs->idle.condition);
    g_cond_init(&jobs->waiters.condition);
    jobs->workers = g_ptr_array_new();
    for (GThread *worker; jobs->workers->len < worker_count &&
                          (worker = g_thread_try_new("weft-reader", work, jobs, NULL));)
        g_ptr_array_add(jobs->workers, worker);
    return jobs;
}

void weft_jobs_destroy(WeftJobs *jobs)
{
    g_mutex_lock(&jobs->mutex);
    g_assert(jobs->queued.length == 0);
    jobs->is_stopped = true;
    g_cond_broadcast(&jobs->idle.condition);
    g_mutex_unlock(&jobs->mutex);
    for (guint i = 0; i < jobs->workers->len; i++)
        g_thread_join(jobs->workers->pdata[i]);
    g_ptr_array_unref(jobs->workers);
    g_cond_clear(&jobs->waiters.condition);
    g_cond_clear(&jobs->idle.condition);
    g_mutex_clear(&jobs->mutex);
    g_free(jobs);
}

void weft_jobs_add(WeftJobs *jobs, WeftJob *job)
{
    g_mutex_lock(&jobs->mutex);
    g_assert(!job->is_pending);
    job->is_pending = true;
    g_queue_push_tail(&jobs->queued, job);
    wake_worker(jobs);
    g_mutex_unlock(&jobs->mutex);
}

void weft_jobs_wait(WeftJobs *jobs, WeftJob *job)
{
    g_mutex_lock(&jobs->mutex);
    while (job->is_pending)
        take_turn(jobs, job);
    wake_worker(jobs);
    g_mutex_unlock(&jobs->mutex);
}

void weft_jobs_cancel(WeftJobs *jobs, WeftJob *job)
{
    g_mutex_lock(&jobs->mutex);
    if (g_queue_remove(&jobs->queued, job))
        job->is_pending = false;
    while (job->is_pending)
        sleep_among(jobs, &jobs->waiters);
    g_mutex_unlock(&jobs->mutex);
}
