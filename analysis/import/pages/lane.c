#include "analysis/import/pages/lane.h"

/* Bytes: far enough ahead to hide a read from memory. */
#define LOOKAHEAD 2048

static void report_loss(const WeftLaneSource *source, const WeftLane *lane, uint64_t count,
                        bool is_damage)
{
    if (source->hooks.lose)
        source->hooks.lose(lane->stream, count, is_damage, source->hooks.data);
}

static const WeftBlock *current_block(const WeftLane *lane)
{
    return &g_array_index(lane->stream->blocks, WeftBlock, lane->place.block);
}

/* A block that does not unpack is left with no pages. */
static void open_block(const WeftLaneSource *source, WeftLane *lane)
{
    const WeftBlock *block = current_block(lane);
    if (block->follows_gap)
        report_loss(source, lane, 0, false);
    lane->size = block->size;
    lane->bytes = block->packed;
    if (lane->stream->codec == WEFT_CODEC_NONE || block->size == 0)
        return;

    if (lane->unpacked_size < block->size) {
        g_free(lane->unpacked);
        lane->unpacked = g_malloc(block->size);
        lane->unpacked_size = block->size;
    }
    lane->bytes = lane->unpacked;
    if (!weft_unpacker_unpack(source->unpacker, lane->stream->codec, block, lane->unpacked)) {
        lane->size = 0;
        report_loss(source, lane, 0, true);
    }
}

/* Opens the page at the lane's place, or the first after it. Returns false at the stream's end. */
static bool open_page(const WeftLaneSource *source, WeftLane *lane)
{
    WeftStreamPlace *place = &lane->place;
    for (; place->block < lane->stream->blocks->len; place->block++, place->page_offset = 0) {
        if (!lane->bytes)
            open_block(source, lane);
        if (place->page_offset < lane->size) {
            size_t size = MIN(lane->stream->page_size, lane->size - place->page_offset);
            weft_page_open(&lane->page, lane->bytes + place->page_offset, size,
                           source->set->long_size);
            place->event_number = 0;
            if (lane->page.has_missed && !lane->page.is_damaged)
                report_loss(source, lane, lane->page.missed_count, false);
            return true;
        }
        if (source->hooks.finish_block)
            source->hooks.finish_block(current_block(lane), source->hooks.data);
        lane->bytes = NULL;
    }
    if (lane->stream->ends_in_gap)
        report_loss(source, lane, 0, false);
    return false;
}

static void convert_times(WeftLane *lane, const WeftClock *clock)
{
    for (uint32_t i = 0; i < lane->event_count; i++) {
        uint64_t time = (uint64_t)lane->events[i].time;
        if (clock->multiplier)
            time = (((time >> 32) * clock->multiplier) << (32 - clock->shift)) +
                   ((time & UINT32_MAX) * clock->multiplier >> clock->shift);
        lane->events[i].time = MIN((int64_t)(time + clock->offset), WEFT_LANE_LAST_TIME);
    }
}

/* Returns whether the page had any more. */
static bool read_events(WeftLane *lane, const WeftClock *clock)
{
    WeftPage page = lane->page;
    WeftRawEvent *event = lane->events;
    for (WeftPageEvent read; event < lane->events + WEFT_LANE_SIZE && weft_page_next(&page, &read);
         event++) {
        __builtin_prefetch(read.data + LOOKAHEAD);
        event->time = MIN(read.time, WEFT_LANE_LAST_TIME);
        event->data = read.data;
        event->size = read.size;
    }
    lane->page = page;
    lane->event_count = (uint32_t)(event - lane->events);
    if (clock->multiplier || clock->offset)
        convert_times(lane, clock);
    return lane->event_count > 0;
}

void weft_lane_advance(WeftLane *lane, const WeftLaneSource *source)
{
    lane->place.event_number += lane->event_count;
    while (!read_events(lane, &source->set->clock)) {
        if (lane->page.is_damaged)
            report_loss(source, lane, 0, true);
        lane->place.page_offset += lane->stream->page_size;
        if (!open_page(source, lane))
            return;
    }
}

void weft_lane_init(WeftLane *lane, const WeftLaneSource *source, const WeftPageStream *stream,
                    WeftStreamPlace place)
{
    memset(lane, 0, offsetof(WeftLane, events));
    lane->stream = stream;
    lane->place = place;
    if (!open_page(source, lane))
        return;
    for (size_t i = 0; i < WEFT_LANE_SIZE; i++)
        lane->events[i] = (WeftRawEvent){.cpu = stream->cpu, .buffer = stream->buffer};
    WeftPageEvent skipped;
    while (lane->place.event_number < place.event_number && weft_page_next(&lane->page, &skipped))
        lane->place.event_number++;
    weft_lane_advance(lane, source);
}

void weft_lane_deinit(WeftLane *lane)
{
    g_free(lane->unpacked);
}
