/* Probes where Go parks a goroutine on a lock and where it releases one, which the kernel's own
 * events do not show. docs/internals/go.md explains the choices. */
#include "capture/kernel/procfs.h"
#include "capture/kernel/tracepoint.h"
#include "capture/sources/go/probe_budget.h"
#include "capture/sources/source.h"
#include "capture/stacks/files.h"
#include "symbols/go/parking.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A ring starts a round when it is about a quarter full, which is after 700 hits. That is how soon
 * the budget acts on a burst. */
#define RING_SIZE ((size_t)512 << 10)
/* Each one's tracepoint takes the kernel tens of milliseconds to remove. */
#define MAX_BINARIES 16

typedef struct {
    dev_t device;
    ino_t inode;
} FileId;

typedef struct {
    WeftCapture *capture;
    WeftPerfRings *rings; /* NULL if probes are not permitted */
    struct perf_event_attr attributes;
    WeftEventField tid, is_release, address, state, processors;
    GArray *seen;        /* FileId, of Go binaries */
    GArray *tracepoints; /* uint64_t ids, one for each binary */
    /* An event that never fires keeps each tracepoint registered, so that closing the others only
     * takes the probes out. Closing the last one would stall the recorder. */
    GArray *anchors;
    GArray *events;
    guint watched; /* how many of the tracepoints those are for */
    WeftProbeBudget budget;
    uint64_t hits;
    uint64_t last_address;
    bool has_warned;
} GoLocks;

static void note_watch(const GoLocks *locks, WeftParkKind kind, int64_t time)
{
    weft_output_add(locks->capture->output,
                    &(WeftRecord){WEFT_RECORD_PARK, .park = {.time = time, .kind = kind}});
}

static uint64_t read_field(WeftEventField field, const WeftPerfRecord *record)
{
    return weft_event_read(field, record->sample.raw.data, record->sample.raw.size);
}

static void handle_hit(GoLocks *locks, const WeftPerfRecord *record)
{
    WeftCapture *capture = locks->capture;
    const WeftTaskGroup *process = weft_tasks_process(&capture->tasks, record->running_pid);
    locks->hits++;
    if (!process || !process->is_target)
        return;
    const WeftParkRecord park = {
        .time = record->time,
        .kind = read_field(locks->is_release, record) ? WEFT_PARK_RELEASE : WEFT_PARK_WAIT,
        .tid = (int32_t)read_field(locks->tid, record),
        .address = read_field(locks->address, record),
        .state = (uint32_t)read_field(locks->state, record),
        .processors = (uint32_t)read_field(locks->processors, record),
    };
    weft_capture_add_stack(capture, record, record->sample,
                           &(WeftRecord){WEFT_RECORD_PARK, .park = park});
    if (park.address != locks->last_address)
        weft_unwind_pool_add(
            capture->unwind_pool,
            weft_unwind_job_address(park.time, process->pid,
                                    weft_pid_map_kernel(capture->pid_map, process->pid),
                                    park.address));
    locks->last_address = park.address;
}

static void handle_record(const WeftPerfRecord *record, void *data)
{
    GoLocks *locks = data;
    if (record->type == PERF_RECORD_SAMPLE) {
        handle_hit(locks, record);
    } else if (record->type == PERF_RECORD_LOST) {
        /* The kernel tells of a loss only with the next record, which may be in a later watch. */
        locks->hits += record->lost.count;
        note_watch(locks, WEFT_PARK_WATCH_END, record->lost.since);
        note_watch(locks, WEFT_PARK_WATCH, record->time);
    }
}

static void warn(GoLocks *locks, const char *cause)
{
    if (!locks->has_warned)
        weft_output_warn(locks->capture->output,
                         "Goroutines' waits for a sync.Mutex or RWMutex look like idle time, "
                         "because %s.",
                         cause);
    locks->has_warned = true;
}

static bool is_new(GoLocks *locks, const struct stat *status)
{
    for (guint i = 0; i < locks->seen->len; i++) {
        const FileId *file = &g_array_index(locks->seen, FileId, i);
        if (file->device == status->st_dev && file->inode == status->st_ino)
            return false;
    }
    return true;
}

/* Returns the text of their tracepoint's format, or NULL. */
static char *add_probes(const GoLocks *locks, int fd, const GArray *sites)
{
    const char *argument = weft_architecture_info(weft_architecture_native())->go_argument;
    char *format = NULL;
    for (guint i = 0; argument && i < sites->len && (i == 0 || format); i++) {
        const WeftGoParkingSite *site = &g_array_index(sites, WeftGoParkingSite, i);
        WeftHelperProbe probe = {.number = locks->seen->len, .offset = site->offset};
        g_autofree char *processors = site->processors_offset
                                          ? g_strdup_printf("@+%" PRIu64, site->processors_offset)
                                          : g_strdup("\\0");
        snprintf(probe.arguments, sizeof probe.arguments,
                 "is_release=\\%d:u32 address=%s:u64 state=-4(%s):u32 processors=%s:u32",
                 site->is_release, argument, argument, processors);
        g_free(format);
        format = weft_helper_add_probe(locks->capture->helper, &probe, fd);
    }
    return format;
}

static bool add_tracepoint(GoLocks *locks, int fd, const GArray *sites)
{
    g_autofree char *format = add_probes(locks, fd, sites);
    if (!format)
        return false;
    const WeftTracefsEvent tracepoint = {.system = (char *)"uprobes", .format = format};
    locks->tid = weft_tracefs_event_field(&tracepoint, "common_pid");
    locks->is_release = weft_tracefs_event_field(&tracepoint, "is_release");
    locks->address = weft_tracefs_event_field(&tracepoint, "address");
    locks->state = weft_tracefs_event_field(&tracepoint, "state");
    locks->processors = weft_tracefs_event_field(&tracepoint, "processors");
    locks->attributes.config = (uint64_t)weft_proc_field(format, "ID:", 0);
    const int anchor =
        weft_helper_open_own_tracepoint(locks->capture->helper, &locks->attributes,
                                        g_array_index(locks->capture->cpus, uint32_t, 0));
    if (anchor < 0)
        return false;
    g_array_append_val(locks->anchors, anchor);
    g_array_append_val(locks->tracepoints, locks->attributes.config);
    return true;
}

static void see_file(void *state, int fd)
{
    GoLocks *locks = state;
    struct stat status;
    if (locks->seen->len > MAX_BINARIES || fstat(fd, &status) != 0 || !is_new(locks, &status))
        return;
    g_autoptr(GArray) sites = weft_go_parking_sites(fd);
    if (!sites)
        return;
    g_array_append_val(locks->seen, ((FileId){status.st_dev, status.st_ino}));
    if (sites->len == 0)
        warn(locks, "Weft can probe only 64-bit programs from Go 1.18 or later");
    else if (!locks->rings)
        warn(locks, "only probes can see them, and those need root (sudo)");
    else if (locks->seen->len > MAX_BINARIES)
        warn(locks, "only the first " G_STRINGIFY(MAX_BINARIES) " Go binaries are probed");
    else if (!add_tracepoint(locks, fd, sites))
        warn(locks, "the kernel refuses the probes that see them; those take Linux 5.4 with "
                    "CONFIG_UPROBE_EVENTS");
}

static void see_process(GoLocks *locks, int32_t pid)
{
    g_autofree char *maps = weft_helper_read(locks->capture->helper, WEFT_HELPER_MAPS, pid);
    WeftMapping mapping;
    for (char *rest = maps; rest;) {
        if (!weft_mapping_parse(strsep(&rest, "\n"), &mapping) || !mapping.is_executable ||
            mapping.path[0] != '/')
            continue;
        const WeftFileRequest request = {pid, mapping.path, mapping.start, mapping.end,
                                         mapping.inode};
        const int fd = weft_files_open(locks->capture->helper, &request);
        if (fd >= 0) {
            see_file(locks, fd);
            close(fd);
        }
    }
}

static void stop(void *state)
{
    GoLocks *locks = state;
    if (locks->watched > 0)
        note_watch(locks, WEFT_PARK_WATCH_END, weft_clock_now());
    g_array_set_size(locks->events, 0);
    locks->watched = 0;
}

/* Opening the events is what puts the probes into the code. */
static void watch(GoLocks *locks)
{
    const GArray *cpus = locks->capture->cpus;
    bool is_open = true;
    for (guint i = 0; is_open && i < locks->tracepoints->len * cpus->len; i++) {
        locks->attributes.config = g_array_index(locks->tracepoints, uint64_t, i / cpus->len);
        const int fd = weft_helper_open_tracepoint(locks->capture->helper, &locks->attributes,
                                                   g_array_index(cpus, uint32_t, i % cpus->len));
        is_open = weft_perf_rings_take(locks->rings, i % cpus->len, fd, NULL, locks->events);
    }
    if (!is_open) {
        warn(locks, "perf refuses the probes that see them");
        g_array_set_size(locks->tracepoints, 0);
        g_array_set_size(locks->events, 0);
        return;
    }
    weft_perf_events_set_enabled(locks->events, true);
    locks->watched = locks->tracepoints->len;
    note_watch(locks, WEFT_PARK_WATCH, weft_clock_now());
}

static void drain(void *state, WeftRound *round)
{
    GoLocks *locks = state;
    weft_probe_budget_update(&locks->budget, round->time, locks->hits);
    locks->hits = 0;
    const guint wanted = locks->budget.is_watching ? locks->tracepoints->len : 0;
    if (wanted == locks->watched || round->is_last)
        return;
    stop(locks);
    if (wanted > 0)
        watch(locks);
}

static void restate(void *state, int64_t now)
{
    const GoLocks *locks = state;
    if (locks->watched > 0)
        note_watch(locks, WEFT_PARK_WATCH, now);
}

static bool prepare(void *state, G_GNUC_UNUSED GError **error)
{
    GoLocks *locks = state;
    WeftCapture *capture = locks->capture;
    locks->seen = g_array_new(FALSE, FALSE, sizeof(FileId));
    locks->tracepoints = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    locks->anchors = weft_perf_events_create();
    locks->events = weft_perf_events_create();
    locks->attributes = weft_perf_attributes(PERF_TYPE_TRACEPOINT, 0);
    locks->attributes.sample_period = 1;
    /* Go keeps frame pointers, so a hit needs no copy of the stack. */
    locks->attributes.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN;
    locks->attributes.exclude_callchain_kernel = 1;
    const WeftRingSizes sizes = {.usual = MIN(RING_SIZE, capture->sizing.task_ring)};
    if (weft_capture_sees_all_cpus(capture))
        locks->rings = weft_perf_rings_create(capture->cpus, sizes, &locks->attributes,
                                              handle_record, locks, NULL);
    if (locks->rings)
        g_ptr_array_add(capture->rings, locks->rings);
    return true;
}

static void begin(void *state)
{
    GoLocks *locks = state;
    WeftCapture *capture = locks->capture;
    weft_probe_budget_init(&locks->budget, capture->session.start);
    capture->file_observer.see = see_file;
    capture->file_observer.state = locks;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, capture->initial_pids);
    for (void *pid; g_hash_table_iter_next(&iterator, &pid, NULL);) {
        if (GPOINTER_TO_INT(pid) != capture->command_pid)
            see_process(locks, GPOINTER_TO_INT(pid));
    }
    drain(locks, &(WeftRound){.time = capture->session.start});
}

static void finish(void *state)
{
    GoLocks *locks = state;
    locks->capture->file_observer.see = NULL;
    g_clear_pointer(&locks->events, g_array_unref);
    g_clear_pointer(&locks->anchors, g_array_unref);
    g_clear_pointer(&locks->rings, weft_perf_rings_destroy);
    g_clear_pointer(&locks->tracepoints, g_array_unref);
    g_clear_pointer(&locks->seen, g_array_unref);
}

const WeftSource weft_go_locks_source = {
    .state_size = sizeof(GoLocks),
    .prepare = prepare,
    .begin = begin,
    .drain = drain,
    .restate = restate,
    .stop = stop,
    .finish = finish,
};
