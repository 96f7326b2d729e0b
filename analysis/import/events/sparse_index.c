#include "analysis/import/events/sparse_index.h"
#include "analysis/model/index/search.h"

static void *place_of(const WeftSparseIndex *index, size_t mark)
{
    return index->places->data + mark * g_array_get_element_size(index->places);
}

static void read_events(const WeftEvents *events, uint64_t first, WeftEventVisitor visit,
                        void *data)
{
    const WeftSparseIndex *index = (const WeftSparseIndex *)events;
    if (first >= events->count)
        return;
    uint64_t mark = first / index->spacing;
    index->replay(index, place_of(index, mark), mark * index->spacing, first, visit, data);
}

typedef struct {
    int64_t time;
    uint64_t number;
} Search;

static bool check_time(const WeftEvent *event, void *data)
{
    Search *search = data;
    if (event->sched.time < search->time)
        return true;
    search->number = event->number;
    return false;
}

static uint64_t find_event(const WeftEvents *events, int64_t time)
{
    const WeftSparseIndex *index = (const WeftSparseIndex *)events;
    if (time > index->latest_time)
        return events->count;
    /* The last mark with only earlier events before it. */
    const int64_t *times = (const int64_t *)index->times->data;
    const uint64_t mark = WEFT_BISECT(i, MAX(index->times->len, 1) - 1, times[i + 1] < time);
    Search search = {time, events->count};
    read_events(events, mark * index->spacing, check_time, &search);
    return search.number;
}

void weft_sparse_index_init(WeftSparseIndex *index, GBytes *input, WeftReplay replay,
                            uint64_t spacing, size_t place_size)
{
    g_assert(spacing > 0 && (spacing & (spacing - 1)) == 0);
    *index = (WeftSparseIndex){
        .events = {.read = read_events, .find = find_event, .destroy = weft_sparse_index_destroy},
        .replay = replay,
        .spacing = spacing,
        .latest_time = INT64_MIN,
        .times = g_array_new(false, false, sizeof(int64_t)),
        .places = g_array_new(false, false, (guint)MAX(place_size, 1)),
        .input = g_bytes_ref(input),
    };
}

void weft_sparse_index_destroy(WeftEvents *events)
{
    g_autofree WeftSparseIndex *index = (WeftSparseIndex *)events;
    if (events->kernel_names)
        events->kernel_names->destroy(events->kernel_names);
    g_array_unref(index->times);
    g_array_unref(index->places);
    g_bytes_unref(index->input);
}

void *weft_sparse_index_add_mark(WeftSparseIndex *index)
{
    g_array_append_val(index->times, index->latest_time);
    g_array_set_size(index->places, index->times->len);
    return place_of(index, index->times->len - 1);
}
