/* Picks the events that tracefs records, and those that other sources want to hear of. */
#pragma once

#include "capture/kernel/instance.h"
#include "format/page.h"

typedef struct WeftTracer WeftTracer;

/* For hrtimer_expire_entry, ending with NULL. The first that the kernel accepts is used. */
extern const char *const weft_timer_filters[];

/* Creates the instance, stopped. `buffer_size` is in bytes for each CPU. Needs privileges. */
WeftTracer *weft_tracer_create(const char *instance_name, const GArray *cpus, size_t buffer_size,
                               GError **error);
void weft_tracer_destroy(WeftTracer *tracer);

/* These add a tracepoint, which the first takes, or those that match a pattern. They need
 * privileges. */
bool weft_tracer_add_event(WeftTracer *tracer, WeftTracefsEvent *tracepoint, GError **error);
bool weft_tracer_add_events(WeftTracer *tracer, const char *pattern, GError **error);

/* Passes a tracepoint's events to `watch` as they are drained. Unless the tracer records it anyway,
 * it is enabled with `filter`, which may be NULL, and its events stay out of the file. Returns
 * false if the kernel refuses. Needs privileges. */
bool weft_tracer_intercept(WeftTracer *tracer, const WeftTracefsEvent *tracepoint,
                           const char *filter, void (*watch)(const WeftPageEvent *, void *),
                           void *data);
/* Turns an intercepted tracepoint off or on again, unless it is recorded anyway. */
bool weft_tracer_pause(WeftTracer *tracer, uint16_t id, bool is_paused);

WeftInstance *weft_tracer_instance(const WeftTracer *tracer);
