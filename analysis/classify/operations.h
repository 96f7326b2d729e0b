/* What the runtime and the kernel were doing for the user's code in a sampled stack. */
#pragma once

#include "analysis/model/stacks.h"

typedef enum {
    WEFT_OP_FUTEX = 1 << 0,      /* in the kernel, waiting on or waking a futex */
    WEFT_OP_LOCKING = 1 << 1,    /* taking or releasing a mutex or rwlock */
    WEFT_OP_SIGNALLING = 1 << 2, /* in a condition variable or semaphore */
    WEFT_OP_BARRIER = 1 << 3,
    WEFT_OP_OPENMP = 1 << 4,    /* in an OpenMP runtime's own code, which starts parallel regions */
    WEFT_OP_SPIN_CALL = 1 << 5, /* in a spin lock, or yielding */
    WEFT_OP_KERNEL_SPIN = 1 << 6, /* in the kernel, waiting for another CPU */
    WEFT_OP_MEMORY = 1 << 7,      /* in a page fault, or changing the address space */
    WEFT_OP_THREAD_LIFE = 1 << 8, /* starting or ending a thread */
    WEFT_OP_CONTENDED = 1 << 9,   /* in the part of a lock that runs only if it was taken */
    WEFT_OP_FAULT = 1 << 10,      /* in a page fault */
    /* Samples that fall due while interrupts are off are taken here, so spinning shows here too. */
    WEFT_OP_IRQ_UNLOCK = 1 << 11,
    WEFT_OP_SCHEDULING = 1 << 12, /* in the kernel, waking a thread or switching to one */
    WEFT_OP_TEAM = 1 << 14,       /* in any runtime's scheduler, barrier or progress loop */
    WEFT_OP_IDLING = 1 << 15,     /* a runtime's pool looks for work, or passes spare time */
} WeftRuntimeOperation;

/* For each stack, the operations of its frames below the one to blame. */
uint16_t *weft_classify_operations(const WeftStacks *stacks);
