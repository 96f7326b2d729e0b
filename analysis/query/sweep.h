/* Visits the state changes of a scope's threads in time order. */
#pragma once

#include "analysis/query/scope.h"

/* At `time`, a thread passes from one interval to the next. Either is WEFT_NONE outside its life,
 * and `from` also at the start of the range. */
typedef struct {
    int64_t time;
    uint32_t thread;
    uint32_t from;
    uint32_t to;
} WeftChange;

typedef struct {
    const WeftScope *scope;
    WeftChange *heap;
    uint32_t count;
} WeftSweep;

void weft_sweep_init(WeftSweep *sweep, const WeftScope *scope);
void weft_sweep_deinit(WeftSweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftSweep, weft_sweep_deinit)

/* Returns false after the last change before the end of the range. */
bool weft_sweep_next(WeftSweep *sweep, WeftChange *change);
