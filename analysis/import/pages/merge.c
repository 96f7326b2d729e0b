#include "analysis/import/pages/merge.h"

typedef struct {
    WeftPage page;
    WeftPageEvent event; /* the next to give */
    WeftStreamPlace place;
    const WeftPageStream *stream;
    const uint8_t *bytes; /* of the block; NULL before it is opened */
    uint32_t size;
    uint32_t buffer_size;
    uint8_t *buffer;
} Lane;

/* The keys lie apart from the lanes, so that the heap of 256 CPUs fits in a few cache lines. */
typedef struct {
    int64_t time;
    Lane *lane;
} Head;

struct WeftMerge {
    const WeftPageSet *set;
    WeftMergeHooks hooks;
    WeftUnpacker *unpacker;
    Lane *lanes;
    Head *heap;
    size_t heap_size;
    bool has_given; /* the event on top of the heap */
};

static void report_loss(const WeftMerge *merge, const Lane *lane, uint64_t count, bool is_damage)
{
    if (merge->hooks.lose)
        merge->hooks.lose(lane->stream, count, is_damage, merge->hooks.data);
}

static const WeftBlock *current_block(const Lane *lane)
{
    return &g_array_index(lane->stream->blocks, WeftBlock, lane->place.block);
}

/* A block that does not unpack is left with no pages. */
static void open_block(WeftMerge *merge, Lane *lane)
{
    const WeftBlock *block = current_block(lane);
    if (block->follows_gap)
        report_loss(merge, lane, 0, false);
    lane->size = block->size;
    lane->bytes = block->packed;
    if (lane->stream->codec == WEFT_CODEC_NONE || block->size == 0)
        return;

    if (lane->buffer_size < block->size) {
        g_free(lane->buffer);
        lane->buffer = g_malloc(block->size);
        lane->buffer_size = block->size;
    }
    lane->bytes = lane->buffer;
    if (!weft_unpacker_unpack(merge->unpacker, lane->stream->codec, block, lane->buffer)) {
        lane->size = 0;
        report_loss(merge, lane, 0, true);
    }
}

/* Opens the page at the lane's place, or the first after it. Returns false at the stream's end. */
static bool open_page(WeftMerge *merge, Lane *lane)
{
    WeftStreamPlace *place = &lane->place;
    for (; place->block < lane->stream->blocks->len; place->block++, place->page_offset = 0) {
        if (!lane->bytes)
            open_block(merge, lane);
        if (place->page_offset < lane->size) {
            size_t size = MIN(lane->stream->page_size, lane->size - place->page_offset);
            weft_page_open(&lane->page, lane->bytes + place->page_offset, size,
                           merge->set->long_size);
            place->event_number = 0;
            if (lane->page.has_missed && !lane->page.is_damaged)
                report_loss(merge, lane, lane->page.missed_count, false);
            return true;
        }
        if (merge->hooks.finish_block)
            merge->hooks.finish_block(current_block(lane), merge->hooks.data);
        lane->bytes = NULL;
    }
    if (lane->stream->ends_in_gap)
        report_loss(merge, lane, 0, false);
    return false;
}

static bool read_from_later_page(WeftMerge *merge, Lane *lane)
{
    do {
        if (lane->page.is_damaged)
            report_loss(merge, lane, 0, true);
        lane->place.page_offset += lane->stream->page_size;
        if (!open_page(merge, lane))
            return false;
    } while (!weft_page_next(&lane->page, &lane->event));
    return true;
}

static inline int64_t clock_time(const WeftClock *clock, int64_t stamp)
{
    uint64_t time = (uint64_t)stamp;
    if (G_UNLIKELY(clock->multiplier))
        time = (((time >> 32) * clock->multiplier) << (32 - clock->shift)) +
               ((time & UINT32_MAX) * clock->multiplier >> clock->shift);
    return (int64_t)(time + clock->offset);
}

/* Reads the lane's next event and returns whether there is one. */
static inline bool advance(WeftMerge *merge, Lane *lane)
{
    lane->place.event_number++;
    if (!weft_page_next(&lane->page, &lane->event) && !read_from_later_page(merge, lane))
        return false;
    lane->event.time = clock_time(&merge->set->clock, lane->event.time);
    return true;
}

/* Equal times go in the order of the streams, so that every merge gives the same order. */
static inline bool is_before(const Head *head, const Head *other)
{
    return head->time < other->time || (head->time == other->time && head->lane < other->lane);
}

static inline void sift_down(WeftMerge *merge, size_t index, Head head)
{
    Head *heap = merge->heap;
    for (size_t child; (child = 2 * index + 1) < merge->heap_size; index = child) {
        if (child + 1 < merge->heap_size && is_before(&heap[child + 1], &heap[child]))
            child++;
        if (!is_before(&heap[child], &head))
            break;
        heap[index] = heap[child];
    }
    heap[index] = head;
}

static bool start_lane(WeftMerge *merge, Lane *lane)
{
    uint32_t skipped = lane->place.event_number;
    if (!open_page(merge, lane))
        return false;
    for (uint32_t i = 0; i < skipped; i++)
        weft_page_next(&lane->page, &lane->event);
    lane->place.event_number = skipped - 1;
    return advance(merge, lane);
}

WeftMerge *weft_merge_create(const WeftPageSet *set, const WeftStreamPlace *places,
                             const WeftMergeHooks *hooks)
{
    WeftMerge *merge = g_new(WeftMerge, 1);
    *merge = (WeftMerge){
        .set = set,
        .hooks = hooks ? *hooks : (WeftMergeHooks){0},
        .unpacker = weft_unpacker_create(),
        .lanes = g_new0(Lane, set->streams->len),
        .heap = g_new(Head, set->streams->len),
    };
    for (guint i = 0; i < set->streams->len; i++) {
        Lane *lane = &merge->lanes[i];
        lane->stream = set->streams->pdata[i];
        if (places)
            lane->place = places[i];
        if (start_lane(merge, lane))
            merge->heap[merge->heap_size++] = (Head){lane->event.time, lane};
    }
    for (size_t i = merge->heap_size / 2; i-- > 0;)
        sift_down(merge, i, merge->heap[i]);
    return merge;
}

void weft_merge_destroy(WeftMerge *merge)
{
    if (!merge)
        return;
    for (guint i = 0; i < merge->set->streams->len; i++)
        g_free(merge->lanes[i].buffer);
    weft_unpacker_destroy(merge->unpacker);
    g_free(merge->lanes);
    g_free(merge->heap);
    g_free(merge);
}

const WeftPageStream *weft_merge_next(WeftMerge *merge, const WeftPageEvent **event)
{
    if (merge->has_given) {
        Lane *lane = merge->heap[0].lane;
        Head head =
            advance(merge, lane) ? (Head){lane->event.time, lane} : merge->heap[--merge->heap_size];
        sift_down(merge, 0, head);
    }
    merge->has_given = merge->heap_size > 0 && merge->heap[0].time <= merge->set->until;
    if (!merge->has_given)
        return NULL;
    *event = &merge->heap[0].lane->event;
    return merge->heap[0].lane->stream;
}

void weft_merge_save(const WeftMerge *merge, WeftStreamPlace *places)
{
    for (guint i = 0; i < merge->set->streams->len; i++)
        places[i] = merge->lanes[i].place;
}
