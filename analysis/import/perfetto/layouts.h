/* Turns Perfetto's ftrace events back into the kernel's records, and makes up `format` files for
 * them, so that they are decoded, listed and exported as those of a trace.dat are. */
#pragma once

#include "analysis/import/events/tracepoints.h"
#include "analysis/import/perfetto/interned.h"

/* Bytes. A record's strings are cut to fit this, and a record fits a page. */
#define MAX_RECORD_SIZE 2048

typedef struct {
    uint16_t type;
    uint8_t flags;
    uint8_t preempt_count;
    int32_t pid;
} RecordHead;

/* No task has this priority. */
#define UNKNOWN_PRIORITY (-2)

/* How the records of switches and wakeups name a task. */
typedef struct {
    char name[WEFT_TASK_NAME_SIZE];
    int32_t pid;
    int32_t priority;
} RecordTask;

typedef struct {
    RecordHead head;
    RecordTask previous;
    uint64_t state;
    RecordTask next;
} SwitchRecord;

typedef struct {
    RecordHead head;
    RecordTask woken;
    int32_t target_cpu;
} WakingRecord;

/* The parts of an FtraceEvent. */
typedef struct {
    uint64_t time;
    int32_t pid;
    uint8_t flags;
    uint32_t field; /* which says what kind of event it is; 0 with none */
    WeftProto message;
} FtraceEvent;

__attribute__((always_inline)) static inline FtraceEvent weft_ftrace_event_split(WeftProto bytes)
{
    FtraceEvent event = {0};
    for (WeftProtoField field; weft_proto_next(&bytes, &field);) {
        if (field.type == WEFT_WIRE_BYTES) {
            event.field = field.number;
            event.message = field.bytes;
        } else if (field.number == FTRACE_TIME) {
            event.time = field.value;
        } else if (field.number == FTRACE_PID) {
            event.pid = (int32_t)field.value;
        } else if (field.number == FTRACE_FLAGS) {
            event.flags = (uint8_t)field.value;
        }
    }
    return event;
}

typedef struct Layout Layout;
typedef struct Layouts Layouts;

Layouts *weft_layouts_create(void);
void weft_layouts_destroy(Layouts *layouts);

/* Takes a GenericEventDescriptor. */
void weft_layouts_describe(Layouts *layouts, WeftProto descriptor);

/* Makes a layout for the event if there is none. Returns false if there can be none. */
bool weft_layouts_learn(Layouts *layouts, const FtraceEvent *event);

/* The layout that was learnt for such an event, or NULL. */
const Layout *weft_layouts_find(const Layouts *layouts, const FtraceEvent *event);

/* Without `has_flags`, the events that tell of wakers get no field for flags. */
void weft_layouts_register(const Layouts *layouts, bool has_flags, WeftTracepoints *tracepoints);

/* What the `type` of its records is. */
uint16_t weft_layout_type(const Layout *layout);

/* Returns the size of the record. `scope` is that of the event's kernel symbols. */
uint32_t weft_layout_encode(const Layout *layout, const FtraceEvent *event,
                            const WeftRowSet *interned, uint32_t scope, uint8_t *record);
