/* A numbered list of some of a trace's raw events, whose rows are decoded on demand. */
#pragma once

#include "analysis/query/scope.h"
#include "analysis/query/view/event_filter.h"

#include <gio/gio.h>

/* It is immutable and counted. Without a filter it takes no memory for its rows. */
typedef struct {
    const WeftTrace *trace;
    uint32_t count;
    uint64_t first;  /* the number of the first event in the range */
    GArray *offsets; /* uint32_t: each row's event, counted from `first`; NULL if all are rows */
} WeftEventList;

/* Its strings are safe to show. */
typedef struct {
    int64_t time;
    uint32_t cpu;
    int32_t tid;
    const char *task;
    char *name;
    char *fields;
    char *brief; /* the same, as short as a list needs it */
} WeftEventRow;

/* The events in the scope's range that pass the filter and, if `by_thread`, happen in or to one of
 * its threads. Cancelling leaves the list short. The trace must have events. */
WeftEventList *weft_event_list_create(const WeftScope *scope, bool by_thread,
                                      WeftEventFilter *filter, GCancellable *cancellable);
WeftEventList *weft_event_list_ref(WeftEventList *list);
void weft_event_list_unref(WeftEventList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftEventList, weft_event_list_unref)

/* An array of WeftEventRow. */
GArray *weft_event_list_read(const WeftEventList *list, WeftSlice rows, GCancellable *cancellable);

/* The first row at or after `time`, or the count. */
uint32_t weft_event_list_find_time(const WeftEventList *list, int64_t time);

/* The first of `rows`, or if `is_backward` the last, that passes the filter; or WEFT_NONE. */
uint32_t weft_event_list_search(const WeftEventList *list, WeftEventFilter *filter, WeftSlice rows,
                                bool is_backward, GCancellable *cancellable);
