/* Where a tracepoint keeps what a WeftCompactEvent holds, and a decoder with no branch on its kind.
 */
#pragma once

#include "analysis/import/machine/compact_event.h"
#include "format/cursor.h"

/* Values of prev_state below this are looked up. The highest that a kernel uses is 4096. */
#define WEFT_COMPACT_STATE_COUNT 8192

/* The bits of common_flags, which have been the same in every kernel. */
enum {
    WEFT_FLAG_HARDIRQ = 0x08,
    WEFT_FLAG_SOFTIRQ = 0x10,
};

/* Offsets into the event. A field that the kind lacks is read from offset 0, and means nothing. */
typedef struct {
    uint32_t size; /* that an event needs; UINT32_MAX if events of this format are not compact */
    uint32_t flags;
    uint32_t tid;
    uint32_t name;
    uint32_t other_tid;
    uint32_t other_name;
    uint32_t state;
    uint32_t state_mask;
    uint32_t level;
    uint32_t other_level;
    uint32_t target_cpu;

    WeftSchedKind kind;
} WeftCompactLayout;

typedef struct {
    WeftCompactLayout *by_id;
    uint32_t count;
    uint8_t *leaves; /* WeftLeave, by prev_state */
} WeftCompactLayouts;

static inline WeftContext weft_context_from_flags(uint8_t flags)
{
    static const uint8_t contexts[] = {WEFT_CONTEXT_TASK, WEFT_CONTEXT_HARDIRQ,
                                       WEFT_CONTEXT_SOFTIRQ, WEFT_CONTEXT_HARDIRQ};
    return contexts[(flags & (WEFT_FLAG_HARDIRQ | WEFT_FLAG_SOFTIRQ)) / WEFT_FLAG_HARDIRQ];
}

/* Sets all but the time, the CPU and the buffer. Returns false for an event that takes
 * weft_tracepoints_decode(). `size` is at least 4. */
static inline bool weft_compact_decode(const WeftCompactLayouts *layouts, const uint8_t *data,
                                       uint32_t size, WeftCompactEvent *event)
{
    const uint16_t id = weft_load_u16(data);
    if (id >= layouts->count)
        return false;
    const WeftCompactLayout *layout = &layouts->by_id[id];
    if (size < layout->size)
        return false;
    const uint32_t state = weft_load_u32(data + layout->state) & layout->state_mask;
    if (state >= WEFT_COMPACT_STATE_COUNT)
        return false;

    event->tid = (int32_t)weft_load_u32(data + layout->tid);
    event->other_tid = (int32_t)weft_load_u32(data + layout->other_tid);
    event->target_cpu = weft_load_u32(data + layout->target_cpu);
    event->level = weft_level_from_kernel((int32_t)weft_load_u32(data + layout->level));
    event->other_level = weft_level_from_kernel((int32_t)weft_load_u32(data + layout->other_level));
    event->kind = (uint8_t)layout->kind;
    event->context = (uint8_t)weft_context_from_flags(data[layout->flags]);
    event->leave = layouts->leaves[state];
    memcpy(event->name, data + layout->name, WEFT_TASK_NAME_SIZE);
    memcpy(event->other_name, data + layout->other_name, WEFT_TASK_NAME_SIZE);
    return true;
}
