#include "analysis/query/view/event_list.h"

#include "analysis/model/index/search.h"
#include "analysis/model/text.h"
#include "analysis/query/view/event_fields.h"

/* Decoding this many events costs about as much as seeking past them. */
#define LONGEST_SKIP 4096

/* Events can be read only forwards, so a backward search takes this many rows at a time. */
#define BACKWARD_BATCH 16384U

typedef struct {
    WeftEventList *list;
    const WeftScope *scope;
    bool by_thread;
    WeftEventFilter *filter;
    GCancellable *cancellable;
} Selection;

static bool is_in_scope(const WeftScope *scope, int32_t tid, int64_t time)
{
    const uint32_t thread = tid > 0 ? weft_trace_find_thread(scope->trace, tid, time) : WEFT_NONE;
    return thread != WEFT_NONE && scope->has_thread[thread];
}

static bool select_event(const WeftEvent *event, void *data)
{
    const Selection *selection = data;
    const WeftSchedEvent *sched = &event->sched;
    const uint32_t offset = (uint32_t)(event->number - selection->list->first);
    if (offset >= selection->list->count)
        return false;
    if ((!selection->by_thread || is_in_scope(selection->scope, sched->tid, sched->time) ||
         is_in_scope(selection->scope, sched->other_tid, sched->time)) &&
        weft_event_filter_passes(selection->filter, selection->scope->trace, event))
        g_array_append_val(selection->list->offsets, offset);
    return !g_cancellable_is_cancelled(selection->cancellable);
}

WeftEventList *weft_event_list_create(const WeftScope *scope, bool by_thread,
                                      WeftEventFilter *filter, GCancellable *cancellable)
{
    const WeftTrace *trace = scope->trace;
    const WeftEvents *events = trace->events;
    WeftEventList *list = g_atomic_rc_box_new0(WeftEventList);
    list->trace = trace;
    list->first = events->find(events, scope->range.from);
    /* A trace ends at its last event, which still belongs to it. */
    const uint64_t end =
        events->find(events, scope->range.to + (scope->range.to == trace->range.to));
    list->count = (uint32_t)MIN(MAX(end, list->first) - list->first, INT32_MAX);
    if (list->count > 0 && (by_thread || !weft_event_filter_is_empty(filter))) {
        list->offsets = g_array_new(false, false, sizeof(uint32_t));
        events->read(events, list->first, select_event,
                     &(Selection){list, scope, by_thread, filter, cancellable});
        list->count = list->offsets->len;
    }
    return list;
}

WeftEventList *weft_event_list_ref(WeftEventList *list)
{
    return g_atomic_rc_box_acquire(list);
}

static void clear_list(void *list)
{
    g_clear_pointer(&((WeftEventList *)list)->offsets, g_array_unref);
}

void weft_event_list_unref(WeftEventList *list)
{
    g_atomic_rc_box_release_full(list, clear_list);
}

static uint64_t number_of_row(const WeftEventList *list, uint32_t row)
{
    return list->first + (list->offsets ? g_array_index(list->offsets, uint32_t, row) : row);
}

/* Visits some rows; `visit` ends the walk by emptying `rows`. */
typedef struct Walk Walk;
struct Walk {
    const WeftEventList *list;
    WeftSlice rows; /* those to come, from the one being visited */
    GCancellable *cancellable;
    void (*visit)(Walk *walk, const WeftEvent *event);
    void *data;
};

static bool step(const WeftEvent *event, void *data)
{
    Walk *walk = data;
    if (event->number == number_of_row(walk->list, walk->rows.first)) {
        walk->visit(walk, event);
        walk->rows.first++;
    }
    return walk->rows.first < walk->rows.end && !g_cancellable_is_cancelled(walk->cancellable) &&
           number_of_row(walk->list, walk->rows.first) - event->number <= LONGEST_SKIP;
}

static void walk_rows(Walk *walk)
{
    const WeftEvents *events = walk->list->trace->events;
    walk->rows.end = MIN(walk->rows.end, walk->list->count);
    for (uint32_t last = WEFT_NONE; walk->rows.first < walk->rows.end && walk->rows.first != last &&
                                    !g_cancellable_is_cancelled(walk->cancellable);) {
        last = walk->rows.first;
        events->read(events, number_of_row(walk->list, last), step, walk);
    }
}

static void keep_row(Walk *walk, const WeftEvent *event)
{
    g_autoptr(GString) fields = g_string_new(NULL);
    weft_event_print_fields(event, walk->list->trace->events->kernel_names, fields);
    g_autoptr(GString) brief = g_string_new(NULL);
    weft_event_print_brief(event, walk->list->trace->events->kernel_names, brief);
    const WeftEventRow row = {
        event->sched.time,
        event->sched.cpu,
        event->sched.tid,
        weft_event_task_name(walk->list->trace, event),
        weft_text_clean(event->name, -1),
        weft_text_clean(fields->str, -1),
        weft_text_clean(brief->str, -1),
    };
    g_array_append_val(walk->data, row);
}

static void clear_row(void *data)
{
    WeftEventRow *row = data;
    g_free(row->name);
    g_free(row->fields);
    g_free(row->brief);
}

GArray *weft_event_list_read(const WeftEventList *list, WeftSlice rows, GCancellable *cancellable)
{
    GArray *array = g_array_new(false, false, sizeof(WeftEventRow));
    g_array_set_clear_func(array, clear_row);
    walk_rows(&(Walk){list, rows, cancellable, keep_row, array});
    return array;
}

uint32_t weft_event_list_find_time(const WeftEventList *list, int64_t time)
{
    const uint64_t number = list->trace->events->find(list->trace->events, time);
    return WEFT_BISECT(row, list->count, number_of_row(list, row) < number);
}

typedef struct {
    WeftEventFilter *filter;
    bool wants_last;
    uint32_t found;
} Search;

static void test_row(Walk *walk, const WeftEvent *event)
{
    Search *search = walk->data;
    if (!weft_event_filter_passes(search->filter, walk->list->trace, event))
        return;
    search->found = walk->rows.first;
    if (!search->wants_last)
        walk->rows.end = 0;
}

uint32_t weft_event_list_search(const WeftEventList *list, WeftEventFilter *filter, WeftSlice rows,
                                bool is_backward, GCancellable *cancellable)
{
    Search search = {filter, is_backward, WEFT_NONE};
    while (rows.first < rows.end && search.found == WEFT_NONE) {
        const uint32_t first =
            is_backward ? rows.end - MIN(rows.end - rows.first, BACKWARD_BATCH) : rows.first;
        walk_rows(&(Walk){list, {first, rows.end}, cancellable, test_row, &search});
        rows.end = first;
    }
    return search.found;
}
