/* The thread that unwinds. Reading a large binary can take it seconds, during which the recording
 * thread must go on emptying the kernel's buffers, so jobs reach it through a queue. */
#pragma once

#include "capture/output/output.h"
#include "capture/stacks/backlog.h"
#include "capture/stacks/python_poller.h"
#include "symbols/unwinder.h"

typedef struct WeftUnwindThread WeftUnwindThread;

/* Takes `symbols`, which may be NULL. The work runs at the nice value `niceness`.
 * `agent_folder`, which is NULL or outlives it, is searched first for maps of generated code. */
WeftUnwindThread *weft_unwind_thread_create(WeftHelper *helper, WeftOutput *output,
                                            WeftKernelSymbols *symbols, int niceness,
                                            const char *agent_folder);
/* Waits until every job is done. */
void weft_unwind_thread_destroy(WeftUnwindThread *thread);

/* Where it gets the frames of Python from. */
WeftPythonPoller *weft_unwind_thread_python(WeftUnwindThread *thread);

/* Takes the job. Those that are added between two submissions are done in time order. */
void weft_unwind_thread_add(WeftUnwindThread *thread, WeftUnwindJob *job);
/* The first jobs are held back for a moment: see backlog.h. */
void weft_unwind_thread_submit(WeftUnwindThread *thread, const WeftBacklogRound *round);
/* Whether those are done. */
bool weft_unwind_thread_has_caught_up(const WeftUnwindThread *thread);

/* Whether so much is queued that no more stack copies should be added. */
bool weft_unwind_thread_is_full(const WeftUnwindThread *thread);
