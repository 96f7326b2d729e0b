/* Whether the GPU or the CPU set the length of a frame. */
#pragma once

#include "analysis/query/scope.h"

typedef enum {
    WEFT_BOUND_NEITHER, /* it waited for something else, such as the display or a lock */
    WEFT_BOUND_GPU,
    WEFT_BOUND_CPU,
    WEFT_BOUND_COUNT,
} WeftBound;

typedef struct {
    int64_t length;
    int64_t gpu; /* for which the busiest of the program's rings executed anybody's jobs */
    int64_t cpu; /* for which the busiest of its drawing threads ran, or waited for a CPU */
} WeftFrameLoad;

/* The rings that a program submits to, and the threads that do it. */
typedef struct {
    const WeftTrace *trace;
    GPtrArray *rings; /* const WeftSeries * */
    GArray *threads;  /* uint32_t */
    WeftFrameLoad typical;
} WeftFrameJudge;

/* Of the scope's threads. `typical` are const WeftZone *, or NULL. */
WeftFrameJudge *weft_frame_judge_create(const WeftScope *scope, const GPtrArray *typical);
void weft_frame_judge_destroy(WeftFrameJudge *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftFrameJudge, weft_frame_judge_destroy)

/* `thread` marked the frame, and counts as a drawing thread; or it is WEFT_NONE. */
WeftFrameLoad weft_frame_judge_load(const WeftFrameJudge *judge, uint32_t thread, WeftRange frame);

/* Whether it is a frame of a program that uses the GPU, and none of its events were lost. */
bool weft_frame_judge_applies(const WeftFrameJudge *judge, const WeftZone *zone);

WeftBound weft_frame_bound(WeftFrameLoad frame, WeftFrameLoad typical);

/* The names used in JSON: "gpu", "cpu", "neither". */
const char *weft_bound_name(WeftBound bound);

/* "It was GPU-bound: ...", or NULL where it does not apply. */
char *weft_frame_judge_describe(const WeftFrameJudge *judge, const WeftZone *zone);

/* The same judgement of each time between two vblanks, for a program that marks no frames. */
typedef struct {
    const WeftSeries *display; /* the one with the most vblanks; NULL with none */
    int64_t period;
    uint64_t counts[WEFT_BOUND_COUNT];
} WeftRefreshes;

WeftRefreshes weft_frame_judge_refreshes(const WeftFrameJudge *judge, WeftRange range);
