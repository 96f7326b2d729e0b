#include "capture/target/pid_map.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/id_table.h"
#include "capture/kernel/perf_rings.h"
#include "capture/kernel/procfs.h"
#include "capture/kernel/tracepoint.h"
#include "format/error.h"

#include <errno.h>
#include <unistd.h>

/* Room for 4,000 new threads on each CPU between two updates. */
#define RING_SIZE ((size_t)512 << 10)
/* A thread that neither sleeps nor is seen on a CPU in this many tries is being starved. A deadline
 * would also pass while the recorder itself is held up. */
#define MAX_DISCOVERY_TRIES 200
#define DISCOVERY_RETRY_US 1000
/* A thread may run for less than the scheduler's own tick. */
#define DISCOVERY_TICK WEFT_CLOCK_MILLISECOND

typedef enum {
    /* Names the new thread, right after perf's own record of the fork has. */
    ID_EVENT_NEW_TASK,
    /* Names a sleeping thread whose /proc/TID/syscall is being read. */
    ID_EVENT_INSPECTED,
    /* Any event names the running thread, and this one comes at every tick. */
    ID_EVENT_TICK,
    ID_EVENT_COUNT,
} IdEvent;

static const struct {
    const char *system, *name, *field;
} id_tracepoints[ID_EVENT_COUNT] = {
    [ID_EVENT_NEW_TASK] = {"task", "task_newtask", "pid"},
    [ID_EVENT_INSPECTED] = {"sched", "sched_wait_task", "pid"},
    [ID_EVENT_TICK] = {"timer", "hrtimer_expire_entry", "common_pid"},
};

typedef struct {
    int32_t tid;
    int32_t pid;
} LocalIds;

struct WeftPidMap {
    WeftHelper *helper;
    WeftPerfRings *rings;
    struct {
        uint16_t tracepoint;
        WeftEventField field;
        GArray *events;
    } id_events[ID_EVENT_COUNT];
    GArray *timers; /* perf events that only cause further ticks */
    GHashTable *kernel_ids;
    GHashTable *local_ids;
    GHashTable *newborns; /* the LocalIds of the thread that each thread is creating */
    LocalIds inspected;
    GArray *aliases; /* not yet written */
};

static void learn(WeftPidMap *pid_map, int64_t time, LocalIds local, int32_t kernel_id)
{
    if (local.tid <= 0) {
        weft_id_table_remove(pid_map->local_ids, kernel_id);
        return;
    }
    weft_id_table_put_number(pid_map->kernel_ids, local.tid, kernel_id);
    weft_id_table_put_number(pid_map->local_ids, kernel_id, local.tid);
    const WeftAliasRecord alias = {time, kernel_id, local.tid, local.pid};
    g_array_append_val(pid_map->aliases, alias);
}

static void read_id_event(WeftPidMap *pid_map, IdEvent id_event, const WeftPerfRecord *record)
{
    const int32_t kernel_id = (int32_t)weft_event_read(
        pid_map->id_events[id_event].field, record->sample.raw.data, record->sample.raw.size);
    if (id_event == ID_EVENT_NEW_TASK) {
        const LocalIds *child = weft_id_table_find(pid_map->newborns, record->tid);
        learn(pid_map, record->time, child ? *child : (LocalIds){0}, kernel_id);
        weft_id_table_remove(pid_map->newborns, record->tid);
    } else if (id_event == ID_EVENT_INSPECTED) {
        if (record->pid == getpid() || record->pid == weft_helper_pid(pid_map->helper))
            learn(pid_map, record->time, pid_map->inspected, kernel_id);
    } else if (record->tid > 0 && !weft_pid_map_kernel(pid_map, record->tid)) {
        learn(pid_map, record->time, (LocalIds){record->tid, record->pid}, kernel_id);
    }
}

static void handle_record(const WeftPerfRecord *record, void *data)
{
    WeftPidMap *pid_map = data;
    if (record->type == PERF_RECORD_FORK) {
        const LocalIds child = {record->tid, record->pid};
        weft_id_table_put(pid_map->newborns, record->running_tid, g_memdup2(&child, sizeof child));
    }
    for (IdEvent id_event = 0; record->type == PERF_RECORD_SAMPLE && id_event < ID_EVENT_COUNT;
         id_event++) {
        if (weft_event_id(record->sample.raw.data) == pid_map->id_events[id_event].tracepoint)
            read_id_event(pid_map, id_event, record);
    }
}

static struct perf_event_attr id_event_attributes(uint16_t tracepoint)
{
    struct perf_event_attr attributes = weft_perf_attributes(PERF_TYPE_TRACEPOINT, tracepoint);
    attributes.sample_type |= PERF_SAMPLE_RAW;
    attributes.sample_period = 1;
    return attributes;
}

static bool open_id_event(WeftPidMap *pid_map, IdEvent id_event, GError **error)
{
    g_autoptr(WeftTracefsEvent) tracepoint =
        weft_tracefs_event_load(id_tracepoints[id_event].system, id_tracepoints[id_event].name);
    pid_map->id_events[id_event].tracepoint = tracepoint ? tracepoint->id : 0;
    pid_map->id_events[id_event].field =
        weft_tracefs_event_field(tracepoint, id_tracepoints[id_event].field);
    pid_map->id_events[id_event].events = weft_perf_events_create();
    struct perf_event_attr attributes =
        id_event_attributes(pid_map->id_events[id_event].tracepoint);
    attributes.task = id_event == ID_EVENT_NEW_TASK;
    if (!weft_perf_rings_open(pid_map->rings, &attributes, WEFT_EVERY_THREAD, NULL,
                              pid_map->id_events[id_event].events)) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED,
                    "perf refuses the events that match this PID namespace's ids to the kernel's "
                    "(%s)",
                    g_strerror(errno));
        return false;
    }
    weft_helper_hold(pid_map->helper, g_array_index(pid_map->id_events[id_event].events, int, 0));
    return true;
}

static GArray *open_timers(const GArray *cpus)
{
    struct perf_event_attr timer =
        weft_perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    timer.sample_period = DISCOVERY_TICK;
    GArray *timers = weft_perf_events_create();
    for (guint i = 0; i < cpus->len; i++) {
        const int fd =
            weft_perf_event_open(&timer, WEFT_EVERY_THREAD, (int)g_array_index(cpus, uint32_t, i));
        if (fd >= 0)
            g_array_append_val(timers, fd);
    }
    return timers;
}

WeftPidMap *weft_pid_map_create(const GArray *cpus, WeftHelper *helper, GError **error)
{
    WeftPidMap *pid_map = g_new0(WeftPidMap, 1);
    pid_map->helper = helper;
    pid_map->timers = open_timers(cpus);
    pid_map->kernel_ids = weft_id_table_create(NULL);
    pid_map->local_ids = weft_id_table_create(NULL);
    pid_map->newborns = weft_id_table_create(g_free);
    pid_map->aliases = g_array_new(FALSE, FALSE, sizeof(WeftAliasRecord));
    const struct perf_event_attr model = id_event_attributes(0);
    pid_map->rings = weft_perf_rings_create(cpus, (WeftRingSizes){.usual = RING_SIZE}, &model,
                                            handle_record, pid_map, error);
    bool is_open = pid_map->rings != NULL;
    for (IdEvent id_event = 0; is_open && id_event < ID_EVENT_COUNT; id_event++)
        is_open = open_id_event(pid_map, id_event, error);
    if (!is_open) {
        weft_pid_map_destroy(pid_map);
        return NULL;
    }
    weft_perf_events_set_enabled(pid_map->id_events[ID_EVENT_NEW_TASK].events, true);
    return pid_map;
}

void weft_pid_map_destroy(WeftPidMap *pid_map)
{
    for (IdEvent id_event = 0; id_event < ID_EVENT_COUNT; id_event++)
        g_clear_pointer(&pid_map->id_events[id_event].events, g_array_unref);
    g_clear_pointer(&pid_map->rings, weft_perf_rings_destroy);
    g_array_unref(pid_map->timers);
    g_hash_table_unref(pid_map->kernel_ids);
    g_hash_table_unref(pid_map->local_ids);
    g_hash_table_unref(pid_map->newborns);
    g_array_unref(pid_map->aliases);
    g_free(pid_map);
}

static void drain(WeftPidMap *pid_map, int64_t until)
{
    weft_perf_rings_drain(&pid_map->rings, 1, until);
    weft_perf_rings_release(&pid_map->rings, 1);
}

/* Returns whether it is worth another try. */
static bool inspect(WeftPidMap *pid_map, const WeftProcThread *thread)
{
    if (weft_pid_map_kernel(pid_map, thread->tid) || thread->pid == getpid() ||
        thread->pid == weft_helper_pid(pid_map->helper))
        return false;
    g_autofree char *text = weft_helper_read(pid_map->helper, WEFT_HELPER_SYSCALL, thread->tid);
    pid_map->inspected = (LocalIds){thread->tid, thread->pid};
    drain(pid_map, weft_clock_now());
    pid_map->inspected = (LocalIds){0};
    return text && !weft_pid_map_kernel(pid_map, thread->tid);
}

static void set_discovering(WeftPidMap *pid_map, bool is_discovering)
{
    weft_perf_events_set_enabled(pid_map->id_events[ID_EVENT_INSPECTED].events, is_discovering);
    weft_perf_events_set_enabled(pid_map->id_events[ID_EVENT_TICK].events, is_discovering);
    weft_perf_events_set_enabled(pid_map->timers, is_discovering);
}

void weft_pid_map_discover(WeftPidMap *pid_map, const GArray *threads)
{
    if (!pid_map)
        return;
    set_discovering(pid_map, true);
    for (int tries = 1;; tries++) {
        bool is_any_missing = false;
        for (guint i = 0; i < threads->len; i++)
            is_any_missing |= inspect(pid_map, &g_array_index(threads, WeftProcThread, i));
        if (!is_any_missing || tries == MAX_DISCOVERY_TRIES)
            break;
        g_usleep(DISCOVERY_RETRY_US);
    }
    set_discovering(pid_map, false);
}

void weft_pid_map_update(WeftPidMap *pid_map, int64_t until, WeftOutput *output)
{
    if (!pid_map)
        return;
    drain(pid_map, until);
    for (guint i = 0; i < pid_map->aliases->len; i++) {
        const WeftAliasRecord alias = g_array_index(pid_map->aliases, WeftAliasRecord, i);
        weft_output_add(output, &(WeftRecord){WEFT_RECORD_ALIAS, .alias = alias});
    }
    g_array_set_size(pid_map->aliases, 0);
}

int32_t weft_pid_map_kernel(const WeftPidMap *pid_map, int32_t local_id)
{
    return pid_map ? weft_id_table_number(pid_map->kernel_ids, local_id) : local_id;
}

int32_t weft_pid_map_local(const WeftPidMap *pid_map, int32_t kernel_id)
{
    return pid_map ? weft_id_table_number(pid_map->local_ids, kernel_id) : kernel_id;
}
