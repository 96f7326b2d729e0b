#include "capture/record/stacker.h"

#include "capture/record/addresses.h"
#include "capture/record/table.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

/* Several seconds of samples from a large machine. */
#define MAX_QUEUED_BYTES ((size_t)512 << 20)

/* Every tracepoint's stack ends in these, which say nothing of the wait. */
static const char *const tracing_prefixes[] = {"perf_trace_", "__traceiter_", "perf_tp_event"};

struct WeftStacker {
    WeftKeeper *keeper;
    WeftOutput *output;
    int niceness;
    WeftKernelSymbols *symbols; /* until the unwinder takes them */
    GPtrArray *batch;
    GAsyncQueue *batches; /* an empty one is the last */
    atomic_size_t queued_bytes;
    atomic_bool has_caught_up;
    WeftBacklog backlog;
    GThread *thread;

    /* The rest belongs to that thread. */
    WeftUnwinder *unwinder;
    WeftAddresses *addresses;
    WeftJob *job;
    GHashTable *jit_places; /* by pid */
    uint32_t last_module, last_frame, last_stack;
    GHashTable *tracing_frames;
    GHashTable *tracing_stacks; /* each stack that ends in one of those, and its caller */
};

static uint32_t add_module(void *data, const WeftModuleRecord *module)
{
    WeftStacker *stacker = data;
    WeftModuleRecord record = *module;
    record.id = ++stacker->last_module;
    weft_output_add(stacker->output, &(WeftRecord){WEFT_RECORD_MODULE, .module = record});
    return record.id;
}

static uint32_t add_frame(void *data, const WeftFrameRecord *frame)
{
    WeftStacker *stacker = data;
    WeftFrameRecord record = *frame;
    record.id = ++stacker->last_frame;
    weft_output_add(stacker->output, &(WeftRecord){WEFT_RECORD_FRAME, .frame = record});
    for (size_t i = 0; i < G_N_ELEMENTS(tracing_prefixes); i++) {
        if (g_str_has_prefix(frame->function, tracing_prefixes[i]))
            g_hash_table_add(stacker->tracing_frames, GUINT_TO_POINTER(record.id));
    }
    return record.id;
}

static uint32_t add_stack(void *data, uint32_t caller, uint32_t frame)
{
    WeftStacker *stacker = data;
    const WeftStackRecord record = {++stacker->last_stack, caller, frame};
    weft_output_add(stacker->output, &(WeftRecord){WEFT_RECORD_STACK, .stack = record});
    if (g_hash_table_contains(stacker->tracing_frames, GUINT_TO_POINTER(frame)))
        g_hash_table_insert(stacker->tracing_stacks, GUINT_TO_POINTER(record.id),
                            GUINT_TO_POINTER(caller));
    return record.id;
}

static uint32_t without_tracing_frames(const WeftStacker *stacker, uint32_t stack)
{
    void *caller;
    while (g_hash_table_lookup_extended(stacker->tracing_stacks, GUINT_TO_POINTER(stack), NULL,
                                        &caller))
        stack = GPOINTER_TO_UINT(caller);
    return stack;
}

static int open_file(void *data, const WeftFileRequest *request)
{
    WeftStacker *stacker = data;
    WeftJob *job = stacker->job;
    if (job && job->kind == WEFT_JOB_MAP && job->map.fd >= 0 &&
        job->map.mapping.start == request->start)
        return g_steal_fd(&job->map.fd);
    return weft_files_open(stacker->keeper, request);
}

static void destroy_jit_place(void *data)
{
    weft_files_close_jit_place(data);
    g_free(data);
}

static void keep_jit_place(WeftStacker *stacker, int32_t pid, WeftJitPlace place)
{
    weft_table_put(stacker->jit_places, pid, g_memdup2(&place, sizeof place));
}

static int open_jit_map(void *data, int32_t pid)
{
    WeftStacker *stacker = data;
    if (!weft_table_find(stacker->jit_places, pid))
        keep_jit_place(stacker, pid, weft_files_find_jit_place(stacker->keeper, pid));
    return weft_files_open_jit_map(weft_table_find(stacker->jit_places, pid));
}

static void unwind_sample(WeftStacker *stacker, const WeftSnapshot *snapshot,
                          WeftSampleRecord *sample)
{
    weft_unwinder_sample(stacker->unwinder, snapshot, sample);
    if (sample->access_address && (sample->access & ~(uint32_t)WEFT_ACCESS_LOAD)) {
        const WeftAddressUse use = {sample->time, snapshot->pid, sample->pid,
                                    sample->access_address};
        weft_addresses_note_write(stacker->addresses, &use);
    }
}

static void unwind(WeftStacker *stacker, int32_t pid, WeftStackJob *job)
{
    const WeftSnapshot snapshot = {
        .pid = pid,
        .chain = job->chain,
        .chain_length = job->chain_length,
        .kernel_functions = (const char *const *)job->kernel_functions,
        .registers = job->registers.known ? &job->registers : NULL,
        .stack = job->stack,
        .stack_size = job->stack_size,
    };
    WeftRecord *record = &job->record;
    if (record->type == WEFT_RECORD_SAMPLE) {
        unwind_sample(stacker, &snapshot, &record->sample);
    } else {
        uint32_t *stack =
            record->type == WEFT_RECORD_BLOCK ? &record->block.stack : &record->wake.stack;
        *stack = without_tracing_frames(stacker, weft_unwinder_stack(stacker->unwinder, &snapshot));
    }
    weft_output_add(stacker->output, record);
}

static void forget_process(WeftStacker *stacker, int32_t pid)
{
    weft_addresses_forget(stacker->addresses, pid);
    weft_table_remove(stacker->jit_places, pid);
}

static void do_job(WeftStacker *stacker, WeftJob *job)
{
    switch (job->kind) {
    case WEFT_JOB_MAP:
        weft_unwinder_map(stacker->unwinder, job->pid, &job->map.mapping);
        break;
    case WEFT_JOB_MAP_ALL:
        weft_unwinder_map_all(stacker->unwinder, job->pid, job->maps);
        break;
    case WEFT_JOB_JIT:
        keep_jit_place(stacker, job->pid, job->jit);
        job->jit.folder = job->jit.map = -1;
        break;
    case WEFT_JOB_FORK:
        weft_unwinder_fork(stacker->unwinder, job->parent_pid, job->pid);
        forget_process(stacker, job->pid);
        break;
    case WEFT_JOB_FORGET:
        weft_unwinder_forget(stacker->unwinder, job->pid);
        forget_process(stacker, job->pid);
        break;
    case WEFT_JOB_STACK:
        unwind(stacker, job->pid, &job->stack);
        break;
    case WEFT_JOB_ADDRESS:
        weft_addresses_note_futex(
            stacker->addresses,
            &(WeftAddressUse){job->time, job->pid, job->address.kernel_pid, job->address.value});
        break;
    }
}

static int compare_jobs(const void *left, const void *right)
{
    const WeftJob *a = *(WeftJob *const *)left, *b = *(WeftJob *const *)right;
    return (a->time > b->time) - (a->time < b->time);
}

static void do_batches(WeftStacker *stacker)
{
    for (bool is_last = false; !is_last;) {
        g_autoptr(GPtrArray) batch = g_async_queue_pop(stacker->batches);
        g_ptr_array_sort(batch, compare_jobs);
        for (guint i = 0; i < batch->len; i++) {
            stacker->job = batch->pdata[i];
            do_job(stacker, stacker->job);
            stacker->queued_bytes -= stacker->job->size;
        }
        stacker->job = NULL;
        stacker->has_caught_up = true;
        is_last = batch->len == 0;
    }
}

static void *work(void *data)
{
    WeftStacker *stacker = data;
    setpriority(PRIO_PROCESS, (id_t)gettid(), stacker->niceness);
    const WeftFileSources sources = {
        .open_file = open_file,
        .open_jit_map = open_jit_map,
        .data = stacker,
        .is_live = true,
    };
    const WeftUnwindSink sink = {add_module, add_frame, add_stack, stacker};
    stacker->unwinder = weft_unwinder_create(weft_architecture_native(), &sources, &sink);
    weft_unwinder_set_kernel_symbols(stacker->unwinder, g_steal_pointer(&stacker->symbols));
    stacker->addresses = weft_addresses_create(stacker->unwinder, stacker->keeper, stacker->output,
                                               stacker->backlog.maps);

    do_batches(stacker);

    weft_addresses_destroy(stacker->addresses);
    weft_unwinder_destroy(stacker->unwinder);
    return NULL;
}

static GPtrArray *create_batch(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)weft_job_destroy);
}

WeftStacker *weft_stacker_create(WeftKeeper *keeper, WeftOutput *output, WeftKernelSymbols *symbols,
                                 int niceness)
{
    WeftStacker *stacker = g_new0(WeftStacker, 1);
    stacker->keeper = keeper;
    stacker->output = output;
    stacker->niceness = niceness;
    stacker->symbols = symbols;
    stacker->batch = create_batch();
    stacker->batches = g_async_queue_new();
    weft_backlog_init(&stacker->backlog, keeper);
    stacker->last_stack = WEFT_STACK_CUT;
    stacker->jit_places = weft_table_create(destroy_jit_place);
    stacker->tracing_frames = g_hash_table_new(NULL, NULL);
    stacker->tracing_stacks = g_hash_table_new(NULL, NULL);
    stacker->thread = g_thread_new("weft-unwind", work, stacker);
    return stacker;
}

void weft_stacker_destroy(WeftStacker *stacker)
{
    weft_stacker_submit(stacker, &(WeftBacklogRound){.elapsed = INT64_MAX});
    g_async_queue_push(stacker->batches, create_batch());
    g_thread_join(stacker->thread);
    g_ptr_array_unref(stacker->batch);
    g_async_queue_unref(stacker->batches);
    weft_backlog_deinit(&stacker->backlog);
    g_hash_table_unref(stacker->jit_places);
    g_hash_table_unref(stacker->tracing_frames);
    g_hash_table_unref(stacker->tracing_stacks);
    g_free(stacker);
}

void weft_stacker_add(WeftStacker *stacker, WeftJob *job)
{
    stacker->queued_bytes += job->size;
    g_ptr_array_add(stacker->batch, job);
}

void weft_stacker_submit(WeftStacker *stacker, const WeftBacklogRound *round)
{
    if (stacker->batch->len == 0 ||
        weft_backlog_holds(&stacker->backlog, stacker->batch, stacker->queued_bytes, round))
        return;
    g_async_queue_push(stacker->batches, stacker->batch);
    stacker->batch = create_batch();
}

bool weft_stacker_has_caught_up(const WeftStacker *stacker)
{
    return stacker->has_caught_up;
}

bool weft_stacker_is_full(const WeftStacker *stacker)
{
    return stacker->queued_bytes > MAX_QUEUED_BYTES;
}
