/* Turns the records of the probes on Go's semaphores into events on named locks. */
#include "analysis/classify/runtimes/go.h"
#include "analysis/classify/waits.h"
#include "analysis/import/machine/passes/parked.h"

#include <inttypes.h>

/* Of a lock or a semaphore. */
typedef struct {
    uint64_t address;
    uint32_t process;
    uint32_t kind;
} Key;

typedef struct {
    WeftTrace *trace;
    GArray *locks; /* WeftLock: the trace's, and then one for each of `keys` */
    WeftRowSet keys;
    WeftRowSet semaphores;
} Namer;

static WeftLock describe_lock(WeftTrace *trace, Key key, uint8_t semaphore_offset)
{
    WeftLock lock = {.kind = (WeftReason)key.kind, .address = key.address, .process = key.process};
    const WeftAddressRecord *place =
        weft_trace_find_address(trace, key.process, key.address + semaphore_offset);
    if (place)
        lock.region = (WeftRegion)place->region;
    if (!place || !*place->symbol || place->offset < semaphore_offset)
        return lock;
    g_autofree char *member =
        g_strdup_printf("%s+%" PRIu64, place->symbol, place->offset - semaphore_offset);
    lock.name =
        place->offset == semaphore_offset ? place->symbol : weft_trace_intern(trace, member);
    return lock;
}

static uint32_t find_lock(Namer *namer, const WeftParkRecord *park, uint32_t process,
                          WeftGoSemaphore semaphore)
{
    const Key key = {park->address - semaphore.offset, process, semaphore.kind};
    const uint32_t index = namer->trace->lock_count + weft_row_set_add(&namer->keys, &key);
    if (index == namer->locks->len) {
        WeftLock lock = describe_lock(namer->trace, key, semaphore.offset);
        lock.inside = weft_classify_wait(&namer->trace->stacks, park->stack).inside;
        g_array_append_val(namer->locks, lock);
    }
    return index;
}

static void add_event(Namer *namer, const WeftParkRecord *park, WeftGoSemaphore semaphore,
                      GArray *events)
{
    const uint32_t thread = weft_trace_find_thread(namer->trace, park->tid, park->time);
    if (thread == WEFT_NONE || semaphore.kind == WEFT_REASON_NONE)
        return;
    const uint32_t process = namer->trace->threads[thread].process;
    const bool is_release = park->kind == WEFT_PARK_RELEASE;
    const ParkEvent event = {
        .time = park->time,
        .process = process,
        .lock = find_lock(namer, park, process, semaphore),
        .stack = park->stack,
        .semaphore = weft_row_set_add(&namer->semaphores, &(Key){park->address, process, 0}),
        .waiters = semaphore.has_state ? weft_go_mutex_waiters(park->state, is_release) : WEFT_NONE,
        .processors = park->processors > 0 && park->processors <= WEFT_MAX_CPUS
                          ? park->processors
                          : namer->trace->cpu_count,
        .is_release = is_release,
    };
    g_array_append_val(events, event);
}

static int compare_processes(gconstpointer a, gconstpointer b)
{
    return WEFT_COMPARE(((const ParkEvent *)a)->process, ((const ParkEvent *)b)->process);
}

GArray *weft_park_events_create(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    Namer namer = {trace, .locks = g_array_new(FALSE, FALSE, sizeof(WeftLock))};
    g_array_append_vals(namer.locks, trace->locks, trace->lock_count);
    weft_row_set_init(&namer.keys, sizeof(Key), sizeof(Key));
    weft_row_set_init(&namer.semaphores, sizeof(Key), sizeof(Key));
    g_autofree WeftGoSemaphore *by_stack = g_new0(WeftGoSemaphore, trace->stacks.stack_count);

    GArray *events = g_array_new(FALSE, FALSE, sizeof(ParkEvent));
    for (guint i = 0; i < machine->parks->len; i++) {
        const WeftParkRecord *park = &g_array_index(machine->parks, WeftParkRecord, i);
        if (park->kind != WEFT_PARK_WAIT && park->kind != WEFT_PARK_RELEASE)
            continue;
        if (by_stack[park->stack].kind == WEFT_REASON_NONE)
            by_stack[park->stack] = weft_go_classify_semaphore(&trace->stacks, park->stack);
        add_event(&namer, park, by_stack[park->stack], events);
    }
    g_array_sort(events, compare_processes);

    g_free(trace->locks);
    trace->lock_count = namer.locks->len;
    trace->locks = (WeftLock *)g_array_free(namer.locks, FALSE);
    weft_row_set_deinit(&namer.keys);
    weft_row_set_deinit(&namer.semaphores);
    return events;
}

GArray *weft_park_watches_create(const WeftMachine *machine)
{
    GArray *watches = g_array_new(FALSE, FALSE, sizeof(WeftRange));
    bool is_open = false;
    for (guint i = 0; i < machine->parks->len; i++) {
        const WeftParkRecord *park = &g_array_index(machine->parks, WeftParkRecord, i);
        if (park->kind == WEFT_PARK_WATCH && !is_open) {
            const WeftRange watch = {park->time, MAX(machine->trace->range.to, park->time)};
            g_array_append_val(watches, watch);
            is_open = true;
        } else if (park->kind == WEFT_PARK_WATCH_END && is_open) {
            g_array_index(watches, WeftRange, watches->len - 1).to = park->time;
            is_open = false;
        }
    }
    return watches;
}
