/* Opens perf events, and controls a set of them as one. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* In place of a thread: whatever runs on the CPU. */
#define WEFT_EVERY_THREAD (-1)

/* An event that is disabled, on the recording's clock, and whose records say who and when. */
struct perf_event_attr weft_perf_attributes(uint32_t type, uint64_t config);

/* Returns the descriptor, or -1 with errno set. */
int weft_perf_event_open(const struct perf_event_attr *attributes, int32_t tid, int cpu);

/* The id that the records of this event, and of those inherited from it, carry. */
uint64_t weft_perf_event_id(int fd);

/* How much perf lets this process see; each level includes those before it. */
typedef enum {
    WEFT_PERF_NOTHING,
    WEFT_PERF_OWN_USER_CODE,
    WEFT_PERF_OWN_KERNEL_CODE,
    WEFT_PERF_WHOLE_MACHINE,
} WeftPerfAccess;

/* Finds out by trying. `refusal` receives the errno for the first level that is refused. */
WeftPerfAccess weft_perf_probe(int *refusal);

/* A set of events is a GArray of their descriptors, which it closes. */
GArray *weft_perf_events_create(void);
void weft_perf_event_set_enabled(int fd, bool is_enabled);
void weft_perf_events_set_enabled(const GArray *events, bool is_enabled);
void weft_perf_events_set_period(const GArray *events, uint64_t period);
