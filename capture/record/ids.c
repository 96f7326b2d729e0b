#include "capture/record/ids.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/perf_rings.h"
#include "capture/kernel/procfs.h"
#include "capture/kernel/tracepoint.h"
#include "capture/record/table.h"
#include "format/error.h"

#include <errno.h>
#include <unistd.h>

/* Room for 4,000 new threads on each CPU between two updates. */
#define RING_SIZE ((size_t)512 << 10)
/* A thread that neither sleeps nor is seen on a CPU within this time is being starved. */
#define DISCOVERY_PATIENCE (200 * WEFT_CLOCK_MILLISECOND)
#define DISCOVERY_RETRY_US 1000

typedef enum {
    /* Names the new thread, right after perf's own record of the fork has. */
    CLUE_NEW_TASK,
    /* Names a sleeping thread whose /proc/TID/syscall is being read. */
    CLUE_INSPECTED,
    /* Any event names the running thread, and this one comes at every tick. */
    CLUE_TICK,
    CLUE_COUNT,
} Clue;

static const struct {
    const char *system, *name, *field;
} clue_sources[CLUE_COUNT] = {
    [CLUE_NEW_TASK] = {"task", "task_newtask", "pid"},
    [CLUE_INSPECTED] = {"sched", "sched_wait_task", "pid"},
    [CLUE_TICK] = {"timer", "hrtimer_expire_entry", "common_pid"},
};

typedef struct {
    int32_t tid;
    int32_t pid;
} LocalIds;

struct WeftIds {
    WeftKeeper *keeper;
    WeftPerfRings *rings;
    struct {
        uint16_t tracepoint;
        WeftEventField field;
        GArray *events;
    } clues[CLUE_COUNT];
    GHashTable *kernel_ids;
    GHashTable *local_ids;
    GHashTable *newborns; /* the LocalIds of the thread that each thread is creating */
    LocalIds inspected;
    GArray *aliases; /* not yet written */
};

static void learn(WeftIds *ids, int64_t time, LocalIds local, int32_t kernel_id)
{
    if (local.tid <= 0) {
        weft_table_remove(ids->local_ids, kernel_id);
        return;
    }
    weft_table_put_number(ids->kernel_ids, local.tid, kernel_id);
    weft_table_put_number(ids->local_ids, kernel_id, local.tid);
    const WeftAliasRecord alias = {time, kernel_id, local.tid, local.pid};
    g_array_append_val(ids->aliases, alias);
}

static void read_clue(WeftIds *ids, Clue clue, const WeftPerfRecord *record)
{
    const int32_t kernel_id = (int32_t)weft_event_read(ids->clues[clue].field, record->sample.raw,
                                                       record->sample.raw_size);
    if (clue == CLUE_NEW_TASK) {
        const LocalIds *child = weft_table_find(ids->newborns, record->tid);
        learn(ids, record->time, child ? *child : (LocalIds){0}, kernel_id);
        weft_table_remove(ids->newborns, record->tid);
    } else if (clue == CLUE_INSPECTED) {
        if (record->pid == getpid() || record->pid == weft_keeper_pid(ids->keeper))
            learn(ids, record->time, ids->inspected, kernel_id);
    } else if (record->tid > 0 && !weft_ids_kernel(ids, record->tid)) {
        learn(ids, record->time, (LocalIds){record->tid, record->pid}, kernel_id);
    }
}

static void handle_record(const WeftPerfRecord *record, void *data)
{
    WeftIds *ids = data;
    if (record->type == PERF_RECORD_FORK) {
        const LocalIds child = {record->tid, record->pid};
        weft_table_put(ids->newborns, record->running_tid, g_memdup2(&child, sizeof child));
    }
    for (Clue clue = 0; record->type == PERF_RECORD_SAMPLE && clue < CLUE_COUNT; clue++) {
        if (weft_event_id(record->sample.raw) == ids->clues[clue].tracepoint)
            read_clue(ids, clue, record);
    }
}

static struct perf_event_attr clue_attributes(uint16_t tracepoint)
{
    struct perf_event_attr attributes = weft_perf_attributes(PERF_TYPE_TRACEPOINT, tracepoint);
    attributes.sample_type |= PERF_SAMPLE_RAW;
    attributes.sample_period = 1;
    return attributes;
}

static bool open_clue(WeftIds *ids, Clue clue, GError **error)
{
    g_autoptr(WeftTracepoint) tracepoint =
        weft_tracepoint_load(clue_sources[clue].system, clue_sources[clue].name);
    ids->clues[clue].tracepoint = tracepoint ? tracepoint->id : 0;
    ids->clues[clue].field = weft_tracepoint_field(tracepoint, clue_sources[clue].field);
    ids->clues[clue].events = weft_perf_events_create();
    struct perf_event_attr attributes = clue_attributes(ids->clues[clue].tracepoint);
    attributes.task = clue == CLUE_NEW_TASK;
    if (!weft_perf_rings_open(ids->rings, &attributes, WEFT_EVERY_THREAD, NULL,
                              ids->clues[clue].events)) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED,
                    "perf refuses the events that match this PID namespace's ids to the kernel's "
                    "(%s)",
                    g_strerror(errno));
        return false;
    }
    weft_keeper_hold(ids->keeper, g_array_index(ids->clues[clue].events, int, 0));
    return true;
}

WeftIds *weft_ids_create(const GArray *cpus, WeftKeeper *keeper, GError **error)
{
    WeftIds *ids = g_new0(WeftIds, 1);
    ids->keeper = keeper;
    ids->kernel_ids = weft_table_create(NULL);
    ids->local_ids = weft_table_create(NULL);
    ids->newborns = weft_table_create(g_free);
    ids->aliases = g_array_new(FALSE, FALSE, sizeof(WeftAliasRecord));
    const struct perf_event_attr model = clue_attributes(0);
    ids->rings = weft_perf_rings_create(cpus, RING_SIZE, &model, handle_record, ids, error);
    bool is_open = ids->rings != NULL;
    for (Clue clue = 0; is_open && clue < CLUE_COUNT; clue++)
        is_open = open_clue(ids, clue, error);
    if (!is_open) {
        weft_ids_destroy(ids);
        return NULL;
    }
    weft_perf_events_set_enabled(ids->clues[CLUE_NEW_TASK].events, true);
    return ids;
}

void weft_ids_destroy(WeftIds *ids)
{
    for (Clue clue = 0; clue < CLUE_COUNT; clue++)
        g_clear_pointer(&ids->clues[clue].events, g_array_unref);
    g_clear_pointer(&ids->rings, weft_perf_rings_destroy);
    g_hash_table_unref(ids->kernel_ids);
    g_hash_table_unref(ids->local_ids);
    g_hash_table_unref(ids->newborns);
    g_array_unref(ids->aliases);
    g_free(ids);
}

/* Returns whether it is worth another try. */
static bool inspect(WeftIds *ids, const WeftProcThread *thread)
{
    if (weft_ids_kernel(ids, thread->tid) || thread->pid == getpid() ||
        thread->pid == weft_keeper_pid(ids->keeper))
        return false;
    g_autofree char *text = weft_keeper_read(ids->keeper, WEFT_KEEPER_SYSCALL, thread->tid);
    ids->inspected = (LocalIds){thread->tid, thread->pid};
    weft_perf_rings_drain(&ids->rings, 1, weft_clock_now());
    ids->inspected = (LocalIds){0};
    return text && !weft_ids_kernel(ids, thread->tid);
}

static void set_discovering(WeftIds *ids, bool is_discovering)
{
    weft_perf_events_set_enabled(ids->clues[CLUE_INSPECTED].events, is_discovering);
    weft_perf_events_set_enabled(ids->clues[CLUE_TICK].events, is_discovering);
}

void weft_ids_discover(WeftIds *ids, const GArray *threads)
{
    if (!ids)
        return;
    const int64_t deadline = weft_clock_now() + DISCOVERY_PATIENCE;
    set_discovering(ids, true);
    for (;;) {
        bool is_any_missing = false;
        for (guint i = 0; i < threads->len; i++)
            is_any_missing |= inspect(ids, &g_array_index(threads, WeftProcThread, i));
        if (!is_any_missing || weft_clock_now() > deadline)
            break;
        g_usleep(DISCOVERY_RETRY_US);
    }
    set_discovering(ids, false);
}

void weft_ids_update(WeftIds *ids, int64_t until, WeftOutput *output)
{
    if (!ids)
        return;
    weft_perf_rings_drain(&ids->rings, 1, until);
    for (guint i = 0; i < ids->aliases->len; i++) {
        const WeftAliasRecord alias = g_array_index(ids->aliases, WeftAliasRecord, i);
        weft_output_add(output, &(WeftRecord){WEFT_RECORD_ALIAS, .alias = alias});
    }
    g_array_set_size(ids->aliases, 0);
}

int32_t weft_ids_kernel(const WeftIds *ids, int32_t local_id)
{
    return ids ? weft_table_number(ids->kernel_ids, local_id) : local_id;
}

int32_t weft_ids_local(const WeftIds *ids, int32_t kernel_id)
{
    return ids ? weft_table_number(ids->local_ids, kernel_id) : kernel_id;
}
