#include "capture/record/jobs.h"

#include <string.h>
#include <unistd.h>

static WeftJob *create_job(WeftJobKind kind, int64_t time, int32_t pid, size_t payload_size)
{
    WeftJob *job = g_malloc(sizeof *job + payload_size);
    *job = (WeftJob){.kind = kind, .time = time, .pid = pid, .size = sizeof *job};
    return job;
}

/* Copies into the room that create_job() left. */
static const void *keep(WeftJob *job, const void *bytes, size_t size)
{
    void *copy = (uint8_t *)job->payload + (job->size - sizeof *job);
    job->size += size;
    return size > 0 ? memcpy(copy, bytes, size) : NULL;
}

WeftJob *weft_job_map(int64_t time, int32_t pid, const WeftMapping *mapping, int fd)
{
    const size_t path_size = strlen(mapping->path) + 1;
    WeftJob *job = create_job(WEFT_JOB_MAP, time, pid, path_size + mapping->build_id_size);
    job->map.mapping = *mapping;
    job->map.mapping.path = keep(job, mapping->path, path_size);
    job->map.mapping.build_id = keep(job, mapping->build_id, mapping->build_id_size);
    job->map.fd = fd;
    return job;
}

WeftJob *weft_job_map_all(int64_t time, int32_t pid, const char *maps)
{
    const size_t size = strlen(maps) + 1;
    WeftJob *job = create_job(WEFT_JOB_MAP_ALL, time, pid, size);
    job->maps = keep(job, maps, size);
    return job;
}

WeftJob *weft_job_jit(int64_t time, int32_t pid, WeftJitPlace place)
{
    WeftJob *job = create_job(WEFT_JOB_JIT, time, pid, 0);
    job->jit = place;
    return job;
}

WeftJob *weft_job_fork(int64_t time, int32_t pid, int32_t parent_pid)
{
    WeftJob *job = create_job(WEFT_JOB_FORK, time, pid, 0);
    job->parent_pid = parent_pid;
    return job;
}

WeftJob *weft_job_forget(int64_t time, int32_t pid)
{
    return create_job(WEFT_JOB_FORGET, time, pid, 0);
}

WeftJob *weft_job_stack(int64_t time, int32_t pid, const WeftRecord *record,
                        const WeftPerfSample *sample, const WeftRegisters *registers)
{
    const size_t chain_size = sample->chain_length * sizeof *sample->chain;
    WeftJob *job = create_job(WEFT_JOB_STACK, time, pid, chain_size + sample->stack_size);
    job->stack = (WeftStackJob){
        .record = *record,
        .registers = *registers,
        .chain_length = sample->chain_length,
        .stack_size = sample->stack_size,
    };
    job->stack.chain = keep(job, sample->chain, chain_size);
    job->stack.stack = keep(job, sample->stack, sample->stack_size);
    return job;
}

WeftJob *weft_job_address(int64_t time, int32_t pid, int32_t kernel_pid, uint64_t address)
{
    WeftJob *job = create_job(WEFT_JOB_ADDRESS, time, pid, 0);
    job->address.kernel_pid = kernel_pid;
    job->address.value = address;
    return job;
}

void weft_job_destroy(WeftJob *job)
{
    if (job->kind == WEFT_JOB_MAP && job->map.fd >= 0)
        close(job->map.fd);
    else if (job->kind == WEFT_JOB_JIT)
        weft_files_close_jit_place(&job->jit);
    else if (job->kind == WEFT_JOB_STACK)
        g_strfreev(job->stack.kernel_functions);
    g_free(job);
}
