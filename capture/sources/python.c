/* Has the frames of the target's Python processes read, and writes the names of their threads. */
#include "capture/sources/source.h"

static void follow_new_processes(WeftCapture *capture)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, capture->tasks.processes);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        WeftTaskGroup *process = value;
        if (process->python != WEFT_PYTHON_MAPPED || !process->is_target ||
            process->live_threads == 0)
            continue;
        process->python = WEFT_PYTHON_FOLLOWED;
        weft_python_poller_follow(weft_unwind_pool_python(capture->unwind_pool), process->pid,
                                  process->python_time);
    }
}

static void drain(void *state, WeftRound *round)
{
    WeftCapture *capture = *(WeftCapture **)state;
    WeftPythonPoller *poller = weft_unwind_pool_python(capture->unwind_pool);
    if (!round->is_last)
        follow_new_processes(capture);
    weft_python_poller_warn(poller, capture->output);
    g_autoptr(GArray) names = weft_python_poller_take_names(poller);
    for (guint i = 0; i < names->len; i++) {
        WeftThreadNameRecord name = g_array_index(names, WeftThreadNameRecord, i);
        name.tid = weft_pid_map_kernel(capture->pid_map, name.tid);
        if (name.tid != 0)
            weft_output_add(capture->output,
                            &(WeftRecord){WEFT_RECORD_THREAD_NAME, .thread_name = name});
    }
}

static void begin(void *state)
{
    follow_new_processes(*(WeftCapture **)state);
}

const WeftSource weft_python_source = {
    .state_size = sizeof(WeftCapture *),
    .begin = begin,
    .drain = drain,
};
