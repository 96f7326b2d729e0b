#include "capture/stacks/unwind_worker.h"

#include "capture/kernel/id_table.h"
#include "capture/stacks/addresses.h"

#include <fcntl.h>

struct WeftUnwindWorker {
    const WeftUnwindContext *context;
    WeftUnwinder *unwinder;
    WeftAddresses *addresses;
    const WeftUnwindJob *job; /* that is being done; or NULL */
    bool has_python;          /* for that job */
    GHashTable *jit_folders;  /* by pid */
};

/* The job keeps its descriptors for the other workers. */
static int copy_descriptor(int fd)
{
    return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static void add_late_frame(void *output, const WeftLateFrameRecord *frame)
{
    weft_output_add(output, &(WeftRecord){WEFT_RECORD_LATE_FRAME, .late_frame = *frame});
}

static int open_file(void *data, const WeftFileRequest *request)
{
    WeftUnwindWorker *worker = data;
    const WeftUnwindJob *job = worker->job;
    if (job && job->kind == WEFT_UNWIND_MAP && job->map.fd >= 0 &&
        job->map.mapping.start == request->start)
        return copy_descriptor(job->map.fd);
    return weft_files_open(worker->context->helper, request);
}

static void destroy_jit_folder(void *data)
{
    weft_files_close_jit_folder(data);
    g_free(data);
}

static void keep_jit_folder(WeftUnwindWorker *worker, int32_t pid, WeftJitFolder place)
{
    weft_id_table_put(worker->jit_folders, pid, g_memdup2(&place, sizeof place));
}

static int open_jit_map(void *data, int32_t pid)
{
    WeftUnwindWorker *worker = data;
    if (!weft_id_table_find(worker->jit_folders, pid))
        keep_jit_folder(worker, pid, weft_files_find_jit_folder(worker->context->helper, pid));
    const WeftJitFolder *place = weft_id_table_find(worker->jit_folders, pid);
    const int fd = worker->context->agent_folder
                       ? weft_files_open_agent_map(place, worker->context->agent_folder)
                       : -1;
    return fd >= 0 ? fd : weft_files_open_jit_map(place);
}

static void unwind_sample(WeftUnwindWorker *worker, const WeftSnapshot *snapshot,
                          WeftSampleRecord *sample)
{
    weft_unwinder_sample(worker->unwinder, snapshot, sample);
    if (sample->access_address && (sample->access & ~(uint32_t)WEFT_ACCESS_LOAD)) {
        const WeftAddressUse use = {sample->time, snapshot->pid, sample->pid,
                                    sample->access_address};
        weft_addresses_note_write(worker->addresses, &use);
    }
}

static void unwind(WeftUnwindWorker *worker, int32_t pid, int64_t time, WeftStackJob *job)
{
    const WeftSnapshot snapshot = {
        .pid = pid,
        .chain = job->chain,
        .chain_length = job->chain_length,
        .kernel_functions = (const char *const *)job->kernel_functions,
        .registers = job->registers.known ? &job->registers : NULL,
        .stack = job->stack,
        .stack_size = job->stack_size,
        .python =
            worker->has_python ? weft_python_poller_find(worker->context->python, pid, time) : NULL,
        .moment = {time, job->asleep_from, job->asleep_until,
                   job->record.type == WEFT_RECORD_SAMPLE},
    };
    WeftRecord *record = &job->record;
    WeftStackIds *ids = worker->context->ids;
    if (record->type == WEFT_RECORD_SAMPLE) {
        unwind_sample(worker, &snapshot, &record->sample);
    } else if (record->type == WEFT_RECORD_BLOCK) {
        weft_unwinder_block(worker->unwinder, &snapshot, &record->block);
        record->block.stack = weft_stack_ids_without_tracing(ids, record->block.stack);
    } else if (record->type == WEFT_RECORD_COUNT) {
        record->count.stack = weft_unwinder_stack(worker->unwinder, &snapshot);
    } else if (record->type == WEFT_RECORD_PARK) {
        record->park.stack = weft_unwinder_stack(worker->unwinder, &snapshot);
    } else {
        record->wake.stack =
            weft_stack_ids_without_tracing(ids, weft_unwinder_stack(worker->unwinder, &snapshot));
    }
}

static void forget_process(WeftUnwindWorker *worker, int32_t pid)
{
    if (worker->has_python)
        weft_python_poller_forget(worker->context->python, pid, worker->job->time);
    weft_addresses_forget(worker->addresses, pid);
    weft_id_table_remove(worker->jit_folders, pid);
}

static void do_job(WeftUnwindWorker *worker, WeftUnwindJob *job)
{
    switch (job->kind) {
    case WEFT_UNWIND_MAP:
        weft_unwinder_map(worker->unwinder, job->pid, &job->map.mapping);
        break;
    case WEFT_UNWIND_MAP_ALL:
        weft_unwinder_map_all(worker->unwinder, job->pid, job->maps);
        break;
    case WEFT_UNWIND_JIT:
        keep_jit_folder(worker, job->pid,
                        (WeftJitFolder){copy_descriptor(job->jit.folder), job->jit.own_pid,
                                        copy_descriptor(job->jit.map)});
        break;
    case WEFT_UNWIND_FORK:
        weft_unwinder_fork(worker->unwinder, job->parent_pid, job->pid);
        forget_process(worker, job->pid);
        break;
    case WEFT_UNWIND_FORGET:
        weft_unwinder_forget(worker->unwinder, job->pid);
        forget_process(worker, job->pid);
        break;
    case WEFT_UNWIND_STACK:
        unwind(worker, job->pid, job->time, &job->stack);
        break;
    case WEFT_UNWIND_ADDRESS:
        weft_addresses_note_futex(
            worker->addresses,
            &(WeftAddressUse){job->time, job->pid, job->address.kernel_pid, job->address.value});
        break;
    }
}

void weft_unwind_worker_do(WeftUnwindWorker *worker, WeftUnwindJob *job, bool has_python)
{
    worker->job = job;
    worker->has_python = has_python;
    do_job(worker, job);
    worker->job = NULL;
}

WeftUnwindWorker *weft_unwind_worker_create(const WeftUnwindContext *context)
{
    WeftUnwindWorker *worker = g_new0(WeftUnwindWorker, 1);
    const WeftFileSources sources = {
        .open_file = open_file,
        .open_jit_map = open_jit_map,
        .data = worker,
        .is_live = true,
    };
    const WeftUnwindSink sink = weft_stack_ids_sink(context->ids);
    worker->context = context;
    worker->jit_folders = weft_id_table_create(destroy_jit_folder);
    worker->unwinder = weft_unwinder_create(weft_architecture_native(), &sources, &sink);
    weft_unwinder_set_kernel_symbols(worker->unwinder,
                                     weft_kernel_symbols_share(context->kernel_symbols));
    worker->addresses = weft_addresses_create(worker->unwinder, context->helper, context->output,
                                              context->saved_maps);
    return worker;
}

void weft_unwind_worker_destroy(WeftUnwindWorker *worker)
{
    weft_unwinder_name_late(worker->unwinder, add_late_frame, worker->context->output);
    weft_addresses_destroy(worker->addresses);
    weft_unwinder_destroy(worker->unwinder);
    g_hash_table_unref(worker->jit_folders);
    g_free(worker);
}
