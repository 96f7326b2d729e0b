/* A perf.data file, in file or pipe mode: what its headers say, and its records in time order. */
#pragma once

#include "analysis/import/events/tracepoints.h"
#include "analysis/import/input.h"
#include "analysis/import/perf/data_records.h"

#define WEFT_PERF_MAGIC "PERFILE2"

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

/* Returns false for a record of an unknown event, or one that is too short. */
bool weft_perf_file_parse(const WeftPerfFile *file, const uint8_t *bytes, WeftPerfRecord *record);
