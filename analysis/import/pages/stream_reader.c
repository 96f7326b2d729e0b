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
    const WeftPageMaker *maker = shared->set->maker;
    if (maker) {
        size_t size;
        g_clear_pointer(&reader->unpacked, g_free);
        reader->bytes = reader->unpacked = g_bytes_unref_to_data(maker->make(maker, block), &size);
        reader->size = (uint32_t)MIN(size, UINT32_MAX);
        return;
    }
    reader->size = block->size;
    reader->bytes = block->packed;
    if (reader->stream->codec == WEFT_CODEC_NONE || block->size == 0)
        return;

    if (reader->unpacked_size < block->size) {
        g_free(reader->unpacked);
        reader->unpacked = g_malloc(block->size);
        reader->unpacked_size = block->size;
    }
    reader->bytes = reader->unpacked;
    if (!weft_block_unpack(&shared->zstd, reader->stream->codec, block, reader->unpacked)) {
        reader->size = 0;
        report_loss(shared, reader, 0, true);
    }
}

/* Opens the page at the reader's place, or the first after it. False at the stream's end. */
static bool open_page(WeftReaderShared *shared, WeftStreamReader *reader)
{
    WeftStreamPlace *place = &reader->place;
    for (; place->block < reader->stream->blocks->len; place->block++, place->page_offset = 0) {
        if (!reader->bytes)
            open_block(shared, reader);
        if (place->page_offset < reader->size) {
            size_t size = MIN(reader->stream->page_size, reader->size - place->page_offset);
            weft_page_open(&reader->page, reader->bytes + place->page_offset, size,
                           shared->set->long_size);
            place->event_number = 0;
            if (reader->page.has_missed && !reader->page.is_damaged)
                report_loss(shared, reader, reader->page.missed_count, false);
            return true;
        }
        if (shared->hooks.finish_block)
            shared->hooks.finish_block(current_block(reader), shared->hooks.data);
        reader->bytes = NULL;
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

/* Returns whether the page had any more. */
static bool read_events(WeftStreamReader *reader, const WeftClock *clock)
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
    if (clock->multiplier || clock->offset)
        convert_times(reader, clock);
    return reader->event_count > 0;
}

void weft_stream_reader_advance(WeftStreamReader *reader, WeftReaderShared *shared)
{
    reader->place.event_number += reader->event_count;
    while (!read_events(reader, &shared->set->clock)) {
        if (reader->page.is_damaged)
            report_loss(shared, reader, 0, true);
        reader->place.page_offset += reader->stream->page_size;
        if (!open_page(shared, reader))
            return;
    }
}

void weft_stream_reader_init(WeftStreamReader *reader, WeftReaderShared *shared,
                             const WeftPageStream *stream, WeftStreamPlace place)
{
    memset(reader, 0, offsetof(WeftStreamReader, events));
    reader->stream = stream;
    reader->place = place;
    if (!open_page(shared, reader))
        return;
    for (size_t i = 0; i < WEFT_READER_SIZE; i++)
        reader->events[i] = (WeftRawEvent){.cpu = stream->cpu, .buffer = stream->buffer};
    WeftPageEvent skipped;
    while (reader->place.event_number < place.event_number &&
           weft_page_next(&reader->page, &skipped))
        reader->place.event_number++;
    weft_stream_reader_advance(reader, shared);
}

void weft_stream_reader_deinit(WeftStreamReader *reader)
{
    g_free(reader->unpacked);
}
