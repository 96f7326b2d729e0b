/* Which lanes the timeline has, in what order and at what heights. */
#pragma once

#include "gui/state/session.h"
#include "gui/widgets/categories.h"

#include <gtk/gtk.h>

#define WEFT_FLAME_ROW_HEIGHT 16
#define WEFT_LOWEST_THREAD_LANE 20
#define WEFT_LOWEST_LANE_WITH_SUMMARY 30

typedef enum {
    WEFT_LANE_SECTION,
    WEFT_LANE_PROCESS,
    WEFT_LANE_THREAD,
    WEFT_LANE_CPU,
    WEFT_LANE_SERIES,
    WEFT_LANE_LOCK,
} WeftLaneKind;

typedef enum {
    WEFT_SECTION_PINNED,
    WEFT_SECTION_TARGET,
    WEFT_SECTION_LOCKS,
    WEFT_SECTION_MORE_LOCKS,
    WEFT_SECTION_CPUS,
    WEFT_SECTION_DEVICES,
    WEFT_SECTION_OTHERS,
    WEFT_SECTION_COUNT,
} WeftSection;

typedef enum {
    WEFT_SORT_START,
    WEFT_SORT_NAME,
    WEFT_SORT_RUNNING,
    WEFT_SORT_RUNNABLE,
    WEFT_SORT_BLOCKED,
} WeftLaneSort;

typedef struct {
    WeftLaneKind kind;
    uint32_t index;   /* a section, process, thread, CPU, series or lock */
    uint32_t members; /* the threads, CPUs, series or locks that it can show */
    uint32_t indent;
    bool is_open; /* a group or a CPU shows its lanes, and a thread its flame chart */
    int top;
    int height;
    int band_height;  /* the part with the states */
    int zones_height; /* the part between that and the flame chart */
    /* These are kept while it is on the screen and they are still true. */
    GskRenderNode *picture;
    GArray *captions;           /* WeftCaption */
    WeftCategorySet categories; /* that a thread's picture shows */
    char *summary;              /* of a thread whose lane has room for it; or NULL */
} WeftLane;

typedef struct {
    bool is_pinned;
    bool is_hidden;
    uint32_t flame_rows; /* 0 without the flame chart */
    uint32_t row;        /* or WEFT_NONE */
} WeftThreadLane;

typedef struct {
    bool is_pinned;
    bool is_shown; /* among the costliest, and not in the folded rest */
    uint32_t row;  /* or WEFT_NONE */
} WeftLockLane;

/* Change the choices freely, then call weft_lanes_arrange(). */
typedef struct WeftLanes WeftLanes;
struct WeftLanes {
    const WeftSessionState *state;
    const WeftLanes *model; /* whose threads it shows, in the same order; or NULL */
    WeftThreadLane *threads;
    WeftLockLane *locks;
    bool *is_process_open;
    bool *is_cpu_open;
    bool is_section_open[WEFT_SECTION_COUNT];
    bool is_target_alone; /* with no CPUs, devices or other processes */
    WeftLaneSort sort;
    char *filter; /* or NULL */
    int room;     /* the height on the screen; a few lanes grow to use it */

    GArray *rows; /* WeftLane, from the top */
    int height;
    WeftSlice pictured; /* the rows that may have pictures */
};

void weft_lanes_init(WeftLanes *lanes, const WeftSessionState *state);
void weft_lanes_deinit(WeftLanes *lanes);

/* Unfolds the target and folds the rest. */
void weft_lanes_fold_for_target(WeftLanes *lanes);
void weft_lanes_arrange(WeftLanes *lanes);

/* Unfolds or folds a group, a CPU, or a thread's flame chart. */
void weft_lanes_toggle(WeftLanes *lanes, const WeftLane *lane);

/* Unfolds and unhides whatever keeps a thread from having a lane, apart from the filter. */
void weft_lanes_reveal(WeftLanes *lanes, uint32_t thread);
void weft_lanes_reveal_lock(WeftLanes *lanes, uint32_t lock);

void weft_lane_drop_picture(WeftLane *lane);

/* The rows that overlap the heights from `top` to `bottom`. Takes logarithmic time. */
WeftSlice weft_lanes_slice(const WeftLanes *lanes, double top, double bottom);

static inline WeftLane *weft_lanes_row(const WeftLanes *lanes, uint32_t row)
{
    return row < lanes->rows->len ? &g_array_index(lanes->rows, WeftLane, row) : NULL;
}

static inline bool weft_lane_is_group(const WeftLane *lane)
{
    return lane->kind == WEFT_LANE_SECTION || lane->kind == WEFT_LANE_PROCESS;
}
