/* One perf ring buffer for each CPU, which any number of events write to. */
#pragma once

#include "capture/kernel/perf_event.h"
#include "format/perf_record.h"

typedef struct WeftPerfRings WeftPerfRings;

/* Receives a record, whose bytes are valid until they are released. */
typedef void (*WeftPerfHandler)(const WeftPerfRecord *record, void *data);

/* Powers of two, in bytes. */
typedef struct {
    size_t usual;
    size_t spare;
    const bool *is_usual; /* for each CPU; NULL if none has the spare size */
} WeftRingSizes;

/* The sizes are halved until the limit on locked memory allows them. `model` is
 * an event like those that will write here. `cpus` must outlive the rings. */
WeftPerfRings *weft_perf_rings_create(const GArray *cpus, WeftRingSizes sizes,
                                      const struct perf_event_attr *model, WeftPerfHandler handler,
                                      void *data, GError **error);
void weft_perf_rings_destroy(WeftPerfRings *rings);

/* The usual size that it got. */
size_t weft_perf_rings_size(const WeftPerfRings *rings);

/* Takes the event `fd` of the CPU at `index`, gives it `filter` unless that is NULL, sends its
 * records here and adds it to `events`. False with errno set on failure, or if `fd` is -1. */
bool weft_perf_rings_take(WeftPerfRings *rings, size_t index, int fd, const char *filter,
                          GArray *events);
/* Opens an event on every CPU, and does the same with each. */
bool weft_perf_rings_open(WeftPerfRings *rings, const struct perf_event_attr *attributes,
                          int32_t tid, const char *filter, GArray *events);

/* Appends the struct pollfd that become readable each time that a quarter of a ring has been
 * written, even if most of that has been drained since. */
void weft_perf_rings_watch(const WeftPerfRings *rings, GArray *watches);
/* Whether a ring needs draining ahead of time. */
bool weft_perf_rings_are_filling(WeftPerfRings *const *sets, size_t count);

/* Hands the records up to `until` to their handlers, merged in time order.
 * If `until` has passed, no record comes before one that caused it. */
void weft_perf_rings_drain(WeftPerfRings *const *sets, size_t count, int64_t until);
/* Frees the room of those records. Every drain needs this before the next. */
void weft_perf_rings_release(WeftPerfRings *const *sets, size_t count);
/* The kernel tells of a loss only with a ring's next record. After the last drain, this gives a
 * PERF_RECORD_LOST without a count for each ring that has had none since it was full. */
void weft_perf_rings_report_overflows(WeftPerfRings *const *sets, size_t count, int64_t end);
