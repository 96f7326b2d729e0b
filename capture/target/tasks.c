#include "capture/target/tasks.h"

#include "capture/kernel/id_table.h"

static void destroy_task(void *data)
{
    WeftTask *task = data;
    g_clear_pointer(&task->affinity, g_ref_string_release);
    g_free(task);
}

void weft_tasks_init(WeftTasks *tasks)
{
    *tasks = (WeftTasks){
        .processes = weft_id_table_create(g_free),
        .threads = weft_id_table_create(destroy_task),
        .ended_threads = weft_id_table_create(NULL),
        .swept_threads = weft_id_table_create(NULL),
    };
}

void weft_tasks_deinit(WeftTasks *tasks)
{
    g_clear_pointer(&tasks->threads, g_hash_table_unref);
    g_clear_pointer(&tasks->ended_threads, g_hash_table_unref);
    g_clear_pointer(&tasks->swept_threads, g_hash_table_unref);
    g_clear_pointer(&tasks->processes, g_hash_table_unref);
}

WeftTaskGroup *weft_tasks_process(const WeftTasks *tasks, int32_t pid)
{
    return weft_id_table_find(tasks->processes, pid);
}

WeftTask *weft_tasks_thread(const WeftTasks *tasks, int32_t tid)
{
    return weft_id_table_find(tasks->threads, tid);
}

WeftTaskGroup *weft_tasks_process_of(const WeftTasks *tasks, int32_t tid)
{
    const WeftTask *task = weft_tasks_thread(tasks, tid);
    if (task)
        return task->process;
    const int32_t pid = weft_id_table_number(tasks->ended_threads, tid);
    return weft_tasks_process(tasks, pid ? pid : weft_id_table_number(tasks->swept_threads, tid));
}

WeftTaskGroup *weft_tasks_add_process(WeftTasks *tasks, int32_t pid, bool is_target)
{
    weft_tasks_remove_process(tasks, pid);
    WeftTaskGroup *process = g_new(WeftTaskGroup, 1);
    *process = (WeftTaskGroup){.pid = pid, .is_target = is_target};
    weft_id_table_put(tasks->processes, pid, process);
    return process;
}

WeftTask *weft_tasks_add_thread(WeftTasks *tasks, WeftTaskGroup *process, int32_t tid, int64_t time)
{
    weft_tasks_end_thread(tasks, tid, time);
    WeftTask *task = g_new(WeftTask, 1);
    *task = (WeftTask){.tid = tid, .process = process, .start = time, .affinity_time = time};
    weft_id_table_put(tasks->threads, tid, task);
    process->live_threads++;
    tasks->live_targets += process->is_target;
    return task;
}

void weft_tasks_end_thread(WeftTasks *tasks, int32_t tid, int64_t time)
{
    const WeftTask *task = weft_tasks_thread(tasks, tid);
    if (!task)
        return;
    task->process->live_threads--;
    task->process->end = time;
    tasks->live_targets -= task->process->is_target;
    weft_id_table_put_number(tasks->ended_threads, tid, task->process->pid);
    weft_id_table_remove(tasks->threads, tid);
}

void weft_tasks_remove_process(WeftTasks *tasks, int32_t pid)
{
    const WeftTaskGroup *process = weft_tasks_process(tasks, pid);
    if (process && process->live_threads > 0) {
        g_autoptr(GPtrArray) threads = weft_tasks_list(tasks);
        for (guint i = 0; i < threads->len; i++) {
            const WeftTask *task = threads->pdata[i];
            if (task->process == process)
                weft_tasks_end_thread(tasks, task->tid, 0);
        }
    }
    weft_id_table_remove(tasks->processes, pid);
}

GPtrArray *weft_tasks_list(const WeftTasks *tasks)
{
    GPtrArray *threads = g_ptr_array_sized_new(g_hash_table_size(tasks->threads));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tasks->threads);
    for (void *task; g_hash_table_iter_next(&iterator, NULL, &task);)
        g_ptr_array_add(threads, task);
    return threads;
}

GArray *weft_tasks_sweep(WeftTasks *tasks, int64_t time)
{
    g_hash_table_unref(tasks->swept_threads);
    tasks->swept_threads = tasks->ended_threads;
    tasks->ended_threads = weft_id_table_create(NULL);
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tasks->processes);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const WeftTaskGroup *process = value;
        if (process->live_threads == 0 && process->end < time) {
            g_array_append_val(pids, process->pid);
            g_hash_table_iter_remove(&iterator);
        }
    }
    return pids;
}
