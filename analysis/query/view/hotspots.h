/* The hottest functions of a scope, and which of them a thread ran in each pixel column.
 *
 * A sample counts for the function to blame in its stack, or for its leaf if it has none. */
#pragma once

#include "analysis/query/scope.h"

/* More colours than this cannot be told apart at a glance. */
#define WEFT_HOTSPOT_COUNT 6

/* In place of a rank. */
#define WEFT_HOTSPOT_OTHER WEFT_HOTSPOT_COUNT
#define WEFT_HOTSPOT_UNSAMPLED (WEFT_HOTSPOT_COUNT + 1)

typedef struct {
    int64_t by_rank[WEFT_HOTSPOT_OTHER + 1]; /* the weights of the samples */
} WeftHotspotCounts;

typedef struct {
    const WeftSample *samples;
    uint8_t *ranks;          /* by sample */
    WeftHotspotCounts *sums; /* of the samples so far, at regular steps */
} WeftHotThread;

typedef struct {
    const WeftTrace *trace;
    uint32_t count;
    /* Hottest first; 0 for a rank that the model leaves empty. */
    uint32_t functions[WEFT_HOTSPOT_COUNT];
    WeftHotspotCounts samples; /* in the scope */
    uint64_t sample_count;
    int64_t weight;
    uint32_t *function_of_stack;
    uint8_t *rank_of_stack;
    WeftHotThread *threads;
} WeftHotspots;

typedef struct {
    uint32_t sample; /* one of the thread's that shows this rank, or WEFT_NONE */
    uint8_t rank;
} WeftHotColumn;

/* With a `model`, from another trace, functions take the ranks that their names have there. */
WeftHotspots *weft_hotspots_create(const WeftScope *scope, const WeftHotspots *model);
void weft_hotspots_destroy(WeftHotspots *hotspots);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftHotspots, weft_hotspots_destroy)

/* The rank with the most samples in each column, where column i lasts from edges[i] to
 * edges[i + 1]. A column without one takes the nearest sample that speaks for it. The cost does not
 * depend on the number of samples. */
void weft_hotspots_columns(const WeftHotspots *hotspots, uint32_t thread_index,
                           const int64_t *edges, uint32_t count, WeftHotColumn *columns);

/* A thread's samples within `range`. Takes logarithmic time. */
WeftHotspotCounts weft_hotspots_count(const WeftHotspots *hotspots, uint32_t thread,
                                      WeftRange range);
