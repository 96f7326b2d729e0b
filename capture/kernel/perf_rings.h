/* One perf ring buffer for each CPU, which any number of events write to. */
#pragma once

#include "capture/kernel/perf_event.h"
#include "format/perf_record.h"

typedef struct WeftPerfRings WeftPerfRings;

/* Receives a record, which is valid only during the call. */
typedef void (*WeftPerfHandler)(const WeftPerfRecord *record, void *data);

/* `size` is a power of two; it is halved until the limit on locked memory allows it. `model` is
 * an event like those that will write here. `cpus` must outlive the rings. */
WeftPerfRings *weft_perf_rings_create(const GArray *cpus, size_t size,
                                      const struct perf_event_attr *model, WeftPerfHandler handler,
                                      void *data, GError **error);
void weft_perf_rings_destroy(WeftPerfRings *rings);

/* Of each ring, in bytes. */
size_t weft_perf_rings_size(const WeftPerfRings *rings);

/* Takes the event `fd` of the CPU at `index`, gives it `filter` unless that is NULL, sends its
 * records here and adds it to `events`. False with errno set on failure, or if `fd` is -1. */
bool weft_perf_rings_take(WeftPerfRings *rings, size_t index, int fd, const char *filter,
                          GArray *events);
/* Opens an event on every CPU, and does the same with each. */
bool weft_perf_rings_open(WeftPerfRings *rings, const struct perf_event_attr *attributes,
                          int32_t tid, const char *filter, GArray *events);

/* Appends the struct pollfd that become readable when a ring is a quarter full. */
void weft_perf_rings_watch(const WeftPerfRings *rings, GArray *watches);

/* Hands the records up to `until` to their handlers, merged in time order, and frees their room.
 * If `until` has passed, no record comes before one that caused it. Sets may be NULL. */
void weft_perf_rings_drain(WeftPerfRings *const *sets, size_t count, int64_t until);
