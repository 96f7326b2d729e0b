/* A trace's raw events, in time order. They stay in the file and are decoded on demand. */
#pragma once

#include "analysis/model/sched_event.h"

#include <glib.h>

struct tep_event;

/* Valid only during the visit. Nothing in it has been made safe to show. */
typedef struct {
    uint64_t number;
    WeftSchedEvent sched; /* always has the time, CPU and tid */
    const char *system;   /* empty if the input does not say */
    const char *name;
    /* A binary input gives the tracepoint's format and bytes; any other gives its fields as text.
     */
    struct tep_event *format;
    const uint8_t *data;
    uint32_t size;
    WeftName text;
} WeftEvent;

/* Returns false to stop. */
typedef bool (*WeftEventVisitor)(const WeftEvent *event, void *data);

/* Names the kernel function that holds an address, or gives NULL. Any thread may ask. */
typedef struct WeftKernelNames WeftKernelNames;
struct WeftKernelNames {
    const char *(*find)(WeftKernelNames *names, uint64_t address);
    void (*destroy)(WeftKernelNames *names);
};

/* An importer puts this first in a struct of its own. Several threads may read at once. */
typedef struct WeftEvents WeftEvents;
struct WeftEvents {
    uint64_t count;
    uint32_t long_size; /* of the kernel that the formats come from; 0 with no formats */
    bool is_unordered;  /* the file has some event after a later one */
    /* Visits the events from number `first` on. */
    void (*read)(const WeftEvents *events, uint64_t first, WeftEventVisitor visit, void *data);
    /* The number of the first event at or after `time`; `count` if there is none. */
    uint64_t (*find)(const WeftEvents *events, int64_t time);
    /* The text of the format file that `format` was parsed from. NULL with no formats. */
    const char *(*format_text)(const WeftEvents *events, const struct tep_event *format);
    void (*destroy)(WeftEvents *events);
    WeftKernelNames *kernel_names; /* or NULL */
};
