/* Runs the processes of a study, and ends them if the study is interrupted. */
#pragma once

#include "capture/target/user.h"
#include "cli/scale/throughput.h"

#include <stdint.h>

typedef struct {
    char **argv;
    char **environment; /* whose PATH is searched */
    const char *input;  /* a file; or NULL for none */
    const int *cpus;    /* to confine it to */
    uint32_t cpu_count; /* 0 for no limit */
    /* Whom this process acts as, with root as its real id; or NULL. The child becomes that user for
     * good, unless it is the recorder, which returns to root. */
    const WeftUser *user;
    bool is_recorder;
    bool may_leave_daemons; /* which an interruption then leaves alone */
    bool has_bystander;     /* this process has one more child, which an interruption spares */
    bool discards_output;   /* which otherwise goes to standard error */
    WeftOutputScan *scans;  /* two, for its standard output and error; or NULL */

    /* The results. */
    int status; /* as a shell would give it; WEFT_STATUS_NOT_FOUND too if it could not be found */
    int64_t wall;
    int64_t cpu; /* with the descendants that it waited for */
} WeftChild;

#define WEFT_STATUS_NOT_FOUND 127

/* Holds back the signals that end a program, so that they can first end the children. */
void weft_interruptions_hold(void);
/* Ends this process by the signal that has come since, if one has. */
void weft_interruptions_release(void);

/* Runs them at once, until all have ended. It fails if one cannot be started and on an
 * interruption, but not for a status. Call it only while interruptions are held. */
bool weft_children_run(WeftChild *children, uint32_t count, GError **error);
