#include "analysis/import/jobs.h"

struct WeftJobs {
    GMutex mutex;
    GCond added;
    GCond done;
    GQueue waiting;
    bool is_stopped;
    GPtrArray *workers; /* GThread */
};

/* The mutex is held before and after. */
static void run_unlocked(WeftJobs *jobs, WeftJob *job)
{
    g_mutex_unlock(&jobs->mutex);
    job->run(job);
    g_mutex_lock(&jobs->mutex);
    job->is_done = true;
    g_cond_signal(&jobs->done);
}

static void *work(void *data)
{
    WeftJobs *jobs = data;
    g_mutex_lock(&jobs->mutex);
    while (!jobs->is_stopped) {
        if (jobs->waiting.length > 0)
            run_unlocked(jobs, g_queue_pop_head(&jobs->waiting));
        else
            g_cond_wait(&jobs->added, &jobs->mutex);
    }
    g_mutex_unlock(&jobs->mutex);
    return NULL;
}

WeftJobs *weft_jobs_create(uint32_t worker_count)
{
    WeftJobs *jobs = g_new0(WeftJobs, 1);
    g_mutex_init(&jobs->mutex);
    g_cond_init(&jobs->added);
    g_cond_init(&jobs->done);
    jobs->workers = g_ptr_array_new();
    for (GThread *worker; jobs->workers->len < worker_count &&
                          (worker = g_thread_try_new("weft-reader", work, jobs, NULL));)
        g_ptr_array_add(jobs->workers, worker);
    return jobs;
}

void weft_jobs_destroy(WeftJobs *jobs)
{
    g_mutex_lock(&jobs->mutex);
    jobs->is_stopped = true;
    g_cond_broadcast(&jobs->added);
    g_mutex_unlock(&jobs->mutex);
    for (guint i = 0; i < jobs->workers->len; i++)
        g_thread_join(jobs->workers->pdata[i]);
    g_ptr_array_unref(jobs->workers);
    g_queue_clear(&jobs->waiting);
    g_cond_clear(&jobs->done);
    g_cond_clear(&jobs->added);
    g_mutex_clear(&jobs->mutex);
    g_free(jobs);
}

void weft_jobs_add(WeftJobs *jobs, WeftJob *job)
{
    g_mutex_lock(&jobs->mutex);
    job->is_done = false;
    g_queue_push_tail(&jobs->waiting, job);
    g_cond_signal(&jobs->added);
    g_mutex_unlock(&jobs->mutex);
}

void weft_jobs_wait(WeftJobs *jobs, WeftJob *job)
{
    g_mutex_lock(&jobs->mutex);
    if (!job->is_done && g_queue_remove(&jobs->waiting, job))
        run_unlocked(jobs, job);
    while (!job->is_done) {
        if (jobs->waiting.length > 0)
            run_unlocked(jobs, g_queue_pop_head(&jobs->waiting));
        else
            g_cond_wait(&jobs->done, &jobs->mutex);
    }
    g_mutex_unlock(&jobs->mutex);
}
