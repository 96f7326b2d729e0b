/* Stretches of time on some threads, to be picked out in a timeline. */
#pragma once

#include "analysis/query/scope.h"

/* Which part of a marked stretch is meant, where a pixel column mixes several states. */
typedef enum {
    WEFT_MARKS_RUNNING = 1 << 0,
    WEFT_MARKS_RUNNABLE = 1 << 1,
    WEFT_MARKS_BLOCKED = 1 << 2,
    WEFT_MARKS_ANY = WEFT_MARKS_RUNNING | WEFT_MARKS_RUNNABLE | WEFT_MARKS_BLOCKED,
} WeftMarksStates;

typedef struct {
    WeftMarksStates states;
    uint32_t thread_count;
    GArray **ranges; /* by thread: WeftRange, by time and apart; or NULL */
} WeftMarks;

WeftMarks *weft_marks_create(const WeftTrace *trace, WeftMarksStates states);
void weft_marks_destroy(WeftMarks *marks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftMarks, weft_marks_destroy)

/* A thread's ranges must be added in the order of their starts. */
void weft_marks_add_range(WeftMarks *marks, uint32_t thread, WeftRange range);

/* The part of its run that a sample stands for. */
WeftRange weft_sample_range(const WeftTrace *trace, const WeftThread *thread,
                            const WeftSample *sample);

/* The waits for one lock. */
WeftMarks *weft_marks_of_lock(const WeftTrace *trace, uint32_t lock);

/* The samples, the waits or both, as `states` says, whose stacks pass through `function`. */
WeftMarks *weft_marks_of_function(const WeftTrace *trace, uint32_t function,
                                  WeftMarksStates states);

WeftMarks *weft_marks_of_critical_path(const WeftScope *scope);

/* Whether each column has a mark, where column i lasts from edges[i] to edges[i + 1]. */
void weft_marks_columns(const WeftMarks *marks, uint32_t thread, const int64_t *edges,
                        uint32_t count, bool *columns);

/* Whether any thread has a mark in each of `count` equal parts of `range`. Takes linear time. */
void weft_marks_cover(const WeftMarks *marks, WeftRange range, uint32_t count, bool *parts);
