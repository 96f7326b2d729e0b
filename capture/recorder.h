/* Makes one recording. */
#pragma once

#include "capture/options.h"

#include <glib.h>

typedef struct {
    WeftRecordStatus status;
    int exit_status; /* the command's, 128 + N after signal N; 0 if there is none to pass on */
} WeftRecordResult;

/* Records until the target ends or the options or a signal say so. This takes over the process,
 * which must have no other thread: it drops root's privileges, blocks signals and adopts orphans.
 * To make several recordings, start `weft record` for each.
 *
 * If writing fails half way, the file keeps what it has, and the command runs to its end. */
bool weft_record(const WeftRecordOptions *options, WeftRecordResult *result, GError **error);

/* Whether this machine has hardware counters to record. */
bool weft_recorder_has_counters(void);
