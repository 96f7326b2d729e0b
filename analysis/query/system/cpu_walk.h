/* What a CPU did, with interrupts told apart from the thread that they came on top of. */
#pragma once

#include "analysis/model/trace.h"

/* A time in which nothing changed. */
typedef struct {
    WeftRange range;
    uint32_t thread; /* or WEFT_CPU_IDLE or WEFT_CPU_UNKNOWN */
    /* The innermost of an interrupt, a softirq, a work item and an idle state; or NULL. */
    const WeftSeriesSpan *span;
    WeftSeriesKind kind; /* of that span */
} WeftCpuPiece;

typedef void (*WeftCpuVisitor)(const WeftCpuPiece *piece, void *data);

/* Visits, in order, pieces that fill the part of `range` that lies inside the trace. */
void weft_cpu_walk(const WeftTrace *trace, uint32_t cpu, WeftRange range, WeftCpuVisitor visit,
                   void *data);

static inline bool weft_cpu_piece_is_interrupt(const WeftCpuPiece *piece)
{
    return piece->span && (piece->kind == WEFT_SERIES_IRQ || piece->kind == WEFT_SERIES_SOFTIRQ);
}
