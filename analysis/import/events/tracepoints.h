/* The tracepoint formats of one trace, and a decoder specialised from them.
 *
 * Once the formats are in, any number of threads may use it at once. */
#pragma once

#include "analysis/import/events/compact_layout.h"
#include "analysis/model/events.h"

typedef struct WeftTracepoints WeftTracepoints;

/* `long_size` is the traced kernel's, 4 or 8. */
WeftTracepoints *weft_tracepoints_create(uint32_t long_size);
void weft_tracepoints_destroy(WeftTracepoints *tracepoints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTracepoints, weft_tracepoints_destroy)

/* Copies the text of a `format` file. Returns false if it is malformed. */
bool weft_tracepoints_add(WeftTracepoints *tracepoints, const char *system, const char *text,
                          size_t size);

typedef enum {
    WEFT_DECODED_EVENT,
    WEFT_DECODED_KERNEL_STACK, /* of the event before it */
    WEFT_DECODED_NO_FORMAT, /* or none that fits, for an event that the schedule can do without */
    WEFT_DECODED_MALFORMED, /* a switch or a wakeup that does not fit its format */
} WeftDecoded;

/* Sets all of `event` from an event's bytes, which start with the id of its format. Its time is
 * left 0 and its CPU WEFT_NO_CPU; its names point into `data`. Whatever is not a scheduler event
 * has the kind WEFT_SCHED_NONE. */
WeftDecoded weft_tracepoints_decode(const WeftTracepoints *tracepoints, const uint8_t *data,
                                    uint32_t size, WeftSchedEvent *event);

/* The layouts with which weft_compact_decode() reads these formats' switches and wakeups. */
void weft_compact_layouts_init(WeftCompactLayouts *layouts, const WeftTracepoints *tracepoints);
void weft_compact_layouts_deinit(WeftCompactLayouts *layouts);

/* The return addresses in a kernel stack event, innermost first. Returns how many it stored. */
size_t weft_tracepoints_read_stack(const WeftTracepoints *tracepoints, const uint8_t *data,
                                   uint32_t size, uint64_t *addresses, size_t capacity);

/* For a kernel whose task states are one bit too high: see weft_task_states_look_shifted(). */
void weft_tracepoints_unshift_states(WeftTracepoints *tracepoints);

/* Sets the system, name, format, data and size of `event`. The format has the fields but no print
 * format, and is NULL if there is none or the event is too short for its fields. */
void weft_tracepoints_describe(const WeftTracepoints *tracepoints, const uint8_t *data,
                               uint32_t size, WeftEvent *event);

/* The whole text that a described event's format came from. */
const char *weft_tracepoints_format_text(const WeftTracepoints *tracepoints,
                                         const struct tep_event *format);
