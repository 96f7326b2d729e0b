/* Reads ftrace events as traced writes them, with their fields in order and their numbers short.
 *
 * That needs no loop over fields and no check of each one's end, and is three times as fast. The
 * result is the same as that of layouts.h, which reads whatever is refused here. */
#pragma once

#include "analysis/import/perfetto/layouts.h"

/* Bytes from an event's start that may be read: its numbers and names, all at their longest. */
#define USUAL_REACH 192

#define USUAL_INLINE __attribute__((always_inline)) static inline

typedef struct {
    const uint8_t *next;
    bool is_odd; /* a number or a name was too long */
} UsualScan;

USUAL_INLINE uint64_t weft_usual_varint(UsualScan *scan)
{
    uint64_t value = 0;
    const size_t size = weft_proto_word_varint(weft_load_u64(scan->next), &value);
    scan->next += size;
    scan->is_odd |= size == 0;
    return value;
}

USUAL_INLINE bool weft_usual_accept(UsualScan *scan, uint8_t field, WeftWireType type)
{
    if (*scan->next != ((uint32_t)field << 3 | type))
        return false;
    scan->next++;
    return true;
}

/* A field that is absent is 0. */
USUAL_INLINE uint64_t weft_usual_number(UsualScan *scan, uint8_t field)
{
    return weft_usual_accept(scan, field, WEFT_WIRE_VARINT) ? weft_usual_varint(scan) : 0;
}

/* Takes a bundle's next field if that is an event in the usual form. */
USUAL_INLINE bool weft_usual_event_next(WeftProto *bundle, FtraceEvent *event)
{
    UsualScan scan = {bundle->next, false};
    if (weft_proto_left(*bundle) < USUAL_REACH ||
        !weft_usual_accept(&scan, BUNDLE_EVENT, WEFT_WIRE_BYTES))
        return false;
    const uint64_t size = weft_usual_varint(&scan);
    if (size > (size_t)(bundle->end - scan.next))
        return false;
    const uint8_t *end = scan.next + size;
    event->time = weft_usual_number(&scan, FTRACE_TIME);
    /* The flags come before the pid or after it. */
    event->flags = (uint8_t)weft_usual_number(&scan, FTRACE_FLAGS);
    event->pid = (int32_t)weft_usual_number(&scan, FTRACE_PID);
    if (weft_usual_accept(&scan, FTRACE_FLAGS, WEFT_WIRE_VARINT))
        event->flags = (uint8_t)weft_usual_varint(&scan);
    uint64_t key = *scan.next++;
    if (key >= 0x80) {
        scan.is_odd |= *scan.next >= 0x80;
        key = (key & 0x7f) | (uint64_t)*scan.next++ << 7;
    }
    const uint64_t inner_size = weft_usual_varint(&scan);
    if (scan.is_odd || key < 8 || key % 8 != WEFT_WIRE_BYTES ||
        (int64_t)inner_size != end - scan.next)
        return false;
    event->field = (uint32_t)(key / 8);
    event->message = (WeftProto){scan.next, end};
    bundle->next = end;
    return true;
}

/* The fields from `first` on: a name, an id and a priority. */
USUAL_INLINE void weft_usual_task(UsualScan *scan, uint8_t first, RecordTask *task)
{
    static const uint8_t masks[2 * WEFT_TASK_NAME_SIZE] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                           255, 255, 255, 255, 255, 255, 255, 255};
    size_t size = weft_usual_accept(scan, first, WEFT_WIRE_BYTES) ? *scan->next++ : 0;
    scan->is_odd |= size >= WEFT_TASK_NAME_SIZE;
    size %= WEFT_TASK_NAME_SIZE;
    for (size_t i = 0; i < WEFT_TASK_NAME_SIZE; i += 8) {
        const uint64_t word =
            weft_load_u64(scan->next + i) & weft_load_u64(masks + WEFT_TASK_NAME_SIZE - size + i);
        memcpy(task->name + i, &word, sizeof word);
    }
    scan->next += size;
    task->pid = (int32_t)weft_usual_number(scan, first + 1);
    task->priority = (int32_t)weft_usual_number(scan, first + 2);
}

/* For an event from weft_usual_event_next(): each fills in all of the record but its head, or
 * returns false. */
USUAL_INLINE bool weft_usual_switch(WeftProto message, SwitchRecord *record)
{
    UsualScan scan = {message.next, false};
    weft_usual_task(&scan, SWITCH_PREV_NAME, &record->previous);
    record->state = weft_usual_number(&scan, SWITCH_PREV_STATE);
    weft_usual_task(&scan, SWITCH_NEXT_NAME, &record->next);
    return !scan.is_odd && scan.next == message.end;
}

USUAL_INLINE bool weft_usual_waking(WeftProto message, WakingRecord *record)
{
    const uint8_t success = 4; /* a field of old kernels */
    UsualScan scan = {message.next, false};
    weft_usual_task(&scan, WAKING_NAME, &record->woken);
    weft_usual_number(&scan, success);
    record->target_cpu = (int32_t)weft_usual_number(&scan, WAKING_CPU);
    return !scan.is_odd && scan.next == message.end;
}
