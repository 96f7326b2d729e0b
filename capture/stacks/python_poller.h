/* The thread that reads the frames of the target's Python processes.
 *
 * Python keeps its frames on the heap, where a sample's copy of the stack does not reach, and they
 * are long gone by the time that the sample is unwound. It starts with the first such process. */
#pragma once

#include "capture/kernel/helper.h"
#include "capture/output/output.h"
#include "symbols/python/interpreter.h"

typedef struct WeftPythonPoller WeftPythonPoller;

WeftPythonPoller *weft_python_poller_create(WeftHelper *helper);
void weft_python_poller_destroy(WeftPythonPoller *poller);

/* These three belong to the thread that records. The process must be the target's, and has had
 * what may be an interpreter mapped from `since` on. */
void weft_python_poller_follow(WeftPythonPoller *poller, int32_t pid, int64_t since);
/* The WeftThreadNameRecord of each name that has been found since the last call, with local ids. */
GArray *weft_python_poller_take_names(WeftPythonPoller *poller);
/* Warns of the processes that could not be read, once for each cause. */
void weft_python_poller_warn(WeftPythonPoller *poller, WeftOutput *output);

/* Whether it has been told of a process with this id. Any thread may ask. */
bool weft_python_poller_follows(WeftPythonPoller *poller, int32_t pid);

/* For each id, these two belong to one thread that unwinds. An interpreter lasts until it is
 * forgotten. */
WeftPythonInterpreter *weft_python_poller_find(WeftPythonPoller *poller, int32_t pid, int64_t time);
/* Lets go of what ran with this id before `time`. */
void weft_python_poller_forget(WeftPythonPoller *poller, int32_t pid, int64_t time);
