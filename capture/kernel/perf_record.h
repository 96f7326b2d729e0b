/* Decodes the records of events that were made from weft_perf_attributes(). */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Which of a call chain, raw data, registers and a stack copy the samples of a ring have. */
typedef struct {
    uint64_t sample_type;
    uint64_t register_mask;
} WeftPerfLayout;

typedef struct {
    const uint64_t *chain;
    size_t chain_length;
    const uint8_t *raw; /* the tracepoint's event */
    size_t raw_size;
    const uint64_t *registers; /* NULL for a kernel thread or a 32-bit process */
    const uint8_t *stack;
    size_t stack_size;
} WeftPerfSample;

typedef struct {
    uint64_t start;
    uint64_t size;
    uint64_t file_offset;
    uint64_t device; /* these two are 0 if there is a build id */
    uint64_t inode;
    const uint8_t *build_id;
    size_t build_id_size;
    bool is_shared;
    const char *path;
} WeftPerfMapping;

/* Ids are those of the recorder's PID namespace: 0 for a thread outside it. Pointers lead into the
 * record's bytes. */
typedef struct {
    uint32_t type; /* PERF_RECORD_... */
    uint16_t misc; /* PERF_RECORD_MISC_... */
    uint32_t cpu;
    uint64_t event_id;
    int64_t time;
    int32_t pid; /* these two tell whom it is about: of a fork, the new thread */
    int32_t tid;
    int32_t running_pid; /* these two, who was running */
    int32_t running_tid;
    union {
        WeftPerfSample sample;
        WeftPerfMapping mapping;
        const char *name; /* of PERF_RECORD_COMM */
        struct {
            uint64_t count;
            int64_t since; /* the time of the record before it in its ring */
        } lost;
    };
} WeftPerfRecord;

/* `bytes` is aligned, and as long as its header says. False if it is malformed. `cpu` and
 * `lost.since` are for the caller to fill. */
bool weft_perf_record_parse(const struct perf_event_header *bytes, const WeftPerfLayout *layout,
                            WeftPerfRecord *record);

/* How far into a record its time lies. */
size_t weft_perf_record_time_offset(const struct perf_event_header *header);
