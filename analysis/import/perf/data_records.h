/* The records of a perf.data file, as perf_event_open(2) lays them out. */
#pragma once

#include "format/cursor.h"

#include <linux/perf_event.h>

/* The records that perf itself adds to the kernel's. */
enum {
    WEFT_PERF_FIRST_OWN_RECORD = 64,
    WEFT_PERF_ATTRIBUTE = 64,
    WEFT_PERF_TRACING_DATA = 66,
    WEFT_PERF_BUILD_ID = 67,
    WEFT_PERF_AUXILIARY_TRACE = 71,
    WEFT_PERF_FEATURE = 80,
    WEFT_PERF_COMPRESSED = 81,
    WEFT_PERF_COMPRESSED_ALIGNED = 83,
};

#define WEFT_PERF_HEADER_SIZE sizeof(struct perf_event_header)

/* One of the events that were recorded. */
typedef struct {
    struct perf_event_attr settings;
    char *name; /* or NULL */
    uint64_t sample_count;
    bool is_profiled; /* its samples make the CPU profile */
} WeftPerfAttribute;

/* A record of the kernel's. Parts that it lacks are zero, unless it says otherwise. */
typedef struct {
    uint32_t type;
    uint16_t misc;
    WeftPerfAttribute *attribute;
    int64_t time;
    int32_t pid; /* -1 if not known, like the tid */
    int32_t tid;
    uint32_t cpu;    /* or WEFT_NO_CPU */
    WeftCursor body; /* of a sample, what follows its CPU */
    uint64_t ip;
} WeftPerfRecord;

/* The parts of a sample whose sizes vary. Each is empty if the sample lacks it. */
typedef struct {
    WeftCursor chain;
    WeftCursor raw;
    WeftCursor registers; /* only of a 64-bit process */
    WeftCursor stack;
} WeftPerfSample;

/* The id of the event that a whole record belongs to, or 0. Every event of a file keeps it in the
 * same place, so `settings` may be any of them. */
uint64_t weft_perf_record_id(const uint8_t *bytes, const struct perf_event_attr *settings);

/* Both return false if the record is shorter than its event's settings call for. */
bool weft_perf_data_record_parse(const uint8_t *bytes, WeftPerfAttribute *attribute,
                                 WeftPerfRecord *record);
bool weft_perf_sample_parse(const WeftPerfRecord *record, WeftPerfSample *sample);
