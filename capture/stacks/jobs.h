/* The work that the recording thread hands to those that unwind. A job owns all it needs. */
#pragma once

#include "capture/stacks/files.h"
#include "format/perf_record.h"
#include "format/proc/mapping.h"
#include "format/records.h"
#include "symbols/arch/registers.h"

#include <glib.h>

typedef enum {
    WEFT_UNWIND_MAP,
    WEFT_UNWIND_MAP_ALL,
    WEFT_UNWIND_JIT,
    WEFT_UNWIND_FORK,
    WEFT_UNWIND_FORGET,
    WEFT_UNWIND_STACK,
    WEFT_UNWIND_ADDRESS,
} WeftUnwindJobKind;

typedef struct {
    WeftRecord record; /* one with a stack, which lacks only what unwinding gives */
    WeftRegisters registers;
    const uint64_t *chain;
    size_t chain_length;
    const uint8_t *stack;
    size_t stack_size;
    int32_t tid; /* the local id; or 0 */
    uint8_t *stack_copy;
    GStrv kernel_functions;            /* in place of a chain; or NULL */
    int64_t asleep_from, asleep_until; /* of a block: when the thread is known not to have run */
} WeftStackJob;

typedef struct {
    WeftUnwindJobKind kind;
    int64_t time;
    int32_t pid;     /* the local id */
    unsigned thread; /* that does it; see unwind_pool.c */
    size_t size;     /* in memory */
    union {
        struct {
            WeftMapping mapping;
            int fd; /* of its file; or -1 */
        } map;
        const char *maps;
        WeftJitFolder jit;
        int32_t parent_pid;
        WeftStackJob stack;
        struct {
            int32_t kernel_pid;
            uint64_t value;
        } address;
    };
    uint64_t payload[];
} WeftUnwindJob;

/* Takes `fd`. */
WeftUnwindJob *weft_unwind_job_map(int64_t time, int32_t pid, const WeftMapping *mapping, int fd);
WeftUnwindJob *weft_unwind_job_map_all(int64_t time, int32_t pid, const char *maps);
/* Takes the place's folder. */
WeftUnwindJob *weft_unwind_job_jit(int64_t time, int32_t pid, WeftJitFolder place);
WeftUnwindJob *weft_unwind_job_fork(int64_t time, int32_t pid, int32_t parent_pid);
WeftUnwindJob *weft_unwind_job_forget(int64_t time, int32_t pid);
/* Takes only the chain and the stack from `sample`, and only borrows the stack. */
WeftUnwindJob *weft_unwind_job_stack(int64_t time, int32_t pid, const WeftRecord *record,
                                     const WeftPerfSample *sample, const WeftRegisters *registers);
/* Ends that loan. With `stack.tid` set, it copies no more than is that thread's stack. */
void weft_unwind_job_copy_stack(WeftUnwindJob *job);
WeftUnwindJob *weft_unwind_job_address(int64_t time, int32_t pid, int32_t kernel_pid,
                                       uint64_t address);
void weft_unwind_job_destroy(WeftUnwindJob *job);

/* Lets each block last until the next of `jobs` that tells of its thread. They are in time order.
 */
void weft_unwind_jobs_find_sleeps(const GPtrArray *jobs);
