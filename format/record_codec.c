#include "format/record_codec.h"

typedef enum {
    FIELD_END,
    FIELD_U32,
    FIELD_U64,
    FIELD_I32,
    FIELD_I64,
    FIELD_STRING,
} FieldKind;

typedef struct {
    FieldKind kind;
    size_t offset;
} Field;

enum {
    MAX_FIELDS = 12,
    MAX_VARINT_SIZE = 10
};

typedef struct {
    size_t time_offset; /* 0 for a record with no time */
    Field fields[MAX_FIELDS + 1];
} Layout;

/* clang-format off */
#define TIME(member) offsetof(WeftRecord, member)
#define FIELD(member)                                                                              \
    {_Generic(((WeftRecord *)0)->member, uint32_t: FIELD_U32, uint64_t: FIELD_U64,                 \
              int32_t: FIELD_I32, int64_t: FIELD_I64, const char *: FIELD_STRING),                 \
     offsetof(WeftRecord, member)}

/* The order of the fields is the file's: a new one goes at the end of its row. */
static const Layout layouts[] = {
    [WEFT_RECORD_SESSION] = {0, {
        FIELD(session.start), FIELD(session.cpu_count), FIELD(session.sample_period),
        FIELD(session.flags), FIELD(session.page_size), FIELD(session.long_size),
        FIELD(session.page_header)}},
    [WEFT_RECORD_INFO] = {0, {FIELD(info.key), FIELD(info.value)}},
    [WEFT_RECORD_CPU] = {0, {
        FIELD(cpu.cpu), FIELD(cpu.core), FIELD(cpu.package), FIELD(cpu.capacity),
        FIELD(cpu.max_khz)}},
    [WEFT_RECORD_EVENT_FORMAT] = {0, {FIELD(event_format.system), FIELD(event_format.text)}},
    [WEFT_RECORD_MODULE] = {0, {
        FIELD(module.id), FIELD(module.flags), FIELD(module.path), FIELD(module.build_id),
        FIELD(module.pid)}},
    [WEFT_RECORD_FRAME] = {0, {
        FIELD(frame.id), FIELD(frame.module), FIELD(frame.offset), FIELD(frame.flags),
        FIELD(frame.function), FIELD(frame.function_offset), FIELD(frame.file),
        FIELD(frame.line)}},
    [WEFT_RECORD_STACK] = {0, {FIELD(stack.id), FIELD(stack.caller), FIELD(stack.frame)}},
    [WEFT_RECORD_SAMPLE] = {TIME(sample.time), {
        FIELD(sample.cpu), FIELD(sample.tid), FIELD(sample.pid), FIELD(sample.stack),
        FIELD(sample.access), FIELD(sample.access_size), FIELD(sample.access_address),
        FIELD(sample.halvings), FIELD(sample.weight)}},
    [WEFT_RECORD_BLOCK] = {TIME(block.time), {
        FIELD(block.tid), FIELD(block.stack), FIELD(block.sampled), FIELD(block.futex_address),
        FIELD(block.futex_operation), FIELD(block.lock_address)}},
    [WEFT_RECORD_WAKE] = {TIME(wake.time), {
        FIELD(wake.tid), FIELD(wake.woken_tid), FIELD(wake.stack), FIELD(wake.sampled)}},
    [WEFT_RECORD_THREAD] = {TIME(thread.time), {
        FIELD(thread.tid), FIELD(thread.pid), FIELD(thread.parent_pid), FIELD(thread.name),
        FIELD(thread.flags), FIELD(thread.state), FIELD(thread.cpu)}},
    [WEFT_RECORD_TARGET] = {TIME(target.time), {FIELD(target.pid)}},
    [WEFT_RECORD_TASK] = {TIME(task.time), {
        FIELD(task.change), FIELD(task.cpu), FIELD(task.tid), FIELD(task.pid),
        FIELD(task.parent_tid), FIELD(task.name)}},
    [WEFT_RECORD_ALIAS] = {TIME(alias.time), {
        FIELD(alias.tid), FIELD(alias.local_tid), FIELD(alias.local_pid)}},
    [WEFT_RECORD_ADDRESS] = {TIME(address.time), {
        FIELD(address.pid), FIELD(address.address), FIELD(address.region), FIELD(address.module),
        FIELD(address.symbol), FIELD(address.offset), FIELD(address.shared_device),
        FIELD(address.shared_inode), FIELD(address.shared_offset)}},
    [WEFT_RECORD_LOSS] = {TIME(loss.time), {
        FIELD(loss.end), FIELD(loss.kind), FIELD(loss.cpu), FIELD(loss.count)}},
    [WEFT_RECORD_CPU_USAGE] = {TIME(cpu_usage.time), {
        FIELD(cpu_usage.cpu), FIELD(cpu_usage.khz), FIELD(cpu_usage.interrupt_time),
        FIELD(cpu_usage.stolen_time)}},
    [WEFT_RECORD_QUOTA] = {TIME(quota.time), {
        FIELD(quota.cgroup), FIELD(quota.quota), FIELD(quota.period),
        FIELD(quota.throttled_count), FIELD(quota.throttled_time)}},
    [WEFT_RECORD_AFFINITY] = {TIME(affinity.time), {FIELD(affinity.tid), FIELD(affinity.cpus)}},
    [WEFT_RECORD_WARNING] = {0, {FIELD(warning.text)}},
    [WEFT_RECORD_PROGRESS] = {TIME(progress.time), {{FIELD_END, 0}}},
    [WEFT_RECORD_END] = {TIME(end.time), {
        FIELD(end.exit_status), FIELD(end.user_time), FIELD(end.system_time)}},
    [WEFT_RECORD_LOCK] = {0, {
        FIELD(lock.id), FIELD(lock.kind), FIELD(lock.name), FIELD(lock.inside),
        FIELD(lock.address), FIELD(lock.region)}},
    [WEFT_RECORD_INTERVAL] = {TIME(interval.time), {
        FIELD(interval.duration), FIELD(interval.tid), FIELD(interval.state), FIELD(interval.cpu),
        FIELD(interval.reason), FIELD(interval.stack), FIELD(interval.flags), FIELD(interval.lock),
        FIELD(interval.waker), FIELD(interval.waker_tid), FIELD(interval.device),
        FIELD(interval.waker_stack)}},
    [WEFT_RECORD_MARK] = {TIME(mark.time), {
        FIELD(mark.tid), FIELD(mark.kind), FIELD(mark.name), FIELD(mark.value),
        FIELD(mark.flags)}},
    [WEFT_RECORD_THREAD_NAME] = {TIME(thread_name.time), {
        FIELD(thread_name.tid), FIELD(thread_name.name)}},
    [WEFT_RECORD_LATE_FRAME] = {0, {
        FIELD(late_frame.frame), FIELD(late_frame.module), FIELD(late_frame.function),
        FIELD(late_frame.file), FIELD(late_frame.line)}},
    [WEFT_RECORD_PARK] = {TIME(park.time), {
        FIELD(park.kind), FIELD(park.tid), FIELD(park.stack), FIELD(park.address),
        FIELD(park.state), FIELD(park.processors)}},
    [WEFT_RECORD_PROCESS] = {TIME(process.time), {
        FIELD(process.pid), FIELD(process.arguments), FIELD(process.rank)}},
    [WEFT_RECORD_PRIORITY] = {TIME(priority.time), {
        FIELD(priority.tid), FIELD(priority.policy), FIELD(priority.level),
        FIELD(priority.boosted_level), FIELD(priority.flags)}},
    [WEFT_RECORD_OBJECT] = {TIME(object.time), {
        FIELD(object.tid), FIELD(object.name), FIELD(object.kind), FIELD(object.duration)}},
    [WEFT_RECORD_SPAN] = {TIME(span.time), {
        FIELD(span.kind), FIELD(span.cpu), FIELD(span.duration), FIELD(span.name), FIELD(span.tid),
        FIELD(span.value), FIELD(span.device), FIELD(span.queue_time), FIELD(span.waiter_tid),
        FIELD(span.flags)}},
    [WEFT_RECORD_KERNEL_NAME] = {0, {
        FIELD(kernel_name.kind), FIELD(kernel_name.number), FIELD(kernel_name.name)}},
    [WEFT_RECORD_TIMER] = {TIME(timer.time), {
        FIELD(timer.tid), FIELD(timer.overdue), FIELD(timer.slack), FIELD(timer.cpu),
        FIELD(timer.return_time)}},
    [WEFT_RECORD_COUNT] = {TIME(count.time), {
        FIELD(count.tid), FIELD(count.stack), FIELD(count.counter), FIELD(count.amount)}},
};
/* clang-format on */

static bool is_known(uint64_t type)
{
    return type > 0 && type < G_N_ELEMENTS(layouts);
}

static const void *member(const WeftRecord *record, size_t offset)
{
    return (const char *)record + offset;
}

static uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ (value & 1 ? UINT64_MAX : 0));
}

bool weft_record_time(const WeftRecord *record, int64_t *time)
{
    g_assert(is_known(record->type));
    size_t offset = layouts[record->type].time_offset;
    if (offset > 0)
        *time = *(const int64_t *)member(record, offset);
    return offset > 0;
}

static size_t put_varint(uint8_t *bytes, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    return size;
}

static void append_varint(GByteArray *bytes, uint64_t value)
{
    uint8_t encoded[MAX_VARINT_SIZE];
    g_byte_array_append(bytes, encoded, (guint)put_varint(encoded, value));
}

static void append_string(GByteArray *bytes, const char *text)
{
    if (text)
        g_byte_array_append(bytes, (const uint8_t *)text,
                            (guint)strnlen(text, WEFT_MAX_STRING_SIZE));
    append_varint(bytes, 0);
}

static void encode_field(FieldKind kind, const void *value, GByteArray *bytes)
{
    switch (kind) {
    case FIELD_U32:
        append_varint(bytes, *(const uint32_t *)value);
        break;
    case FIELD_U64:
        append_varint(bytes, *(const uint64_t *)value);
        break;
    case FIELD_I32:
        append_varint(bytes, zigzag(*(const int32_t *)value));
        break;
    case FIELD_I64:
        append_varint(bytes, zigzag(*(const int64_t *)value));
        break;
    case FIELD_STRING:
        append_string(bytes, *(const char *const *)value);
        break;
    case FIELD_END:
        g_assert_not_reached();
    }
}

void weft_record_encode(const WeftRecord *record, int64_t *clock, GByteArray *bytes)
{
    int64_t time = *clock;
    weft_record_time(record, &time);

    /* Every default is one zero byte, and those at the end are left out. */
    guint start = bytes->len;
    guint end = start;
    for (const Field *field = layouts[record->type].fields; field->kind != FIELD_END; field++) {
        guint field_start = bytes->len;
        encode_field(field->kind, member(record, field->offset), bytes);
        if (bytes->data[field_start] != 0)
            end = bytes->len;
    }

    uint8_t head[3 * MAX_VARINT_SIZE];
    size_t head_size = put_varint(head, record->type);
    head_size += put_varint(head + head_size, zigzag((int64_t)((uint64_t)time - (uint64_t)*clock)));
    head_size += put_varint(head + head_size, end - start);
    g_byte_array_set_size(bytes, end + (guint)head_size);
    memmove(bytes->data + start + head_size, bytes->data + start, end - start);
    memcpy(bytes->data + start, head, head_size);
    *clock = time;
}

static void decode_field(WeftCursor *body, FieldKind kind, void *value)
{
    bool is_present = weft_cursor_left(body) > 0;
    uint64_t number = is_present && kind != FIELD_STRING ? weft_cursor_varint(body) : 0;
    switch (kind) {
    case FIELD_U32:
        *(uint32_t *)value = (uint32_t)number;
        break;
    case FIELD_U64:
        *(uint64_t *)value = number;
        break;
    case FIELD_I32:
        *(int32_t *)value = (int32_t)unzigzag(number);
        break;
    case FIELD_I64:
        *(int64_t *)value = unzigzag(number);
        break;
    case FIELD_STRING:
        *(const char **)value = is_present ? weft_cursor_string(body) : "";
        break;
    case FIELD_END:
        g_assert_not_reached();
    }
}

bool weft_record_decode(WeftCursor *cursor, int64_t *clock, WeftRecord *record)
{
    while (weft_cursor_left(cursor) > 0) {
        uint64_t type = weft_cursor_varint(cursor);
        *clock = (int64_t)((uint64_t)*clock + (uint64_t)unzigzag(weft_cursor_varint(cursor)));
        WeftCursor body = weft_cursor_part(cursor, weft_cursor_varint(cursor));
        if (!is_known(type))
            continue;

        const Layout *layout = &layouts[type];
        memset(record, 0, sizeof *record);
        record->type = (WeftRecordType)type;
        if (layout->time_offset > 0)
            memcpy((char *)record + layout->time_offset, clock, sizeof *clock);
        for (const Field *field = layout->fields; field->kind != FIELD_END; field++)
            decode_field(&body, field->kind, (char *)record + field->offset);
        cursor->failed |= body.failed;
        return !cursor->failed;
    }
    return false;
}
