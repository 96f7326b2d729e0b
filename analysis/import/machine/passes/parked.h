/* Works out from the probes' records how many goroutines were parked on locks at each time. */
#pragma once

#include "analysis/import/machine/state.h"

/* A park or a release on a lock. */
typedef struct {
    int64_t time;
    uint32_t process;
    uint32_t lock; /* one of the trace's */
    uint32_t stack;
    uint32_t semaphore;  /* a number that tells the lock's semaphores, and all others, apart */
    uint32_t waiters;    /* on that semaphore afterwards; WEFT_NONE if they have to be counted */
    uint32_t processors; /* how many threads could run goroutines at once */
    bool is_release;
} ParkEvent;

/* A stretch of time in which goroutines of one process were parked. */
typedef struct {
    WeftRange range;
    double count; /* on all locks; a mean where it is estimated */
    double processors;
    uint32_t lock;     /* the last to be parked on, among those that have waiters */
    uint32_t stack;    /* of that park; or WEFT_STACK_NONE */
    bool is_estimated; /* the probes were out */
} ParkedSpan;

/* The ParkEvent rows of the machine's records, by process and time. Adds their locks to the trace.
 */
GArray *weft_park_events_create(WeftMachine *machine);

/* The ascending WeftRange rows in which the probes were in. */
GArray *weft_park_watches_create(const WeftMachine *machine);

/* The ascending ParkedSpan rows of one process, from its events. */
GArray *weft_parked_spans_create(const ParkEvent *events, size_t count, const GArray *watches);
