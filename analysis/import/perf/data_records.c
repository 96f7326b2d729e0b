#include "analysis/import/perf/data_records.h"

#include "format/records.h"

#define WORD sizeof(uint64_t)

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
    return weft_cursor(bytes + WEFT_PERF_HEADER_SIZE, size - WEFT_PERF_HEADER_SIZE);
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
        record->pid = (int32_t)weft_cursor_u32(cursor);
        record->tid = (int32_t)weft_cursor_u32(cursor);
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

bool weft_perf_data_record_parse(const uint8_t *bytes, WeftPerfAttribute *attribute,
                                 WeftPerfRecord *record)
{
    *record = (WeftPerfRecord){
        .type = weft_load_u32(bytes),
        .misc = weft_load_u16(bytes + offsetof(struct perf_event_header, misc)),
        .attribute = attribute,
        .pid = -1,
        .tid = -1,
        .cpu = WEFT_NO_CPU,
        .body = body_of(bytes),
    };
    uint64_t fields = attribute->settings.sample_type;
    if (record->type == PERF_RECORD_SAMPLE) {
        weft_cursor_skip(&record->body, fields & PERF_SAMPLE_IDENTIFIER ? WORD : 0);
        read_identity(&record->body, fields, record);
        return !record->body.failed;
    }
    fields &= attribute->settings.sample_id_all ? trailer_fields : 0;
    WeftCursor trailer = record->body;
    weft_cursor_seek(&trailer, trailer.size - size_of_fields(fields));
    read_identity(&trailer, fields, record);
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

bool weft_perf_sample_parse(const WeftPerfRecord *record, WeftPerfSample *sample)
{
    const struct perf_event_attr *settings = &record->attribute->settings;
    uint64_t fields = settings->sample_type;
    WeftCursor cursor = record->body;
    *sample = (WeftPerfSample){0};
    weft_cursor_skip(&cursor, fields & PERF_SAMPLE_PERIOD ? WORD : 0);
    if (fields & PERF_SAMPLE_READ)
        skip_counter_values(&cursor, settings->read_format);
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
