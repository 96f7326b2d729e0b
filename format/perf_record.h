/* The kernel's perf records, in a ring or a perf.data file, as perf_event_open(2) lays them out. */
#pragma once

#include "format/cursor.h"
#include "format/proc/mapping.h"

#include <linux/perf_event.h>

#define WEFT_PERF_HEADER_SIZE sizeof(struct perf_event_header)

/* The body of a sample. Each part is 0 or empty if the sample lacks it. */
typedef struct {
    uint64_t period;   /* the count of events that it stands for */
    WeftCursor values; /* of PERF_SAMPLE_READ, and all that follows them */
    WeftCursor chain;
    WeftCursor raw;
    WeftCursor registers; /* only of a 64-bit process */
    WeftCursor stack;
} WeftPerfSample;

/* Ids are those of the recorder's PID namespace: 0 for a thread outside it, and -1 if the record
 * has none. Pointers lead into the record's bytes. */
typedef struct {
    uint32_t type; /* PERF_RECORD_... */
    uint16_t misc; /* PERF_RECORD_MISC_... */
    const struct perf_event_attr *settings;
    uint64_t event_id; /* 0 without PERF_SAMPLE_IDENTIFIER */
    uint64_t ip;
    int64_t time;
    uint32_t cpu; /* or WEFT_NO_CPU */
    int32_t running_pid, running_tid;
    int32_t pid, tid; /* the same, unless the body is about another: of a fork, the new thread */
    WeftCursor body;
    union {
        WeftPerfSample sample;
        WeftMapping mapping;
        const char *name; /* of PERF_RECORD_COMM */
        struct {
            int32_t pid, tid;
        } parent; /* of a fork or an exit */
        struct {
            uint64_t count;
            int64_t since; /* for a ring's reader to fill: the time of the record before it */
        } lost;
    };
} WeftPerfRecord;

/* The id of the event that a whole record belongs to, or 0. Every event of a file keeps it in the
 * same place, so `settings` may be any of them. */
uint64_t weft_perf_record_id(const uint8_t *bytes, const struct perf_event_attr *settings);

/* The first fills in all but the union, which is enough to sort records, and the second the rest.
 * Both return false if the record is shorter than `settings` call for. `bytes` must be as long as
 * its header says, and need not be aligned. */
bool weft_perf_record_parse_head(const uint8_t *bytes, const struct perf_event_attr *settings,
                                 WeftPerfRecord *record);
bool weft_perf_record_parse_body(WeftPerfRecord *record);
