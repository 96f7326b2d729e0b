/* Does the jobs of one thread that unwinds. It has its own view of every process's mappings, and
 * reads for itself the binaries that its stacks run through. */
#pragma once

#include "capture/stacks/jobs.h"
#include "capture/stacks/python_poller.h"
#include "capture/stacks/stack_ids.h"
#include "symbols/process/kernel_symbols.h"

/* What all workers use, and what must outlive them. */
typedef struct {
    WeftHelper *helper;
    WeftOutput *output;
    WeftKernelSymbols *kernel_symbols; /* or NULL */
    const char *agent_folder;          /* is searched first for maps of generated code; or NULL */
    WeftStackIds *ids;
    WeftPythonPoller *python;
    GHashTable *saved_maps; /* see backlog.h */
} WeftUnwindContext;

typedef struct WeftUnwindWorker WeftUnwindWorker;

WeftUnwindWorker *weft_unwind_worker_create(const WeftUnwindContext *context);
/* First writes the late names of generated code, which must follow every worker's last sample. */
void weft_unwind_worker_destroy(WeftUnwindWorker *worker);

/* Completes the record of a stack's job, and leaves any other job as it is. Only one worker may use
 * a process's Python interpreter, and `has_python` says that this is the one. */
void weft_unwind_worker_do(WeftUnwindWorker *worker, WeftUnwindJob *job, bool has_python);
