#include "analysis/query/system/cpu_walk.h"

/* Chained interrupt controllers nest two or three handlers. Deeper spans count as the outer one. */
#define MAX_NESTING 8

/* Innermost first. */
static const WeftSeriesKind layers[] = {WEFT_SERIES_IRQ, WEFT_SERIES_SOFTIRQ, WEFT_SERIES_WORK,
                                        WEFT_SERIES_IDLE};

typedef struct {
    const WeftSeriesSpan *next;
    const WeftSeriesSpan *end;
    const WeftSeriesSpan *open[MAX_NESTING];
    uint32_t depth;
} Cursor;

/* Returns the innermost span at `time`, or NULL, and lowers `until` to when that changes. */
static const WeftSeriesSpan *advance(Cursor *cursor, int64_t time, int64_t *until)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cursor->depth; i++) {
        if (cursor->open[i]->range.to > time)
            cursor->open[kept++] = cursor->open[i];
    }
    cursor->depth = kept;
    for (; cursor->next != cursor->end && cursor->next->range.from <= time; cursor->next++) {
        if (cursor->next->range.to > time && cursor->depth < MAX_NESTING)
            cursor->open[cursor->depth++] = cursor->next;
    }
    if (cursor->next != cursor->end)
        *until = MIN(*until, cursor->next->range.from);
    if (cursor->depth == 0)
        return NULL;
    *until = MIN(*until, cursor->open[cursor->depth - 1]->range.to);
    return cursor->open[cursor->depth - 1];
}

void weft_cpu_walk(const WeftTrace *trace, uint32_t cpu, WeftRange range, WeftCpuVisitor visit,
                   void *data)
{
    range = weft_range_intersect(range, trace->range);
    Cursor cursors[G_N_ELEMENTS(layers)] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        const WeftSeries *series = weft_series_find(&trace->series, layers[i], cpu);
        if (series) {
            const WeftSlice slice = weft_series_slice(series, range);
            cursors[i] = (Cursor){series->spans + slice.first, .end = series->spans + slice.end};
        }
    }
    const WeftCpuTrack *track = &trace->cpus[cpu].track;
    uint32_t run = weft_cpu_track_find(track, range.from);
    for (int64_t time = range.from; time < range.to;) {
        while (weft_cpu_track_time(track, run + 1) <= time)
            run++;
        WeftCpuPiece piece = {{time, MIN(range.to, weft_cpu_track_time(track, run + 1))},
                              .thread = track->thread[run]};
        for (size_t i = 0; i < G_N_ELEMENTS(layers) && !piece.span; i++) {
            piece.span = advance(&cursors[i], time, &piece.range.to);
            piece.kind = layers[i];
        }
        visit(&piece, data);
        time = piece.range.to;
    }
}
