#include "capture/stacks/jobs.h"

#include "capture/kernel/id_table.h"
#include "symbols/unwind/thread_stack.h"

#include <string.h>
#include <unistd.h>

static WeftUnwindJob *create_job(WeftUnwindJobKind kind, int64_t time, int32_t pid,
                                 size_t payload_size)
{
    WeftUnwindJob *job = g_malloc(sizeof *job + payload_size);
    *job = (WeftUnwindJob){.kind = kind, .time = time, .pid = pid, .size = sizeof *job};
    return job;
}

/* Copies into the room that create_job() left. */
static const void *keep(WeftUnwindJob *job, const void *bytes, size_t size)
{
    void *copy = (uint8_t *)job->payload + (job->size - sizeof *job);
    job->size += size;
    return size > 0 ? memcpy(copy, bytes, size) : NULL;
}

WeftUnwindJob *weft_unwind_job_map(int64_t time, int32_t pid, const WeftMapping *mapping, int fd)
{
    const size_t path_size = strlen(mapping->path) + 1;
    WeftUnwindJob *job = create_job(WEFT_UNWIND_MAP, time, pid, path_size + mapping->build_id_size);
    job->map.mapping = *mapping;
    job->map.mapping.path = keep(job, mapping->path, path_size);
    job->map.mapping.build_id = keep(job, mapping->build_id, mapping->build_id_size);
    job->map.fd = fd;
    return job;
}

WeftUnwindJob *weft_unwind_job_map_all(int64_t time, int32_t pid, const char *maps)
{
    const size_t size = strlen(maps) + 1;
    WeftUnwindJob *job = create_job(WEFT_UNWIND_MAP_ALL, time, pid, size);
    job->maps = keep(job, maps, size);
    return job;
}

WeftUnwindJob *weft_unwind_job_jit(int64_t time, int32_t pid, WeftJitFolder place)
{
    WeftUnwindJob *job = create_job(WEFT_UNWIND_JIT, time, pid, 0);
    job->jit = place;
    return job;
}

WeftUnwindJob *weft_unwind_job_fork(int64_t time, int32_t pid, int32_t parent_pid)
{
    WeftUnwindJob *job = create_job(WEFT_UNWIND_FORK, time, pid, 0);
    job->parent_pid = parent_pid;
    return job;
}

WeftUnwindJob *weft_unwind_job_forget(int64_t time, int32_t pid)
{
    return create_job(WEFT_UNWIND_FORGET, time, pid, 0);
}

WeftUnwindJob *weft_unwind_job_stack(int64_t time, int32_t pid, const WeftRecord *record,
                                     const WeftPerfSample *sample, const WeftRegisters *registers)
{
    const size_t chain_size = sample->chain.size;
    WeftUnwindJob *job = create_job(WEFT_UNWIND_STACK, time, pid, chain_size);
    job->stack = (WeftStackJob){
        .record = *record,
        .registers = *registers,
        .chain_length = chain_size / sizeof(uint64_t),
        .stack = sample->stack.data,
        .stack_size = sample->stack.size,
    };
    job->stack.chain = keep(job, sample->chain.data, chain_size);
    return job;
}

void weft_unwind_job_copy_stack(WeftUnwindJob *job)
{
    WeftStackJob *stack = &job->stack;
    if (stack->tid != 0 && stack->registers.known)
        stack->stack_size =
            weft_thread_stack_size(&stack->registers, stack->stack, stack->stack_size, stack->tid);
    stack->stack = stack->stack_copy = g_memdup2(stack->stack, stack->stack_size);
    job->size += stack->stack_size;
}

WeftUnwindJob *weft_unwind_job_address(int64_t time, int32_t pid, int32_t kernel_pid,
                                       uint64_t address)
{
    WeftUnwindJob *job = create_job(WEFT_UNWIND_ADDRESS, time, pid, 0);
    job->address.kernel_pid = kernel_pid;
    job->address.value = address;
    return job;
}

void weft_unwind_job_destroy(WeftUnwindJob *job)
{
    if (job->kind == WEFT_UNWIND_MAP && job->map.fd >= 0) {
        close(job->map.fd);
    } else if (job->kind == WEFT_UNWIND_JIT) {
        weft_files_close_jit_folder(&job->jit);
    } else if (job->kind == WEFT_UNWIND_STACK) {
        g_strfreev(job->stack.kernel_functions);
        g_free(job->stack.stack_copy);
    }
    g_free(job);
}

static void end_sleep(GHashTable *sleeps, int32_t tid, int64_t time)
{
    WeftStackJob *block = weft_id_table_find(sleeps, tid);
    if (block) {
        block->asleep_until = time;
        weft_id_table_remove(sleeps, tid);
    }
}

void weft_unwind_jobs_find_sleeps(const GPtrArray *jobs)
{
    g_autoptr(GHashTable) sleeps = weft_id_table_create(NULL);
    for (guint i = 0; i < jobs->len; i++) {
        WeftUnwindJob *job = jobs->pdata[i];
        if (job->kind != WEFT_UNWIND_STACK)
            continue;
        const WeftRecord *record = &job->stack.record;
        if (record->type == WEFT_RECORD_SAMPLE) {
            end_sleep(sleeps, record->sample.tid, job->time);
        } else if (record->type == WEFT_RECORD_WAKE) {
            end_sleep(sleeps, record->wake.tid, job->time);
            end_sleep(sleeps, record->wake.woken_tid, job->time);
        } else if (record->type == WEFT_RECORD_BLOCK) {
            end_sleep(sleeps, record->block.tid, job->time);
            /* The wakeup of a block that was sampled is likely to be missing. */
            if (record->block.sampled)
                continue;
            if (job->stack.asleep_from == 0)
                job->stack.asleep_from = job->time;
            job->stack.asleep_until = ((const WeftUnwindJob *)jobs->pdata[jobs->len - 1])->time;
            weft_id_table_put(sleeps, record->block.tid, &job->stack);
        }
    }
}
