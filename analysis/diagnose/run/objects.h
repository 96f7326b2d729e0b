/* The file, socket or pipe that most of some waiting was on. */
#pragma once

#include "analysis/query/locks.h"

typedef struct {
    const char *name; /* NULL if none has a large part of it */
    int64_t time;
    int64_t total;
} WeftMainObject;

/* Of the waits for this reason that a lock's holders made while others waited for them. */
WeftMainObject weft_main_object_of_holders(const WeftTrace *trace, const WeftLockUse *use,
                                           WeftReason reason);

/* Of the scope's waits for this reason that are blamed on `function`. */
WeftMainObject weft_main_object_of_function(const WeftScope *scope, uint32_t function,
                                            WeftReason reason);

/* What can follow the reason: ", on /var/log/a", ", 80% of it on /var/log/a", or nothing. */
char *weft_main_object_describe(WeftMainObject object);
