/* The kinds of time that the viewer tells apart, each with one colour and one name. An ink is a
 * wait reason, or one of the states that have none. */
#pragma once

#include "analysis/query/profile/palette.h"
#include "analysis/query/view/marks.h"

typedef enum {
    WEFT_INK_RUNNING = WEFT_REASON_COUNT,
    WEFT_INK_RUNNABLE,
    WEFT_INK_UNKNOWN,
    WEFT_INK_COUNT,
} WeftStateInk;

typedef uint8_t WeftInk;

typedef struct {
    WeftInk ink;
    int64_t time;
} WeftInkShare;

/* Lists the inks that have any time, running first and unknown last. Returns how many. */
uint32_t weft_inks_split(const WeftShares *shares, WeftInkShare parts[WEFT_INK_COUNT]);

WeftInk weft_ink_of(WeftState state, WeftReason reason);
WeftMarksStates weft_ink_states(WeftInk ink);
WeftColor weft_ink_color(WeftInk ink, WeftTheme theme);
/* "running", "mutex". */
const char *weft_ink_label(WeftInk ink);

/* For a rank of WeftHotspots. */
WeftColor weft_hotspot_color(uint32_t rank, WeftTheme theme);

/* A shade of the running colour, by which a thread is known on the CPU lanes. */
WeftColor weft_thread_color(uint32_t thread, WeftTheme theme);
