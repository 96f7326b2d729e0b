/* Walks a thread's user stack. */
#pragma once

#include "symbols/process/processes.h"

/* Deeper stacks are cut. A copy of 64 KiB, the most that perf takes, holds no more frames. */
#define WEFT_MAX_FRAMES 4096

typedef struct {
    WeftCodeSite *site;
    bool is_caller; /* it called the frame before it, and was not interrupted */
} WeftWalkedFrame;

typedef struct {
    WeftWalkedFrame frames[WEFT_MAX_FRAMES]; /* innermost first */
    /* Those of each frame, if the snapshot has an interpreter. The walk's owner frees them. */
    WeftRegisters *registers;
    size_t count;
    bool is_whole;
    uint64_t stack_end; /* the highest stack pointer of any frame */
} WeftWalk;

/* The snapshot must have registers. */
void weft_walk_stack(WeftWalk *walk, WeftProcesses *processes, WeftDecoder *decoder,
                     const WeftSnapshot *snapshot);
