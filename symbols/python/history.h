/* Who called whom in a Python process over time, as readings of its frames have shown it.
 *
 * Each call of the interpreter's C loop runs a chain of Python frames, and leaves a word on the C
 * stack that tells it from others: its anchor. For each frame under each anchor, the history has
 * the callers that it was seen with. docs/internals/python.md explains how they are chosen. */
#pragma once

#include "symbols/python/codes.h"

typedef struct {
    uint64_t address;
    uint64_t value;
} WeftPythonAnchor;

typedef struct {
    const WeftPythonCode *code; /* NULL stands for frames that are not known */
    uint64_t address;           /* 0 in a generator, whose frame lies in a new place each time */
    uint32_t line;              /* 0 if not known */
} WeftPythonFrame;

typedef struct {
    int64_t time;
    /* The thread did not run from `asleep_from` to `asleep_until`; both are 0 if not known. */
    int64_t asleep_from, asleep_until;
} WeftPythonMoment;

typedef struct WeftPythonHistory WeftPythonHistory;

WeftPythonHistory *weft_python_history_create(void);
void weft_python_history_destroy(WeftPythonHistory *history);

/* Adds a chain, innermost frame first, to the reading that began at `time`. */
void weft_python_history_add(WeftPythonHistory *history, int64_t time, WeftPythonAnchor anchor,
                             const WeftPythonFrame *frames, size_t count);
void weft_python_history_end_reading(WeftPythonHistory *history, int64_t time, int64_t end);

/* Whether the frame was ever seen under the anchor; with NULL, whether the anchor was. */
bool weft_python_history_has(const WeftPythonHistory *history, WeftPythonAnchor anchor,
                             const WeftPythonFrame *frame);
/* Whether a reading was taken while the thread slept. */
bool weft_python_history_is_exact(const WeftPythonHistory *history, const WeftPythonMoment *moment);

/* Appends to `frames` the WeftPythonFrame of each caller of `callee`, innermost first. With NULL,
 * they start at the innermost frame under the anchor. */
void weft_python_history_find_callers(const WeftPythonHistory *history,
                                      const WeftPythonMoment *moment, WeftPythonAnchor anchor,
                                      const WeftPythonFrame *callee, GArray *frames);
