/* What the frames of Go's runtime and standard library mean. */
#pragma once

#include "analysis/model/stacks.h"
#include "analysis/model/track.h"

/* Whether a function with this source file is of Go's runtime or standard library. */
bool weft_go_is_standard(const char *function, const char *file);

/* Whether any frame is of Go's runtime. */
bool weft_go_has_runtime(const WeftStacks *stacks);

typedef enum {
    WEFT_GO_NOT_IDLE,
    WEFT_GO_IDLE_WORKER, /* it has no goroutine to run */
    WEFT_GO_IDLE_HELPER, /* it would not run one anyway, as sysmon does not */
} WeftGoIdling;

/* Whether a thread that blocks with this stack does so for Go's scheduler. */
WeftGoIdling weft_go_classify_idling(const WeftStacks *stacks, uint32_t stack);

/* The part of a lock that a goroutine parks on. */
typedef struct {
    WeftReason kind; /* WEFT_REASON_NONE if it is no lock's, as a sync.WaitGroup's is not */
    uint8_t offset;  /* of the semaphore in the lock, in bytes */
    bool has_state;  /* the word before it is the state of a sync.Mutex */
    bool is_release;
} WeftGoSemaphore;

/* `stack` is that of a goroutine that parks, or that releases another. */
WeftGoSemaphore weft_go_classify_semaphore(const WeftStacks *stacks, uint32_t stack);

/* How many goroutines a sync.Mutex has parked once this park or release is done. */
uint32_t weft_go_mutex_waiters(uint32_t state, bool is_release);
