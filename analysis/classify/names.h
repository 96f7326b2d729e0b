/* What the names of locks, interrupt sources and threads say. */
#pragma once

#include "analysis/model/trace.h"

/* What to do about contention for a lock that belongs to a runtime or a library; or NULL. */
const char *weft_lock_known_advice(const WeftLock *lock);

/* The name of the library that the lock belongs to, such as "SQLite"; or NULL. Free it. */
char *weft_lock_library(const WeftLock *lock);

/* The name of the OpenMP critical section that this lock guards; or NULL. */
const char *weft_lock_critical_section(const WeftLock *lock);

/* Such as "NET_RX"; or NULL. */
const char *weft_softirq_name(uint64_t vector);

/* Whether this name, which may be NULL, says that a function or a variable is a barrier's. */
bool weft_is_barrier_name(const char *name);

/* Whether the stack is inside a call that wakes one thread at most. */
bool weft_stack_wakes_one(const WeftStacks *stacks, uint32_t stack);

/* A library that starts threads of its own. */
typedef struct {
    const char *modules; /* patterns */
    const char *name;
    const char *variable; /* of the environment, which limits them */
} WeftPool;

/* The pool of the module with this name; or NULL. */
const WeftPool *weft_module_pool(const char *module);

/* Whether each process has its own kernel lock of this name, which may be NULL. */
bool weft_kernel_lock_is_per_process(const char *name);

/* What a softirq vector serves, as the name of a device; or NULL. */
const char *weft_softirq_device(int64_t vector);

/* What this device's interrupts end: WEFT_REASON_DISK, _SOCKET or _UNKNOWN. */
WeftReason weft_classify_device(const char *name);

/* Whether a process with this name is Weft's own. */
bool weft_is_recorder_name(const char *name);
bool weft_thread_is_recorders(const WeftTrace *trace, uint32_t thread);

/* For traces that do not flag kernel threads. */
bool weft_is_kernel_thread_name(const char *name);
