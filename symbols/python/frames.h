/* Reads the frames and the name of one Python thread. */
#pragma once

#include "symbols/python/history.h"

typedef struct {
    int32_t tid;
    int64_t time;   /* of the present reading */
    GArray *frames; /* of the last one; see frames.c */
    char *name;     /* or NULL */
    int64_t name_time;
} WeftPythonThread;

WeftPythonThread *weft_python_thread_create(int32_t tid);
void weft_python_thread_destroy(WeftPythonThread *thread);

/* `current` is the member of the thread's state that leads to its innermost frame. */
void weft_python_thread_read(WeftPythonThread *thread, uint64_t current, WeftPythonCodes *codes,
                             WeftPythonHistory *history);
/* Returns whether it has a new name. */
bool weft_python_thread_update_name(WeftPythonThread *thread, const WeftPythonMemory *memory);
