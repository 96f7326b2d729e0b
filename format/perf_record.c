#include "format/perf_record.h"

#include "format/records.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#define WORD sizeof(uint64_t)
#define MAX_BUILD_ID_BYTES 20

/* Newer than the oldest supported headers. */
#define FORMAT_LOST (1 << 4)
#define BRANCH_COUNTERS (1 << 19)

static const uint64_t trailer_fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                       PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                       PERF_SAMPLE_IDENTIFIER;

static size_t size_of_fields(uint64_t fields)
{
    size_t size = 0;
    for (; fields; fields &= fields - 1)
        size += WORD;
    return size;
}

static WeftCursor body_of(const uint8_t *bytes)
{
    uint16_t size = weft_load_u16(bytes + offsetof(struct perf_event_header, size));
    return weft_cursor(bytes + WEFT_PERF_HEADER_SIZE,
                       MAX(size, WEFT_PERF_HEADER_SIZE) - WEFT_PERF_HEADER_SIZE);
}

uint64_t weft_perf_record_id(const uint8_t *bytes, const struct perf_event_attr *settings)
{
    uint64_t fields = settings->sample_type;
    bool is_sample = weft_load_u32(bytes) == PERF_RECORD_SAMPLE;
    WeftCursor body = body_of(bytes);
    if (!(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
        (!is_sample && !settings->sample_id_all))
        return 0;
    if (fields & PERF_SAMPLE_IDENTIFIER)
        fields = 0;
    uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    weft_cursor_seek(&body, is_sample ? size_of_fields(fields & before)
                                      : body.size - WORD - size_of_fields(fields & after));
    return weft_cursor_u64(&body);
}

/* A sample starts with these fields, and other records end with some of them in this order. */
static void read_identity(WeftCursor *cursor, uint64_t fields, WeftPerfRecord *record)
{
    if (fields & PERF_SAMPLE_IP)
        record->ip = weft_cursor_u64(cursor);
    if (fields & PERF_SAMPLE_TID) {
        record->pid = record->running_pid = (int32_t)weft_cursor_u32(cursor);
        record->tid = record->running_tid = (int32_t)weft_cursor_u32(cursor);
    }
    if (fields & PERF_SAMPLE_TIME)
        record->time = (int64_t)(weft_cursor_u64(cursor) & INT64_MAX);
    weft_cursor_skip(cursor, size_of_fields(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                                      PERF_SAMPLE_STREAM_ID)));
    if (fields & PERF_SAMPLE_CPU) {
        uint32_t cpu = (uint32_t)weft_cursor_u64(cursor);
        record->cpu = MIN(cpu, WEFT_NO_CPU);
    }
}

bool weft_perf_record_parse_head(const uint8_t *bytes, const struct perf_event_attr *settings,
                                 WeftPerfRecord *record)
{
    /* Clearing the union too would slow the indexing of a large file. */
    memset(record, 0, offsetof(WeftPerfRecord, body));
    record->type = weft_load_u32(bytes);
    record->misc = weft_load_u16(bytes + offsetof(struct perf_event_header, misc));
    record->settings = settings;
    record->pid = record->tid = record->running_pid = record->running_tid = -1;
    record->cpu = WEFT_NO_CPU;
    record->body = body_of(bytes);
    uint64_t fields = settings->sample_type;
    if (record->type == PERF_RECORD_SAMPLE) {
        record->event_id = fields & PERF_SAMPLE_IDENTIFIER ? weft_cursor_u64(&record->body) : 0;
        read_identity(&record->body, fields, record);
        return !record->body.failed;
    }
    fields &= settings->sample_id_all ? trailer_fields : 0;
    WeftCursor trailer = record->body;
    weft_cursor_seek(&trailer, trailer.size - size_of_fields(fields));
    read_identity(&trailer, fields, record);
    record->event_id = fields & PERF_SAMPLE_IDENTIFIER ? weft_cursor_u64(&trailer) : 0;
    return !trailer.failed;
}

static WeftCursor take_array(WeftCursor *cursor, uint64_t count, size_t element_size)
{
    return weft_cursor_part(cursor, MIN(count, UINT32_MAX) * element_size);
}

static void skip_counter_values(WeftCursor *cursor, uint64_t format)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? weft_cursor_u64(cursor) : 1;
    weft_cursor_skip(cursor, size_of_fields(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                      PERF_FORMAT_TOTAL_TIME_RUNNING)));
    take_array(cursor, count, WORD + size_of_fields(format & (PERF_FORMAT_ID | FORMAT_LOST)));
}

static void skip_branches(WeftCursor *cursor, uint64_t format)
{
    uint64_t count = weft_cursor_u64(cursor);
    weft_cursor_skip(cursor, format & PERF_SAMPLE_BRANCH_HW_INDEX ? WORD : 0);
    take_array(cursor, count, (format & BRANCH_COUNTERS ? 4 : 3) * WORD);
}

static bool parse_sample(const WeftPerfRecord *record, WeftPerfSample *sample)
{
    const struct perf_event_attr *settings = record->settings;
    uint64_t fields = settings->sample_type;
    WeftCursor cursor = record->body;
    *sample = (WeftPerfSample){0};
    sample->period = fields & PERF_SAMPLE_PERIOD ? weft_cursor_u64(&cursor) : 0;
    if (fields & PERF_SAMPLE_READ) {
        sample->values = cursor;
        skip_counter_values(&cursor, settings->read_format);
    }
    if (fields & PERF_SAMPLE_CALLCHAIN)
        sample->chain = take_array(&cursor, weft_cursor_u64(&cursor), WORD);
    if (fields & PERF_SAMPLE_RAW)
        sample->raw = weft_cursor_part(&cursor, weft_cursor_u32(&cursor));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(&cursor, settings->branch_sample_type);
    uint64_t abi = fields & PERF_SAMPLE_REGS_USER ? weft_cursor_u64(&cursor) : 0;
    if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
        WeftCursor registers =
            weft_cursor_part(&cursor, size_of_fields(settings->sample_regs_user));
        if (abi == PERF_SAMPLE_REGS_ABI_64)
            sample->registers = registers;
    }
    uint64_t stack_size = fields & PERF_SAMPLE_STACK_USER ? weft_cursor_u64(&cursor) : 0;
    if (stack_size > 0) {
        WeftCursor stack = weft_cursor_part(&cursor, stack_size);
        sample->stack = weft_cursor_part(&stack, weft_cursor_u64(&cursor));
    }
    return !cursor.failed;
}

/* The fields that MMAP2 has and MMAP lacks. */
static void read_file_identity(WeftCursor *body, uint16_t misc, WeftMapping *mapping)
{
    WeftCursor identity = weft_cursor_part(body, 3 * WORD);
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        uint8_t size = (uint8_t)weft_cursor_u32(&identity);
        mapping->build_id_size = MIN(size, MAX_BUILD_ID_BYTES);
        mapping->build_id = weft_cursor_take(&identity, mapping->build_id_size);
    } else {
        uint32_t major = weft_cursor_u32(&identity);
        mapping->device = makedev(major, weft_cursor_u32(&identity));
        mapping->inode = weft_cursor_u64(&identity);
    }
    weft_cursor_u32(body); /* the protection */
    mapping->is_shared = weft_cursor_u32(body) & MAP_SHARED;
}

static void read_mapping(WeftCursor *body, const WeftPerfRecord *record, WeftMapping *mapping)
{
    *mapping = (WeftMapping){.is_executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA)};
    mapping->start = weft_cursor_u64(body);
    mapping->end = mapping->start + weft_cursor_u64(body);
    mapping->file_offset = weft_cursor_u64(body);
    if (record->type == PERF_RECORD_MMAP2)
        read_file_identity(body, record->misc, mapping);
    mapping->path = weft_cursor_string(body);
}

bool weft_perf_record_parse_body(WeftPerfRecord *record)
{
    WeftCursor body = record->body;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return parse_sample(record, &record->sample);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
        record->pid = (int32_t)weft_cursor_u32(&body);
        record->tid = (int32_t)weft_cursor_u32(&body);
        if (record->type == PERF_RECORD_COMM)
            record->name = weft_cursor_string(&body);
        else
            read_mapping(&body, record, &record->mapping);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->pid = (int32_t)weft_cursor_u32(&body);
        record->parent.pid = (int32_t)weft_cursor_u32(&body);
        record->tid = (int32_t)weft_cursor_u32(&body);
        record->parent.tid = (int32_t)weft_cursor_u32(&body);
        break;
    case PERF_RECORD_LOST:
        weft_cursor_u64(&body); /* the event's id */
        record->lost.count = weft_cursor_u64(&body);
        break;
    default:
        break;
    }
    return !body.failed;
}
