/* The kernel's tracepoints and the layout of their events. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Where tracefs is mounted, after mounting it if need be. Fails if it cannot be read. */
const char *weft_tracefs_find(GError **error);

typedef struct {
    char *system;
    char *name;
    char *format; /* the text of its `format` file */
    uint16_t id;
} WeftTracefsEvent;

/* NULL if this kernel has no such tracepoint. */
WeftTracefsEvent *weft_tracefs_event_load(const char *system, const char *name);
void weft_tracefs_event_destroy(WeftTracefsEvent *tracepoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTracefsEvent, weft_tracefs_event_destroy)

/* The tracepoints that match SYSTEM:NAME or NAME, where either part may be a glob. */
GPtrArray *weft_tracefs_event_match(const char *pattern);

/* An integer in an event. One that the event lacks has size 0, and reads as 0. */
typedef struct {
    uint32_t offset;
    uint32_t size;
} WeftEventField;

/* `tracepoint` may be NULL. */
WeftEventField weft_tracefs_event_field(const WeftTracefsEvent *tracepoint, const char *name);

static inline uint64_t weft_event_read(WeftEventField field, const uint8_t *event, size_t size)
{
    uint64_t value = 0;
    if (field.offset + field.size > size)
        return 0;
    if (field.size == sizeof(uint32_t))
        memcpy(&value, event + field.offset, sizeof(uint32_t));
    else if (field.size == sizeof(uint64_t))
        memcpy(&value, event + field.offset, sizeof(uint64_t));
    else if (field.size <= sizeof(uint16_t))
        memcpy(&value, event + field.offset, field.size);
    return value;
}

static inline void weft_event_clear(WeftEventField field, uint8_t *event, size_t size)
{
    if (field.offset + field.size > size)
        return;
    if (field.size == sizeof(uint32_t))
        memset(event + field.offset, 0, sizeof(uint32_t));
    else if (field.size == sizeof(uint64_t))
        memset(event + field.offset, 0, sizeof(uint64_t));
}

/* The id of the tracepoint that an event, of at least 2 bytes, comes from. */
static inline uint16_t weft_event_id(const uint8_t *event)
{
    uint16_t id;
    memcpy(&id, event, sizeof id);
    return id;
}

/* The bits of sched_switch's `prev_state` since Linux 4.14: asleep or stopped, and ended. */
#define WEFT_SWITCH_BLOCKED 0x0f
#define WEFT_SWITCH_ENDED 0x30
