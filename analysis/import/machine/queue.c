#include "analysis/import/machine/queue.h"

#include "analysis/import/machine/threads/lifecycle.h"

static int64_t time_of(const WeftRecord *record)
{
    return record->type == WEFT_RECORD_THREAD ? record->thread.time : record->task.time;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    return WEFT_COMPARE(time_of(a), time_of(b));
}

void weft_queue_add(WeftMachine *machine, const WeftRecord *record)
{
    GArray *queued = machine->queued;
    if (machine->next_queued == queued->len) {
        g_array_set_size(queued, 0);
        machine->next_queued = 0;
        machine->is_queue_sorted = true;
    } else if (time_of(record) < time_of(&g_array_index(queued, WeftRecord, queued->len - 1))) {
        machine->is_queue_sorted = false;
    }
    g_array_append_vals(queued, record, 1);
    machine->queue_time = MIN(machine->queue_time, time_of(record));
}

int64_t weft_queue_first_change(const WeftMachine *machine)
{
    int64_t first = INT64_MAX;
    for (guint i = machine->next_queued; i < machine->queued->len; i++) {
        const WeftRecord *record = &g_array_index(machine->queued, WeftRecord, i);
        if (record->type == WEFT_RECORD_TASK && record->task.change <= WEFT_TASK_PREEMPT)
            first = MIN(first, record->task.time);
    }
    return first;
}

void weft_queue_run(WeftMachine *machine, int64_t time)
{
    GArray *queued = machine->queued;
    if (!machine->is_queue_sorted) {
        g_array_remove_range(queued, 0, machine->next_queued);
        machine->next_queued = 0;
        g_array_sort(queued, compare_times);
        machine->is_queue_sorted = true;
    }
    /* A task record is fed as an event, which must not run the queue again. */
    machine->queue_time = INT64_MAX;
    for (; machine->next_queued < queued->len; machine->next_queued++) {
        WeftRecord *record = &g_array_index(queued, WeftRecord, machine->next_queued);
        if (time_of(record) > time) {
            machine->queue_time = time_of(record);
            break;
        }
        if (record->type == WEFT_RECORD_THREAD) {
            weft_handle_thread_record(machine, &record->thread);
        } else {
            record->task.time = MAX(record->task.time, machine->start);
            weft_handle_task_record(machine, &record->task);
        }
    }
}
