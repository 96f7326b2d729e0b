/* What this machine lets this process record, and how to mend what it does not. */
#pragma once

#include "capture/doctor/host_settings.h"

typedef enum {
    WEFT_CAN_RECORD_NOTHING,
    WEFT_CAN_RECORD_OWN_PROGRAMS, /* through perf alone */
    WEFT_CAN_RECORD_SCHEDULING,   /* through tracefs, with some or no stacks */
    WEFT_CAN_RECORD_EVERYTHING,
} WeftAbility;

WeftAbility weft_checks_ability(const WeftHostSettings *host);

typedef struct {
    const char *subject;
    char *finding;
    char *remedy; /* a command or a sentence; NULL if all is well */
} WeftCheck;

/* A WeftCheck for each thing that can limit a recording. */
GArray *weft_checks_run(const WeftHostSettings *host);
