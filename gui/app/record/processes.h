/* The processes that run on this machine now. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The strings are valid UTF-8 without control characters. */
typedef struct {
    int pid;
    char *name;
    char *command;
    uint64_t thread_count;
    int64_t cpu_time; /* nanoseconds, since it started */
} WeftRunningProcess;

/* Those with the most CPU time come first. Kernel threads and the caller are left out. */
GArray *weft_processes_list(void);
