/* The tracepoints that feed series: where each keeps its fields, in binary and as text. */
#pragma once

#include "analysis/model/sched_event.h"

/* Each is read into the member of WeftSchedEvent that stands beside it. */
typedef struct {
    const char *key;    /* `address` */
    const char *group;  /* `expected` */
    const char *value;  /* `value` */
    const char *name;   /* `other_name` */
    const char *device; /* `name` */
} WeftSystemFields;

typedef struct {
    const char *name;
    /* Their names in the format, which text may have as `name=value`. A leading ? marks one that
     * some kernels lack. */
    WeftSystemFields fields;
    /* How the kernel prints them otherwise, as system_text.h describes; or NULL. */
    const char *pattern;
} WeftSystemEvent;

/* The number to put in WeftSchedEvent.system, which is 0 if the event feeds no series. */
uint16_t weft_system_event_find(WeftName name);
const WeftSystemEvent *weft_system_event(uint16_t number);

/* Whether its `value` is the address of a kernel function, whose name belongs in `other_name`. */
bool weft_system_event_has_function(uint16_t number);
