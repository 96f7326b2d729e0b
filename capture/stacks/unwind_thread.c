#include "capture/stacks/unwind_thread.h"

#include "capture/kernel/id_table.h"
#include "capture/stacks/addresses.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

/* Several seconds of samples from a large machine. */
#define MAX_QUEUED_BYTES ((size_t)512 << 20)

/* Every tracepoint's stack ends in these, which say nothing of the wait. */
static const char *const tracing_prefixes[] = {"perf_trace_", "__traceiter_", "perf_tp_event"};

struct WeftUnwindThread {
    WeftHelper *helper;
    WeftOutput *output;
    int niceness;
    const char *agent_folder;
    WeftKernelSymbols *symbols; /* until the unwinder takes them */
    GPtrArray *batch;
    GAsyncQueue *batches; /* an empty one is the last */
    atomic_size_t queued_bytes;
    atomic_bool has_caught_up;
    WeftBacklog backlog;
    WeftPythonPoller *python;
    GThread *handle;

    /* The rest belongs to that thread. */
    WeftUnwinder *unwinder;
    WeftAddresses *addresses;
    WeftUnwindJob *job;
    GHashTable *jit_folders; /* by pid */
    uint32_t last_module, last_frame, last_stack;
    GHashTable *tracing_frames;
    GHashTable *tracing_stacks; /* each stack that ends in one of those, and its caller */
};

static uint32_t add_module(void *data, const WeftModuleRecord *module)
{
    WeftUnwindThread *thread = data;
    WeftModuleRecord record = *module;
    record.id = ++thread->last_module;
    weft_output_add(thread->output, &(WeftRecord){WEFT_RECORD_MODULE, .module = record});
    return record.id;
}

static uint32_t add_frame(void *data, const WeftFrameRecord *frame)
{
    WeftUnwindThread *thread = data;
    WeftFrameRecord record = *frame;
    record.id = ++thread->last_frame;
    weft_output_add(thread->output, &(WeftRecord){WEFT_RECORD_FRAME, .frame = record});
    for (size_t i = 0; i < G_N_ELEMENTS(tracing_prefixes); i++) {
        if (g_str_has_prefix(frame->function, tracing_prefixes[i]))
            g_hash_table_add(thread->tracing_frames, GUINT_TO_POINTER(record.id));
    }
    return record.id;
}

static uint32_t add_stack(void *data, uint32_t caller, uint32_t frame)
{
    WeftUnwindThread *thread = data;
    const WeftStackRecord record = {++thread->last_stack, caller, frame};
    weft_output_add(thread->output, &(WeftRecord){WEFT_RECORD_STACK, .stack = record});
    if (g_hash_table_contains(thread->tracing_frames, GUINT_TO_POINTER(frame)))
        g_hash_table_insert(thread->tracing_stacks, GUINT_TO_POINTER(record.id),
                            GUINT_TO_POINTER(caller));
    return record.id;
}

static void add_late_frame(void *data, const WeftLateFrameRecord *frame)
{
    const WeftUnwindThread *thread = data;
    weft_output_add(thread->output, &(WeftRecord){WEFT_RECORD_LATE_FRAME, .late_frame = *frame});
}

static uint32_t without_tracing_frames(const WeftUnwindThread *thread, uint32_t stack)
{
    void *caller;
    while (g_hash_table_lookup_extended(thread->tracing_stacks, GUINT_TO_POINTER(stack), NULL,
                                        &caller))
        stack = GPOINTER_TO_UINT(caller);
    return stack;
}

static int open_file(void *data, const WeftFileRequest *request)
{
    WeftUnwindThread *thread = data;
    WeftUnwindJob *job = thread->job;
    if (job && job->kind == WEFT_UNWIND_MAP && job->map.fd >= 0 &&
        job->map.mapping.start == request->start)
        return g_steal_fd(&job->map.fd);
    return weft_files_open(thread->helper, request);
}

static void destroy_jit_folder(void *data)
{
    weft_files_close_jit_folder(data);
    g_free(data);
}

static void keep_jit_folder(WeftUnwindThread *thread, int32_t pid, WeftJitFolder place)
{
    weft_id_table_put(thread->jit_folders, pid, g_memdup2(&place, sizeof place));
}

static int open_jit_map(void *data, int32_t pid)
{
    WeftUnwindThread *thread = data;
    if (!weft_id_table_find(thread->jit_folders, pid))
        keep_jit_folder(thread, pid, weft_files_find_jit_folder(thread->helper, pid));
    const WeftJitFolder *place = weft_id_table_find(thread->jit_folders, pid);
    const int fd =
        thread->agent_folder ? weft_files_open_agent_map(place, thread->agent_folder) : -1;
    return fd >= 0 ? fd : weft_files_open_jit_map(place);
}

static void unwind_sample(WeftUnwindThread *thread, const WeftSnapshot *snapshot,
                          WeftSampleRecord *sample)
{
    weft_unwinder_sample(thread->unwinder, snapshot, sample);
    if (sample->access_address && (sample->access & ~(uint32_t)WEFT_ACCESS_LOAD)) {
        const WeftAddressUse use = {sample->time, snapshot->pid, sample->pid,
                                    sample->access_address};
        weft_addresses_note_write(thread->addresses, &use);
    }
}

static void unwind(WeftUnwindThread *thread, int32_t pid, int64_t time, WeftStackJob *job)
{
    const WeftSnapshot snapshot = {
        .pid = pid,
        .chain = job->chain,
        .chain_length = job->chain_length,
        .kernel_functions = (const char *const *)job->kernel_functions,
        .registers = job->registers.known ? &job->registers : NULL,
        .stack = job->stack,
        .stack_size = job->stack_size,
        .python = weft_python_poller_find(thread->python, pid, time),
        .moment = {time, job->asleep_from, job->asleep_until,
                   job->record.type == WEFT_RECORD_SAMPLE},
    };
    WeftRecord *record = &job->record;
    if (record->type == WEFT_RECORD_SAMPLE) {
        unwind_sample(thread, &snapshot, &record->sample);
    } else if (record->type == WEFT_RECORD_BLOCK) {
        weft_unwinder_block(thread->unwinder, &snapshot, &record->block);
        record->block.stack = without_tracing_frames(thread, record->block.stack);
    } else if (record->type == WEFT_RECORD_COUNT) {
        record->count.stack = weft_unwinder_stack(thread->unwinder, &snapshot);
    } else if (record->type == WEFT_RECORD_PARK) {
        record->park.stack = weft_unwinder_stack(thread->unwinder, &snapshot);
    } else {
        record->wake.stack =
            without_tracing_frames(thread, weft_unwinder_stack(thread->unwinder, &snapshot));
    }
    weft_output_add(thread->output, record);
}

static void forget_process(WeftUnwindThread *thread, int32_t pid)
{
    weft_python_poller_forget(thread->python, pid, thread->job->time);
    weft_addresses_forget(thread->addresses, pid);
    weft_id_table_remove(thread->jit_folders, pid);
}

static void do_job(WeftUnwindThread *thread, WeftUnwindJob *job)
{
    switch (job->kind) {
    case WEFT_UNWIND_MAP:
        weft_unwinder_map(thread->unwinder, job->pid, &job->map.mapping);
        break;
    case WEFT_UNWIND_MAP_ALL:
        weft_unwinder_map_all(thread->unwinder, job->pid, job->maps);
        break;
    case WEFT_UNWIND_JIT:
        keep_jit_folder(thread, job->pid, job->jit);
        job->jit.folder = job->jit.map = -1;
        break;
    case WEFT_UNWIND_FORK:
        weft_unwinder_fork(thread->unwinder, job->parent_pid, job->pid);
        forget_process(thread, job->pid);
        break;
    case WEFT_UNWIND_FORGET:
        weft_unwinder_forget(thread->unwinder, job->pid);
        forget_process(thread, job->pid);
        break;
    case WEFT_UNWIND_STACK:
        unwind(thread, job->pid, job->time, &job->stack);
        break;
    case WEFT_UNWIND_ADDRESS:
        weft_addresses_note_futex(
            thread->addresses,
            &(WeftAddressUse){job->time, job->pid, job->address.kernel_pid, job->address.value});
        break;
    }
}

static int compare_jobs(const void *left, const void *right)
{
    const WeftUnwindJob *a = *(WeftUnwindJob *const *)left, *b = *(WeftUnwindJob *const *)right;
    return (a->time > b->time) - (a->time < b->time);
}

static void do_batches(WeftUnwindThread *thread)
{
    for (bool is_last = false; !is_last;) {
        g_autoptr(GPtrArray) batch = g_async_queue_pop(thread->batches);
        g_ptr_array_sort(batch, compare_jobs);
        weft_unwind_jobs_find_sleeps(batch);
        for (guint i = 0; i < batch->len; i++) {
            thread->job = batch->pdata[i];
            do_job(thread, thread->job);
            thread->queued_bytes -= thread->job->size;
        }
        thread->job = NULL;
        thread->has_caught_up = true;
        is_last = batch->len == 0;
    }
}

static void *work(void *data)
{
    WeftUnwindThread *thread = data;
    setpriority(PRIO_PROCESS, (id_t)gettid(), thread->niceness);
    const WeftFileSources sources = {
        .open_file = open_file,
        .open_jit_map = open_jit_map,
        .data = thread,
        .is_live = true,
    };
    const WeftUnwindSink sink = {add_module, add_frame, add_stack, thread};
    thread->unwinder = weft_unwinder_create(weft_architecture_native(), &sources, &sink);
    weft_unwinder_set_kernel_symbols(thread->unwinder, g_steal_pointer(&thread->symbols));
    thread->addresses = weft_addresses_create(thread->unwinder, thread->helper, thread->output,
                                              thread->backlog.maps);

    do_batches(thread);
    weft_unwinder_name_late(thread->unwinder, add_late_frame, thread);

    weft_addresses_destroy(thread->addresses);
    weft_unwinder_destroy(thread->unwinder);
    return NULL;
}

static GPtrArray *create_batch(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)weft_unwind_job_destroy);
}

WeftUnwindThread *weft_unwind_thread_create(WeftHelper *helper, WeftOutput *output,
                                            WeftKernelSymbols *symbols, int niceness,
                                            const char *agent_folder)
{
    WeftUnwindThread *thread = g_new0(WeftUnwindThread, 1);
    thread->helper = helper;
    thread->output = output;
    thread->niceness = niceness;
    thread->agent_folder = agent_folder;
    thread->symbols = symbols;
    thread->batch = create_batch();
    thread->batches = g_async_queue_new();
    weft_backlog_init(&thread->backlog, helper);
    thread->python = weft_python_poller_create(helper);
    thread->last_stack = WEFT_STACK_CUT;
    thread->jit_folders = weft_id_table_create(destroy_jit_folder);
    thread->tracing_frames = g_hash_table_new(NULL, NULL);
    thread->tracing_stacks = g_hash_table_new(NULL, NULL);
    thread->handle = g_thread_new("weft-unwind", work, thread);
    return thread;
}

void weft_unwind_thread_destroy(WeftUnwindThread *thread)
{
    weft_unwind_thread_submit(thread, &(WeftBacklogRound){.elapsed = INT64_MAX});
    g_async_queue_push(thread->batches, create_batch());
    g_thread_join(thread->handle);
    weft_python_poller_destroy(thread->python);
    g_ptr_array_unref(thread->batch);
    g_async_queue_unref(thread->batches);
    weft_backlog_deinit(&thread->backlog);
    g_hash_table_unref(thread->jit_folders);
    g_hash_table_unref(thread->tracing_frames);
    g_hash_table_unref(thread->tracing_stacks);
    g_free(thread);
}

WeftPythonPoller *weft_unwind_thread_python(WeftUnwindThread *thread)
{
    return thread->python;
}

void weft_unwind_thread_add(WeftUnwindThread *thread, WeftUnwindJob *job)
{
    thread->queued_bytes += job->size;
    g_ptr_array_add(thread->batch, job);
}

void weft_unwind_thread_submit(WeftUnwindThread *thread, const WeftBacklogRound *round)
{
    if (thread->batch->len == 0 ||
        weft_backlog_holds(&thread->backlog, thread->batch, thread->queued_bytes, round))
        return;
    g_async_queue_push(thread->batches, thread->batch);
    thread->batch = create_batch();
}

bool weft_unwind_thread_has_caught_up(const WeftUnwindThread *thread)
{
    return thread->has_caught_up;
}

bool weft_unwind_thread_is_full(const WeftUnwindThread *thread)
{
    return thread->queued_bytes > MAX_QUEUED_BYTES;
}
