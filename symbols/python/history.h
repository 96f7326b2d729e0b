/* Who called whom in a Python process over time, as readings of its frames have shown it.
 *
 * Each call of the interpreter's C loop runs a chain of Python frames, and leaves a word on the C
 * stack that tells it from others: its anchor. For each frame under each anchor, the history has
 * the callers and the callees that it was seen with. */
#pragma once

#include "symbols/python/codes.h"

typedef struct {
    uint64_t address;
    uint64_t value;
} WeftPythonAnchor;

typedef struct {
    const WeftPythonCode *code; /* NULL for no frame, or for frames that are not known */
    uint64_t address;           /* 0 in a generator, whose frame lies in a new place each time */
    uint32_t line;              /* 0 if not known */
    uint32_t depth;             /* 1 in the outermost of its chain; 0 if not known */
} WeftPythonFrame;

typedef enum {
    WEFT_PYTHON_CALLERS,
    WEFT_PYTHON_CALLEES,
} WeftPythonSide;

/* Sightings of a frame, one after another, with the same frame on one side of it. */
typedef struct {
    int64_t first, last;
    uint32_t count;
    uint32_t fresh_count; /* without those that repeat the last because the thread stood still */
    WeftPythonFrame neighbour; /* on either side, the line is the caller's */
} WeftPythonRun;

typedef struct WeftPythonHistory WeftPythonHistory;

/* A neighbour is judged by this many sightings on either side of a moment. One that has a tenth of
 * the time shows among them 29 times in 30. */
#define WEFT_PYTHON_WINDOW 16

WeftPythonHistory *weft_python_history_create(void);
void weft_python_history_destroy(WeftPythonHistory *history);

typedef struct {
    int64_t time;   /* when the reading began */
    bool has_moved; /* the thread's frames differ from those of the reading before */
} WeftPythonSighting;

/* Adds a chain, innermost frame first and without depths. */
void weft_python_history_add(WeftPythonHistory *history, WeftPythonSighting sighting,
                             WeftPythonAnchor anchor, const WeftPythonFrame *frames, size_t count);
void weft_python_history_end_reading(WeftPythonHistory *history, int64_t time, int64_t end);

/* The WeftPythonRun array of a frame, by time; or NULL if it was never seen under the anchor. The
 * callee of a frame without code is the outermost one. */
GArray *weft_python_history_runs(const WeftPythonHistory *history, WeftPythonAnchor anchor,
                                 const WeftPythonFrame *frame, WeftPythonSide side);
/* The sighting nearest to `time` of a running thread whose chain ended in `code`, at any depth; or
 * NULL. Its neighbour is that frame. */
const WeftPythonRun *weft_python_history_find_end(const WeftPythonHistory *history,
                                                  WeftPythonAnchor anchor,
                                                  const WeftPythonCode *code, int64_t time);
/* When the first reading began that lies wholly between two times; or 0. */
int64_t weft_python_history_find_reading(const WeftPythonHistory *history, int64_t from,
                                         int64_t to);

static inline bool weft_python_frames_are_same(const WeftPythonFrame *a, const WeftPythonFrame *b)
{
    return a->code == b->code && a->address == b->address && a->depth == b->depth;
}
