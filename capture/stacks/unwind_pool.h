/* The threads that unwind. Reading a large binary can take one seconds, during which the recording
 * thread must go on emptying the kernel's buffers, so jobs reach them through queues.
 *
 * Every thread hears of every mapping, fork and exec, in time order with its share of the stacks,
 * and so none waits for another. The records reach the file in the order that one thread would
 * give them. All functions belong to the thread that records. */
#pragma once

#include "capture/output/output.h"
#include "capture/stacks/backlog.h"
#include "capture/stacks/python_poller.h"
#include "symbols/process/kernel_symbols.h"

/* In a second. It is half of what one does with deep stacks, since it may have to share a CPU. */
#define WEFT_STACKS_PER_THREAD 8000

typedef struct WeftUnwindPool WeftUnwindPool;

/* What the pointers lead to must outlive the pool. */
typedef struct {
    WeftHelper *helper;
    WeftOutput *output;
    WeftKernelSymbols *kernel_symbols; /* or NULL; the pool shares them */
    const char *agent_folder;          /* is searched first for maps of generated code; or NULL */
    unsigned thread_count; /* of which only as many get stacks as their rate calls for */
    int niceness;
} WeftUnwindPoolOptions;

WeftUnwindPool *weft_unwind_pool_create(const WeftUnwindPoolOptions *options);
/* Waits until every job is done. */
void weft_unwind_pool_destroy(WeftUnwindPool *pool);

/* Where it gets the frames of Python from. */
WeftPythonPoller *weft_unwind_pool_python(WeftUnwindPool *pool);

/* Takes the job. Those that are added between two submissions are done in time order. */
void weft_unwind_pool_add(WeftUnwindPool *pool, WeftUnwindJob *job);
/* The first jobs are held back for a moment: see backlog.h. */
void weft_unwind_pool_submit(WeftUnwindPool *pool, const WeftBacklogRound *round);
/* Submits without holding anything back. */
void weft_unwind_pool_release(WeftUnwindPool *pool);
/* Whether the first jobs are done. */
bool weft_unwind_pool_has_caught_up(const WeftUnwindPool *pool);

/* Whether so much is queued that no more stack copies should be added. */
bool weft_unwind_pool_is_full(const WeftUnwindPool *pool);
