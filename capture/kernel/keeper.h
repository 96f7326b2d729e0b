/* A small child process that keeps the recorder's privileges after the recorder drops them.
 *
 * It opens a fixed set of things that only root can, and parses none of them. When the recorder
 * ends, even by SIGKILL, it removes the tracefs instance. Any thread may call these functions. */
#pragma once

#include "capture/kernel/perf_event.h"

typedef struct WeftKeeper WeftKeeper;

/* Call this before any thread is started. The instance need not exist yet, or ever. waitpid()
 * does not count the keeper among this process's children. */
WeftKeeper *weft_keeper_start(const char *instance_name, GError **error);
/* Lets it go, without waiting for it. */
void weft_keeper_destroy(WeftKeeper *keeper);
int32_t weft_keeper_pid(const WeftKeeper *keeper);

/* The files of /proc/PID/task/TID that it opens. */
typedef enum {
    WEFT_KEEPER_MAPS,
    WEFT_KEEPER_MEMORY,
    WEFT_KEEPER_ROOT, /* as a path only: what lies below it is opened with the caller's rights */
    WEFT_KEEPER_SYSCALL,
    WEFT_KEEPER_KERNEL_STACK,
    WEFT_KEEPER_WAIT_CHANNEL,
} WeftKeeperFile;

/* The text of one, without trailing white space; or NULL. */
char *weft_keeper_read(WeftKeeper *keeper, WeftKeeperFile file, int32_t tid);

/* These return a descriptor for reading, or -1. */
int weft_keeper_open(WeftKeeper *keeper, WeftKeeperFile file, int32_t tid);
int weft_keeper_open_mapped(WeftKeeper *keeper, int32_t pid, uint64_t start, uint64_t end);
int weft_keeper_open_tracepoint(WeftKeeper *keeper, const struct perf_event_attr *attributes,
                                uint32_t cpu);

/* Keeps a copy of `fd` until the recorder has ended. Closing a tracepoint's last perf event takes
 * the kernel tens of milliseconds, which nobody needs to wait for. */
void weft_keeper_hold(WeftKeeper *keeper, int fd);

/* Removes the instance, whose files must be closed, and waits until it is gone. */
bool weft_keeper_remove_instance(WeftKeeper *keeper);
