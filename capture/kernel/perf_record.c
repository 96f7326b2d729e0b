#include "capture/kernel/perf_record.h"

#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

/* The layouts are those of perf_event_open(2). */

typedef struct {
    uint64_t event_id;
    int32_t pid, tid;
    int64_t time;
} SampleHead;

typedef struct {
    int32_t pid, tid;
    int64_t time;
    uint64_t event_id;
} Trailer;

typedef struct {
    int32_t pid, parent_pid, tid, parent_tid;
    int64_t time;
} TaskBody;

typedef struct {
    int32_t pid, tid;
} NameBody;

typedef struct {
    uint64_t event_id, count;
} LostBody;

typedef struct {
    int32_t pid, tid;
    uint64_t start, size, file_offset;
    union {
        struct {
            uint32_t major, minor;
            uint64_t inode, generation;
        };
        struct {
            uint8_t build_id_size, reserved[3], build_id[20];
        };
    };
    uint32_t protection, flags;
} MappingBody;

/* What is left of a record. Once a part does not fit, nothing else does. */
typedef struct {
    const uint8_t *next;
    size_t left;
    bool is_short;
} Rest;

static const void *take(Rest *rest, uint64_t count, size_t size)
{
    rest->is_short |= count > rest->left / size;
    if (rest->is_short)
        return NULL;
    const void *part = rest->next;
    rest->next += count * size;
    rest->left -= count * size;
    return part;
}

static uint64_t take_word(Rest *rest)
{
    const uint64_t *word = take(rest, 1, sizeof *word);
    return word ? *word : 0;
}

static const char *take_string(Rest *rest)
{
    rest->is_short |= !memchr(rest->next, '\0', rest->left);
    return take(rest, rest->left, 1);
}

static void parse_sample(Rest *rest, const WeftPerfLayout *layout, WeftPerfSample *sample)
{
    *sample = (WeftPerfSample){0};
    if (layout->sample_type & PERF_SAMPLE_CALLCHAIN) {
        sample->chain_length = take_word(rest);
        sample->chain = take(rest, sample->chain_length, sizeof(uint64_t));
    }
    if (layout->sample_type & PERF_SAMPLE_RAW) {
        const uint32_t *size = take(rest, 1, sizeof *size);
        sample->raw_size = size ? *size : 0;
        rest->is_short |= sample->raw_size % sizeof(uint64_t) != sizeof *size;
        sample->raw = take(rest, sample->raw_size, 1);
    }
    if (layout->sample_type & PERF_SAMPLE_REGS_USER) {
        const uint64_t abi = take_word(rest);
        const uint64_t count = abi ? (uint64_t)__builtin_popcountll(layout->register_mask) : 0;
        const uint64_t *registers = take(rest, count, sizeof *registers);
        sample->registers = abi == PERF_SAMPLE_REGS_ABI_64 ? registers : NULL;
    }
    if (layout->sample_type & PERF_SAMPLE_STACK_USER) {
        const uint64_t reserved = take_word(rest);
        sample->stack = take(rest, reserved, 1);
        const uint64_t filled = reserved ? take_word(rest) : 0;
        sample->stack_size = MIN(filled, reserved);
    }
}

static void parse_mapping(Rest *rest, WeftPerfRecord *record)
{
    const MappingBody *body = take(rest, 1, sizeof *body);
    if (!body)
        return;
    const bool has_build_id = record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
    record->mapping = (WeftPerfMapping){
        .start = body->start,
        .size = body->size,
        .file_offset = body->file_offset,
        .device = has_build_id ? 0 : makedev(body->major, body->minor),
        .inode = has_build_id ? 0 : body->inode,
        .build_id = body->build_id,
        .build_id_size = has_build_id ? MIN(body->build_id_size, sizeof body->build_id) : 0,
        .is_shared = body->flags & MAP_SHARED,
        .path = take_string(rest),
    };
}

static void parse_body(Rest *rest, WeftPerfRecord *record)
{
    if (record->type == PERF_RECORD_MMAP2) {
        parse_mapping(rest, record);
    } else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
        const TaskBody *body = take(rest, 1, sizeof *body);
        record->pid = body ? body->pid : 0;
        record->tid = body ? body->tid : 0;
    } else if (record->type == PERF_RECORD_COMM) {
        const NameBody *body = take(rest, 1, sizeof *body);
        record->pid = body ? body->pid : 0;
        record->tid = body ? body->tid : 0;
        record->name = take_string(rest);
    } else if (record->type == PERF_RECORD_LOST) {
        const LostBody *body = take(rest, 1, sizeof *body);
        record->lost.count = body ? body->count : 0;
    }
}

bool weft_perf_record_parse(const struct perf_event_header *bytes, const WeftPerfLayout *layout,
                            WeftPerfRecord *record)
{
    if (bytes->size < sizeof *bytes + sizeof(Trailer) || bytes->size % sizeof(uint64_t) != 0)
        return false;
    Rest rest = {.next = (const uint8_t *)(bytes + 1), .left = bytes->size - sizeof *bytes};
    Trailer origin;
    if (bytes->type == PERF_RECORD_SAMPLE) {
        const SampleHead *head = take(&rest, 1, sizeof *head);
        origin = (Trailer){head->pid, head->tid, head->time, head->event_id};
    } else {
        rest.left -= sizeof origin;
        memcpy(&origin, rest.next + rest.left, sizeof origin);
    }
    *record = (WeftPerfRecord){
        .type = bytes->type,
        .misc = bytes->misc,
        .event_id = origin.event_id,
        .time = origin.time,
        .pid = origin.pid,
        .tid = origin.tid,
        .running_pid = origin.pid,
        .running_tid = origin.tid,
    };
    if (bytes->type == PERF_RECORD_SAMPLE)
        parse_sample(&rest, layout, &record->sample);
    else
        parse_body(&rest, record);
    return !rest.is_short;
}

size_t weft_perf_record_time_offset(const struct perf_event_header *header)
{
    if (header->type == PERF_RECORD_SAMPLE)
        return sizeof *header + offsetof(SampleHead, time);
    return header->size - sizeof(Trailer) + offsetof(Trailer, time);
}
