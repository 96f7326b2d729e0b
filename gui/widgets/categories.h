/* The kinds of time that the viewer tells apart, each with one colour and one name. A category is a
 * wait reason, or one of the states that have none. */
#pragma once

#include "analysis/query/profile/palette.h"
#include "analysis/query/view/marks.h"

typedef enum {
    WEFT_CATEGORY_RUNNING = WEFT_REASON_COUNT,
    WEFT_CATEGORY_RUNNABLE,
    WEFT_CATEGORY_UNKNOWN,
    WEFT_CATEGORY_COUNT,
} WeftStateCategory;

typedef uint8_t WeftCategory;

/* A bit for each category. */
typedef uint64_t WeftCategorySet;

typedef struct {
    WeftCategory category;
    int64_t time;
} WeftCategoryShare;

/* Lists the categories that have any time, running first and unknown last. Returns how many. */
uint32_t weft_categories_split(const WeftShares *shares,
                               WeftCategoryShare parts[WEFT_CATEGORY_COUNT]);

/* Those that have enough of the time to be noticed in a picture of it. */
WeftCategorySet weft_categories_noticeable(const WeftShares *shares);

WeftCategory weft_category_of(WeftState state, WeftReason reason);
WeftMarksStates weft_category_states(WeftCategory category);
WeftColor weft_category_color(WeftCategory category, WeftTheme theme);
/* "running", "mutex". */
const char *weft_category_label(WeftCategory category);

/* For a rank of WeftHotspots. */
WeftColor weft_hotspot_color(uint32_t rank, WeftTheme theme);

/* The colour by which one of the target's threads is known on the lanes of CPUs and locks. */
WeftColor weft_thread_color(const WeftScope *target, uint32_t thread, WeftTheme theme);
