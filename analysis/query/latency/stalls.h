/* What held a thread up: a late timer, others on its CPU, storage, or whatever a lock's holder was
 * doing meanwhile. */
#pragma once

#include "analysis/query/scope.h"
#include "analysis/query/system/delay.h"

typedef enum {
    WEFT_STALL_SLACK,      /* the kernel put its timer off, as it may */
    WEFT_STALL_LATE_TIMER, /* the timer's interrupt was overdue; `cpu` says what the CPU did */
    WEFT_STALL_CPU,        /* waiting for a CPU, which did `cpu` */
    WEFT_STALL_RETURN,     /* it ran, on its way out of the kernel */
    WEFT_STALL_WAIT,       /* blocked for `reason`, on `object` */
    WEFT_STALL_WORK,       /* the holder ran */
    WEFT_STALL_HANDOVER,   /* the lock was changing hands, or its holder is not known */
} WeftStallKind;

/* With a holder, the kind says what that thread was doing. It is the last of a chain of holders. */
typedef struct {
    WeftStallKind kind;
    WeftReason reason;
    uint32_t lock;   /* that the thread waited for; or WEFT_NONE */
    uint32_t holder; /* or WEFT_NONE */
    const char *object;
    WeftDelayPart cpu; /* without its time */

    int64_t time;
    WeftRange longest;     /* of the stretches that it was part of, which the next three are from */
    uint32_t stack;        /* of the wait that `reason` is of */
    uint32_t lock_stack;   /* where the thread waited for the lock */
    uint32_t holder_stack; /* where its first holder released it */
} WeftStall;

typedef struct WeftStalls WeftStalls;

/* The scope must outlive it. The holders of its locks are found when they are first needed. */
WeftStalls *weft_stalls_create(const WeftScope *scope);
void weft_stalls_destroy(WeftStalls *stalls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftStalls, weft_stalls_destroy)

/* Spares it that search. `uses` are the scope's held locks, from weft_scope_locks(). */
void weft_stalls_set_locks(WeftStalls *stalls, GArray *uses);

/* Returns WeftStall rows, longest first. For a cycle's range, they sum to its delay. */
GArray *weft_stalls_split(WeftStalls *stalls, uint32_t thread, WeftRange range);

/* "cc1 (thread 812, nice 0)", with the priority that it had then. */
char *weft_stall_name_thread(const WeftTrace *trace, uint32_t index, int64_t time);

/* The largest of some rows, each with its time: "3 ms behind ..., and 1 ms in ...". */
char *weft_stalls_describe(const WeftTrace *trace, const GArray *stalls);

/* The names used in JSON: "late-timer", "cpu". */
const char *weft_stall_kind_name(WeftStallKind kind);
