/* A perf.data file, in file or pipe mode: what its headers say, and its records in time order. */
#pragma once

#include "analysis/import/events/tracepoints.h"
#include "analysis/import/input.h"
#include "format/perf_record.h"

#define WEFT_PERF_MAGIC "PERFILE2"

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

/* One of the events that were recorded. */
typedef struct {
    struct perf_event_attr settings; /* first, so that a record leads back to its event */
    char *name;                      /* or NULL */
    uint64_t sample_count;
    bool is_profiled; /* its samples make the CPU profile */
} WeftPerfAttribute;

static inline const WeftPerfAttribute *weft_perf_attribute_of(const WeftPerfRecord *record)
{
    return (const WeftPerfAttribute *)record->settings;
}

typedef struct {
    uint64_t id;
    WeftPerfAttribute *attribute;
} WeftPerfShortcut;

typedef struct {
    int64_t time;         /* never negative */
    const uint8_t *bytes; /* of a whole record */
} WeftPerfEntry;

typedef enum {
    WEFT_PERF_HOST,
    WEFT_PERF_KERNEL,
    WEFT_PERF_ARCHITECTURE,
    WEFT_PERF_CPU_MODEL,
    WEFT_PERF_COMMAND,
    WEFT_PERF_TEXT_COUNT,
} WeftPerfText;

typedef struct {
    WeftEvents events; /* see data_events.h */
    GBytes *input;
    GString *unpacked; /* the records that were compressed */
    GArray *entries;   /* WeftPerfEntry */

    GPtrArray *attributes; /* WeftPerfAttribute */
    GHashTable *attributes_by_id;
    WeftPerfShortcut shortcuts[1024];  /* by the low bits of an id, which the kernel counts up */
    WeftTracepoints *tracepoints;      /* NULL if the file has no formats */
    GHashTable *build_ids;             /* from a path to GBytes */
    char *texts[WEFT_PERF_TEXT_COUNT]; /* NULL where the file does not say */
    uint32_t cpu_count;
    bool is_folder; /* its records are in files beside it */
    bool has_task_switches;
    bool has_cpu_switches;
} WeftPerfFile;

/* Tells `input`'s machine of any flaw that leaves some of the file readable. */
WeftPerfFile *weft_perf_file_read(const WeftInput *input, GError **error);
void weft_perf_file_destroy(WeftPerfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftPerfFile, weft_perf_file_destroy)

/* Parses a record's head, and gives its event; NULL if that is unknown or the record too short. */
WeftPerfAttribute *weft_perf_file_parse(const WeftPerfFile *file, const uint8_t *bytes,
                                        WeftPerfRecord *record);
