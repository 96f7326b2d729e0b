/* A switch or a wakeup in half a cache line, as most of a large trace reaches the machine. One
 * thread writes these and another reads them, and each line takes long to get from core to core. */
#pragma once

#include "analysis/model/sched_event.h"

#include <assert.h>
#include <string.h>

/* Bytes, as the kernel stores a task's name. */
#define WEFT_TASK_NAME_SIZE 16

/* Half of the table's places, so that searches stay short. */
#define WEFT_MAX_TASK_NAMES (1 << 15)

/* The names that compact events refer to by number, in a hash table that starts as zero. Number 0
 * is the empty name. A name never moves, so other threads may read those that they are told of. */
typedef struct {
    uint64_t words[UINT16_MAX + 1][2];
    uint32_t count;
} WeftTaskNames;

/* Finds or adds the name in these 16 bytes. Returns false if there is no room for it. */
static inline bool weft_task_names_add(WeftTaskNames *names, const void *text, uint16_t *number)
{
    uint64_t name[2];
    memcpy(name, text, sizeof name);
    for (*number = (uint16_t)((name[0] + 9 * name[1]) * UINT64_C(0x9e3779b97f4a7c15) >> 48);;
         ++*number) {
        uint64_t *place = names->words[*number];
        if (__builtin_expect(((place[0] ^ name[0]) | (place[1] ^ name[1])) == 0, 1))
            return true;
        if (*number == 0 || (place[0] | place[1]) != 0)
            continue;
        if (names->count == WEFT_MAX_TASK_NAMES)
            return false;
        names->count++;
        memcpy(place, name, sizeof name);
        return true;
    }
}

static inline WeftName weft_task_names_get(const WeftTaskNames *names, uint16_t number)
{
    return (WeftName){(const char *)names->words[number], WEFT_TASK_NAME_SIZE};
}

/* The members mean what those of WeftSchedEvent do. Only a switch has a `name`, and only a
 * wakeup a `target_cpu`. */
typedef struct {
    int64_t time;
    int32_t tid;
    int32_t other_tid;
    uint16_t name; /* these two are numbers of a WeftTaskNames */
    uint16_t other_name;
    uint16_t cpu; /* below WEFT_MAX_CPUS */
    uint16_t target_cpu;
    uint16_t buffer; /* the tracefs instance that it came from */
    uint8_t kind;    /* WEFT_SCHED_SWITCH, WEFT_SCHED_WAKING or WEFT_SCHED_WAKEUP */
    uint8_t leave;
    uint8_t context;
    WeftLevel level;
    WeftLevel other_level;
} WeftCompactEvent;

static_assert(sizeof(WeftCompactEvent) == 32, "two compact events fill a cache line");

static inline WeftSchedEvent weft_compact_event_expand(const WeftCompactEvent *compact,
                                                       const WeftTaskNames *names)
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
        .name = is_switch ? weft_task_names_get(names, compact->name) : (WeftName){"", 0},
        .other_name = weft_task_names_get(names, compact->other_name),
    };
}
