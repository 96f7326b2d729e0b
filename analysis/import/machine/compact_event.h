/* A switch or a wakeup in one cache line, as most of a large trace reaches the machine. */
#pragma once

#include "analysis/model/sched_event.h"

#include <assert.h>

/* Bytes, as the kernel stores a task's name. */
#define WEFT_TASK_NAME_SIZE 16

/* The members mean what those of WeftSchedEvent do. Only a switch has a `name`, and only a
 * wakeup a `target_cpu`. */
typedef struct {
    int64_t time;
    int32_t tid;
    int32_t other_tid;
    uint8_t kind; /* WEFT_SCHED_SWITCH, WEFT_SCHED_WAKING or WEFT_SCHED_WAKEUP */
    uint8_t leave;
    uint8_t context;
    WeftLevel level;
    WeftLevel other_level;
    uint16_t cpu;    /* below WEFT_MAX_CPUS */
    uint32_t buffer; /* the tracefs instance that it came from */
    uint32_t target_cpu;
    char name[WEFT_TASK_NAME_SIZE];
    char other_name[WEFT_TASK_NAME_SIZE];
} WeftCompactEvent;

static_assert(sizeof(WeftCompactEvent) == 64, "a compact event fills one cache line");

/* The event in full. Its names point into `compact`. */
static inline WeftSchedEvent weft_compact_event_expand(const WeftCompactEvent *compact)
{
    const bool is_switch = compact->kind == WEFT_SCHED_SWITCH;
    return (WeftSchedEvent){
        .time = compact->time,
        .kind = compact->kind,
        .context = compact->context,
        .leave = compact->leave,
        .cpu = compact->cpu,
        .target_cpu = is_switch ? WEFT_NO_CPU : compact->target_cpu,
        .tid = compact->tid,
        .other_tid = compact->other_tid,
        .level = is_switch ? compact->level : WEFT_LEVEL_UNKNOWN,
        .other_level = compact->other_level,
        .name = {compact->name, is_switch ? WEFT_TASK_NAME_SIZE : 0},
        .other_name = {compact->other_name, WEFT_TASK_NAME_SIZE},
    };
}
