/* Where one event format keeps each thing that Weft reads. Only this folder includes it. */
#pragma once

#include "analysis/import/events/futex_call.h"
#include "analysis/import/events/tracepoints.h"

#include <event-parse.h>

/* What a field is used for. Most are named after the member of WeftSchedEvent that they fill. */
typedef enum {
    TID,
    FLAGS,
    NAME,
    OTHER_TID,
    OTHER_NAME,
    STATE,
    LEVEL,
    OTHER_LEVEL,
    TARGET_CPU,
    ADDRESS,
    VALUE,
    EXPECTED,
    CALL_NUMBER,
    WORDS, /* an array of longs */
    ROLE_COUNT,
} Role;

typedef struct {
    uint32_t offset;
    uint32_t size; /* 0 if the event has no such field */
    uint32_t flags;
} Field;

/* Where one format keeps each thing. */
typedef struct {
    WeftSchedKind kind;
    WeftDecoded result;
    WeftFutex2 futex2; /* the call that it enters; or 0 */
    uint16_t system;   /* as in WeftSchedEvent */
    uint32_t size;     /* that an event needs */
    Field fields[ROLE_COUNT];
} Plan;

/* Whether more than the common fields are read of an event with this name. */
bool weft_plan_knows(const char *name);

/* Returns false if `event` is NULL, or lacks a field that its name calls for. */
bool weft_plan_init(Plan *plan, const char *name, struct tep_event *event);

/* `plan` may be NULL, and no event then fits the layout. */
WeftCompactLayout weft_plan_compact_layout(const Plan *plan);
