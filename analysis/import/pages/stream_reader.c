#include "analysis/import/pages/stream_reader.h"

/* Bytes: far enough ahead to hide a read from memory. */
#define LOOKAHEAD 2048

static void report_loss(WeftReaderShared *shared, const WeftStreamReader *reader, uint64_t count,
                        bool is_damage)
{
    if (shared->hooks.lose)
        shared->hooks.lose(reader->stream, count, is_damage, shared->hooks.data);
}

static const WeftBlock *current_block(const WeftStreamReader *reader)
{
    return &g_array_index(reader->stream->blocks, WeftBlock, reader->place.block);
}

/* A block that does not unpack is left with no pages. */
static void open_block(WeftReaderShared *shared, WeftStreamReader *reader)
{
    const WeftBlock *block = current_block(reader);
    if (block->follows_gap)
        report_loss(shared, reader, 0, false);
    if (shared->hooks.ahead)
        weft_read_ahead_take(shared->hooks.ahead, reader->number, &reader->block);
    else
        weft_block_open(shared->set, reader->stream, block, &shared->zstd, &reader->block);
    reader->is_open = true;
    if (reader->block.is_damaged)
        report_loss(shared, reader, 0, true);
}

/* Opens the page at the reader's place, or the first after it. False at the stream's end. */
static bool open_page(WeftReaderShared *shared, WeftStreamReader *reader)
{
    WeftStreamPlace *place = &reader->place;
    for (; place->block < reader->stream->blocks->len; place->block++, place->page_offset = 0) {
        if (!reader->is_open)
            open_block(shared, reader);
        const WeftOpenBlock *block = &reader->block;
        if (place->page_offset < block->size) {
            size_t size = MIN(reader->stream->page_size, block->size - place->page_offset);
            if (!block->events)
                weft_page_open(&reader->page, block->bytes + place->page_offset, size,
                               shared->set->long_size);
            place->event_number = 0;
            if (reader->page.has_missed && !reader->page.is_damaged)
                report_loss(shared, reader, reader->page.missed_count, false);
            return true;
        }
        if (shared->hooks.finish_block)
            shared->hooks.finish_block(current_block(reader), shared->hooks.data);
        reader->is_open = false;
        reader->block.size = 0;
    }
    if (reader->stream->ends_in_gap)
        report_loss(shared, reader, 0, false);
    return false;
}

static void convert_times(WeftStreamReader *reader, const WeftClock *clock)
{
    for (uint32_t i = 0; i < reader->event_count; i++) {
        uint64_t time = (uint64_t)reader->events[i].time;
        if (clock->multiplier)
            time = (((time >> 32) * clock->multiplier) << (32 - clock->shift)) +
                   ((time & UINT32_MAX) * clock->multiplier >> clock->shift);
        reader->events[i].time = MIN((int64_t)(time + clock->offset), WEFT_READER_LAST_TIME);
    }
}

static void read_page(WeftStreamReader *reader)
{
    WeftPage page = reader->page;
    WeftRawEvent *event = reader->events;
    for (WeftPageEvent read;
         event < reader->events + WEFT_READER_SIZE && weft_page_next(&page, &read); event++) {
        __builtin_prefetch(read.data + LOOKAHEAD);
        event->time = MIN(read.time, WEFT_READER_LAST_TIME);
        event->data = read.data;
        event->size = read.size;
    }
    reader->page = page;
    reader->event_count = (uint32_t)(event - reader->events);
}

/* Reads up to the next loss, which is told of once the events before it have been taken. */
static void read_made(WeftStreamReader *reader, WeftReaderShared *shared)
{
    const WeftOpenBlock block = reader->block;
    uint32_t *first = &reader->place.event_number;
    for (; *first < block.size && weft_made_event_size(block.events[*first]) == 0; ++*first)
        report_loss(shared, reader, 0, false);
    const WeftMadeEvent *made = block.events + *first;
    const uint32_t most = *first < block.size ? MIN(block.size - *first, WEFT_READER_SIZE) : 0;
    uint32_t count = 0;
    for (; count < most && weft_made_event_size(made[count]) > 0; count++) {
        WeftRawEvent *event = &reader->events[count];
        event->time = made[count].time;
        event->data = block.bytes + weft_made_event_offset(made[count]);
        event->size = weft_made_event_size(made[count]);
    }
    reader->event_count = count;
}

/* Returns whether the page had any more. */
static bool read_events(WeftStreamReader *reader, WeftReaderShared *shared)
{
    const WeftClock *clock = &shared->set->clock;
    if (reader->block.events)
        read_made(reader, shared);
    else
        read_page(reader);
    if (clock->multiplier || clock->offset)
        convert_times(reader, clock);
    return reader->event_count > 0;
}

void weft_stream_reader_advance(WeftStreamReader *reader, WeftReaderShared *shared)
{
    reader->place.event_number += reader->event_count;
    while (!read_events(reader, shared)) {
        if (reader->page.is_damaged)
            report_loss(shared, reader, 0, true);
        reader->place.page_offset +=
            reader->block.events ? reader->block.size : reader->stream->page_size;
        if (!open_page(shared, reader))
            return;
    }
}

void weft_stream_reader_init(WeftStreamReader *reader, WeftReaderShared *shared, uint32_t number,
                             WeftStreamPlace place)
{
    memset(reader, 0, offsetof(WeftStreamReader, events));
    const WeftPageStream *stream = reader->stream = shared->set->streams->pdata[number];
    reader->number = number;
    reader->place = place;
    if (!open_page(shared, reader))
        return;
    for (size_t i = 0; i < WEFT_READER_SIZE; i++)
        reader->events[i] = (WeftRawEvent){.cpu = stream->cpu, .buffer = stream->buffer};
    if (reader->block.events)
        reader->place.event_number = MIN(place.event_number, reader->block.size);
    WeftPageEvent skipped;
    while (reader->place.event_number < place.event_number &&
           weft_page_next(&reader->page, &skipped))
        reader->place.event_number++;
    weft_stream_reader_advance(reader, shared);
}

void weft_stream_reader_deinit(WeftStreamReader *reader)
{
    g_free(reader->block.buffer);
}
