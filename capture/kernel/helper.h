/* A small child process that keeps the recorder's privileges after the recorder drops them.
 *
 * It opens a fixed set of things that only root can, and only for the target's tasks. When the
 * recorder ends, even by SIGKILL, it removes the tracefs instance. Any thread may call these
 * functions. */
#pragma once

#include "capture/kernel/helper/confinement.h"
#include "capture/kernel/perf_event.h"

typedef struct WeftHelper WeftHelper;

/* Call this before any thread is started. The instance need not exist yet, or ever. waitpid()
 * does not count the helper among this process's children. */
WeftHelper *weft_helper_start(const char *instance_name, const WeftTargets *targets,
                              GError **error);
/* Lets it go, without waiting for it. */
void weft_helper_destroy(WeftHelper *helper);
int32_t weft_helper_pid(const WeftHelper *helper);

/* The files of /proc/PID/task/TID that it opens. */
typedef enum {
    WEFT_HELPER_MAPS,
    WEFT_HELPER_MEMORY,
    WEFT_HELPER_ROOT, /* as a path only: what lies below it is opened with the caller's rights */
    WEFT_HELPER_SYSCALL,
    WEFT_HELPER_KERNEL_STACK,
    WEFT_HELPER_WAIT_CHANNEL,
} WeftHelperFile;

/* The text of one, without trailing white space; or NULL. */
char *weft_helper_read(WeftHelper *helper, WeftHelperFile file, int32_t tid);

/* These return a descriptor for reading, or -1. */
int weft_helper_open(WeftHelper *helper, WeftHelperFile file, int32_t tid);
int weft_helper_open_mapped(WeftHelper *helper, int32_t pid, uint64_t start, uint64_t end);
int weft_helper_open_tracepoint(WeftHelper *helper, const struct perf_event_attr *attributes,
                                uint32_t cpu);
/* The same for the helper's own thread alone. */
int weft_helper_open_own_tracepoint(WeftHelper *helper, const struct perf_event_attr *attributes,
                                    uint32_t cpu);

/* As weft_descriptor_describe(). The descriptor itself stays with the helper. */
char *weft_helper_describe(WeftHelper *helper, int32_t pid, int32_t tid, int32_t fd);

typedef struct {
    uint32_t number; /* probes with the same number and the same fields make one tracepoint */
    uint64_t offset;
    char arguments[128]; /* as for weft_uprobes_add() */
} WeftHelperProbe;

/* Adds a probe on the open file to the recording's own. Returns the text of its tracepoint's
 * `format` file, or NULL. */
char *weft_helper_add_probe(WeftHelper *helper, const WeftHelperProbe *probe, int fd);

/* Keeps a copy of `fd` until the recorder has ended. Closing a tracepoint's last perf event takes
 * the kernel tens of milliseconds, which nobody needs to wait for. */
void weft_helper_hold(WeftHelper *helper, int fd);

/* Removes the instance, whose files must be closed, and waits until it is gone. */
bool weft_helper_remove_instance(WeftHelper *helper);
