/* What Python adds to an unwound stack. */
#pragma once

#include "symbols/emitter.h"
#include "symbols/unwind/step.h"
#include "symbols/unwind/walk.h"

/* These two need a snapshot with an interpreter, and its walk. */

/* Puts under `stack` the Python frames that the frame of the walk at `index` was running. */
uint32_t weft_python_push_frames(WeftEmitter *emitter, const WeftSnapshot *snapshot,
                                 const WeftWalk *walk, size_t index, uint32_t stack);
/* The address of the lock for which a blocked thread has parked itself; or 0. */
uint64_t weft_python_find_lock(const WeftSnapshot *snapshot, const WeftWalk *walk,
                               const WeftBlockRecord *block);

/* With `-X perf`, each Python function is called through a few generated instructions. */
bool weft_python_is_trampoline(const WeftCodeSite *site);
/* Turns `registers` into those of its caller. */
bool weft_python_leave_trampoline(const WeftWalkedFrame *frame, const WeftMemory *memory,
                                  WeftRegisters *registers);
