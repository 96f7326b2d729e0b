#include "capture/record/stacker.h"

#include "capture/kernel/procfs.h"
#include "capture/record/addresses.h"
#include "capture/record/table.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Several seconds of samples from a large machine. */
#define MAX_QUEUED_BYTES ((size_t)512 << 20)

/* Reading the first symbol tables takes some 20 ms, which would spoil the timing of a short run on
 * a full machine. So unwinding starts only after this long or this much, or at the end. The file
 * is flushed once it has caught up, so a recorder that is killed still loses under a second. */
#define FIRST_DELAY (700 * G_TIME_SPAN_MILLISECOND)
#define MAX_DELAYED_BYTES ((size_t)16 << 20)

/* Meanwhile a process may end, so where its data lies is noted: for this many in a round, and
 * for more that wait on a futex, since a lock that they share would otherwise count as several. */
#define MAX_SAVED_MAPS 8
#define MAX_SAVED_MAPS_OF_WAITERS 64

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
    gint64 delay_end;       /* 0 before the first jobs */
    guint delayed_count;    /* of the batch's jobs, those from earlier rounds */
    GHashTable *saved_maps; /* written only during the delay, and read only after it */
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

static uint32_t add_module(void *data, const WeftUnwindModule *module)
{
    WeftStacker *stacker = data;
    const WeftModuleRecord record = {++stacker->last_module, module->flags, module->path,
                                     module->build_id};
    weft_output_add(stacker->output, &(WeftRecord){WEFT_RECORD_MODULE, .module = record});
    return record.id;
}

static uint32_t add_frame(void *data, const WeftUnwindFrame *frame)
{
    WeftStacker *stacker = data;
    const WeftFrameRecord record = {
        .id = ++stacker->last_frame,
        .module = frame->module,
        .offset = frame->offset,
        .flags = frame->flags,
        .function = frame->function,
        .function_offset = frame->function_offset,
        .file = frame->file,
        .line = frame->line,
    };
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

static void describe_access(WeftStacker *stacker, const WeftSnapshot *snapshot,
                            WeftSampleRecord *sample)
{
    const WeftUnwindAccess access = weft_unwinder_access(stacker->unwinder, snapshot);
    sample->access = access.flags;
    sample->access_size = access.size;
    sample->access_address = access.address;
    if (access.address && (access.flags & ~(uint32_t)WEFT_UNWIND_ACCESS_LOAD)) {
        const WeftAddressUse use = {sample->time, snapshot->pid, sample->pid, access.address};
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
    const uint32_t stack = weft_unwinder_stack(stacker->unwinder, &snapshot);
    WeftRecord *record = &job->record;
    if (record->type == WEFT_RECORD_SAMPLE) {
        record->sample.stack = stack;
        describe_access(stacker, &snapshot, &record->sample);
    } else if (record->type == WEFT_RECORD_BLOCK) {
        record->block.stack = without_tracing_frames(stacker, stack);
    } else {
        record->wake.stack = without_tracing_frames(stacker, stack);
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
                                               stacker->saved_maps);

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
    stacker->saved_maps = weft_table_create(g_free);
    stacker->last_stack = WEFT_STACK_CUT;
    stacker->jit_places = weft_table_create(destroy_jit_place);
    stacker->tracing_frames = g_hash_table_new(NULL, NULL);
    stacker->tracing_stacks = g_hash_table_new(NULL, NULL);
    stacker->thread = g_thread_new("weft-unwind", work, stacker);
    return stacker;
}

void weft_stacker_destroy(WeftStacker *stacker)
{
    stacker->delay_end = 1;
    weft_stacker_submit(stacker);
    g_async_queue_push(stacker->batches, create_batch());
    g_thread_join(stacker->thread);
    g_ptr_array_unref(stacker->batch);
    g_async_queue_unref(stacker->batches);
    g_hash_table_unref(stacker->saved_maps);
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

/* Shared memory that has been unmapped since may hold a lock, so its lines stay, at the end. */
static char *merge_maps(const char *current, const char *earlier)
{
    GString *text = g_string_new(current);
    g_auto(GStrv) lines = g_strsplit(earlier ? earlier : "", "\n", 0);
    for (char **line = lines; *line; line++) {
        if (strstr(*line, " rw-s ") && !strstr(current, *line))
            g_string_append_printf(text, "\n%s", *line);
    }
    return g_string_free(text, FALSE);
}

static void save_maps(WeftStacker *stacker)
{
    g_autoptr(GHashTable) saved = weft_table_create(NULL);
    for (; stacker->delayed_count < stacker->batch->len; stacker->delayed_count++) {
        const WeftJob *job = stacker->batch->pdata[stacker->delayed_count];
        const guint most =
            job->kind == WEFT_JOB_ADDRESS ? MAX_SAVED_MAPS_OF_WAITERS : MAX_SAVED_MAPS;
        if ((job->kind != WEFT_JOB_ADDRESS && job->kind != WEFT_JOB_STACK) ||
            g_hash_table_size(saved) >= most || weft_table_number(saved, job->pid))
            continue;
        weft_table_put_number(saved, job->pid, true);
        g_autofree char *text =
            weft_proc_take_text(weft_keeper_open(stacker->keeper, WEFT_KEEPER_MAPS, job->pid));
        if (text && *text)
            weft_table_put(stacker->saved_maps, job->pid,
                           merge_maps(text, weft_table_find(stacker->saved_maps, job->pid)));
    }
}

/* A runtime may remove its map as it ends. */
static void hold_jit_maps(WeftStacker *stacker)
{
    for (guint i = 0; i < stacker->batch->len; i++) {
        WeftJob *job = stacker->batch->pdata[i];
        if (job->kind == WEFT_JOB_JIT && job->jit.map < 0)
            job->jit.map = weft_files_open_jit_map(&job->jit);
    }
}

void weft_stacker_submit(WeftStacker *stacker)
{
    if (stacker->batch->len == 0)
        return;
    const gint64 now = g_get_monotonic_time();
    if (stacker->delay_end == 0)
        stacker->delay_end = now + FIRST_DELAY;
    if (now < stacker->delay_end && stacker->queued_bytes < MAX_DELAYED_BYTES) {
        save_maps(stacker);
        hold_jit_maps(stacker);
        return;
    }
    stacker->delay_end = now;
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
