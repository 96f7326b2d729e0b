/* What to record, and how. */
#pragma once

#include "format/records.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Hz, until the rate falls. Just off a round number, so that sampling does not keep step with a
 * program's own timers. */
#define WEFT_DEFAULT_FREQUENCY 999
/* The kernel's software timer does not go below 10 microseconds. */
#define WEFT_MAX_FREQUENCY 100000

/* Enough for nearly every stack of C, C++ and Rust code; perf's records allow no more than 64. */
#define WEFT_DEFAULT_STACK_KIB 32
#define WEFT_MAX_STACK_KIB 63

#define WEFT_MAX_BUFFER_KIB (4 << 20)

/* Any member but `argv` may be NULL or false. */
typedef struct {
    const char *const *argv;
    const char *directory;
    const char *environment_file; /* NAME=VALUE entries, each ended by NUL, in place of ours */
    const char *cpus;             /* the affinity, such as 0-3,8 */
    bool has_no_input;
    const char *setting; /* one more NAME=VALUE for its environment */
} WeftCommandOptions;

typedef struct {
    int64_t elapsed;
    uint64_t size;    /* of the file, in bytes */
    uint64_t samples; /* at the present rate */
    uint64_t lost;    /* events and samples */
} WeftRecordStatus;

/* Each may be NULL. They are called on the thread that records. */
typedef struct {
    void (*show_status)(const WeftRecordStatus *status, void *data);
    void (*show_warning)(const char *sentence, void *data); /* on what the recording lacks */
    void (*show_notice)(const char *sentence, void *data);  /* on what the recorder is doing */
    void *data;
} WeftRecordListener;

#define WEFT_DEFAULT_WINDOW_SECONDS 5
#define WEFT_DEFAULT_MOST_FILES 10

/* The flight recorder, which keeps the recording in memory and writes only its last part. */
typedef struct {
    int64_t window;           /* how long that part is; 0 to write everything */
    int64_t limit;            /* a longer frame or zone makes it write a file; 0 for none */
    const char *limited_name; /* only one of this name does; or NULL */
    uint32_t most_files;      /* that the limit may cause */
} WeftFlightOptions;

/* A perf event, of which every `period` makes a sample. */
typedef struct {
    uint32_t type;
    uint64_t config;
    uint64_t period;
} WeftCounterEvent;

typedef struct {
    const char *output_path;

    /* With `pids` or `cgroup`, a command is no target, and only sets how long to record. */
    WeftCommandOptions command; /* `argv` is NULL for none */
    const int32_t *pids;
    size_t pid_count;
    const char *cgroup;
    bool samples_everything;
    bool keeps_only_target;
    bool records_system; /* interrupts, idle states, frequency, disks and the GPU */

    uint32_t frequency;        /* of samples, in Hz; 0 for the default, which may fall */
    uint32_t stack_kib;        /* how much of a stack each sample copies */
    uint32_t buffer_kib;       /* of scheduler events for each CPU; 0 for the default */
    const char *const *events; /* patterns for further tracepoints; may be NULL */

    const char *shared_setup; /* the name of a WeftSharedSetup; or NULL */

    bool has_counters;
    WeftCounterEvent counter_events[WEFT_COUNTER_KINDS]; /* with no period for the usual one */

    /* Each is FUNCTION or FILE:FUNCTION; the lists may be NULL. */
    const char *const *probes; /* whose calls are zones */
    const char *const *frames; /* whose calls begin frames */
    WeftFlightOptions flight;

    int64_t duration;          /* 0 for no limit */
    bool stops_at_eof;         /* of standard input */
    bool names_generated_code; /* has the command's JVMs and Node processes do so */
    bool stays_root;           /* under sudo and pkexec too */

    WeftRecordListener listener;
} WeftRecordOptions;
