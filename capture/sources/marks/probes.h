/* The functions whose calls become zones and frames.
 *
 * A return probe replaces the return address, so an exception that passes through it ends the
 * program. These probes sit on the entry and on each instruction that leaves. */
#pragma once

#include "capture/options.h"
#include "capture/output/output.h"
#include "capture/sources/tracer.h"

typedef enum {
    WEFT_HIT_ENTRY = 1 << 0,
    WEFT_HIT_EXIT = 1 << 1, /* a function of one instruction has both */
    WEFT_HIT_FRAME = 1 << 2,
} WeftHitKind;

typedef struct {
    int64_t time;
    uint64_t sp;
    const char *name; /* the same pointer for each hit of one function */
    int32_t tid;      /* the kernel's */
    uint32_t kinds;   /* WeftHitKind */
} WeftProbeHit;

typedef struct WeftProbes WeftProbes;

/* Finds the functions that the options name, which may be none. */
WeftProbes *weft_probes_create(const WeftRecordOptions *options, WeftOutput *output,
                               GError **error);
void weft_probes_destroy(WeftProbes *probes);

/* Needs privileges. `tracer` may be NULL only with no function. The probes go with the instance. */
bool weft_probes_start(WeftProbes *probes, WeftTracer *tracer, const char *instance_name,
                       GError **error);

/* The WeftProbeHit rows that the tracer has drained, in no order. The caller removes them. */
GArray *weft_probes_hits(WeftProbes *probes);

/* Warns of each function that was hit often enough, in the time given, to distort the run. */
void weft_probes_check_rates(WeftProbes *probes, int64_t duration, WeftOutput *output);
