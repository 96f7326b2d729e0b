/* What one run shows of how far its job can be divided, whatever the number of CPUs.
 *
 * Some of the job is serial. The rest falls into phases, each of which takes the longer of its
 * bottleneck and its work divided by the threads. Times are nanoseconds. */
#pragma once

#include "analysis/diagnose/diagnosis.h"

/* Something that more threads do not make shorter. */
typedef struct {
    double time;
    WeftRange range; /* of the recording, from its first use to its last */
    WeftLimit limit;
    char *reason; /* a clause: "10% of the work is done under table_mutex" */
    double work;  /* that can be done beside it, its own included */
} WeftBottleneck;

typedef struct {
    const WeftTrace *trace;
    double job;               /* the useful work, with the waits for timers and devices */
    double base_wall;         /* what the base takes for that much */
    WeftBottleneck serial;    /* nothing can be done beside it */
    GArray *phases;           /* WeftBottleneck, longest first; their ranges do not overlap */
    double free_work;         /* outside those ranges */
    WeftBottleneck waste;     /* CPU time that is lost already, and is at best shared out */
    uint32_t working_threads; /* if fewer had work than were asked for; otherwise 0 */
} WeftShape;

/* The diagnosis must have a base. The shape needs only its trace afterwards. `is_steady` is as for
 * a forecast. */
WeftShape *weft_shape_create(const WeftDiagnosis *diagnosis, bool is_steady);
void weft_shape_destroy(WeftShape *shape);
