#include "capture/sources/tracer.h"

#include "capture/kernel/futex_calls.h"
#include "capture/sources/source.h"
#include "format/error.h"
#include "format/page_builder.h"

#include <linux/futex.h>
#include <unistd.h>

typedef enum {
    EVENT_SWITCH,
    EVENT_WAKING,
    EVENT_FUTEX,
    EVENT_FUTEX2_WAIT,
} KnownEvent;

/* The tick and the sampling timer fire thousands of times a second and wake nobody. A kernel
 * refuses a filter that names a function which it lacks, and all of them before Linux 6.3. The
 * oldest name comes first, because up to 6.6 the newest one belongs to another function. */
#define NOT_SAMPLING "function.function != perf_swevent_hrtimer"
const char *const weft_timer_filters[] = {
    NOT_SAMPLING " && function.function != tick_sched_timer",
    NOT_SAMPLING " && function.function != tick_nohz_highres_handler",
    NOT_SAMPLING " && function.function != tick_nohz_handler",
    NULL,
};

/* Of the timers that are started, only those that a thread may wait for. */
#define SLEEPERS "function.function == hrtimer_wakeup"
static const char *const sleeper_filters[] = {
    SLEEPERS " || function.function == timerfd_tmrproc || function.function == posix_timer_fn",
    SLEEPERS,
    NULL,
};

/* Only the first two must exist. */
static const struct {
    const char *system, *name;
    const char *const *filters; /* the first that the kernel accepts is used */
} standard_events[] = {
    [EVENT_SWITCH] = {"sched", "sched_switch", NULL},
    [EVENT_WAKING] = {"sched", "sched_waking", NULL},
    [EVENT_FUTEX] = {"syscalls", "sys_enter_futex", NULL},
    [EVENT_FUTEX2_WAIT] = {"syscalls", "sys_enter_futex_wait", NULL},
    {"syscalls", "sys_enter_futex_wake", NULL},
    {"syscalls", "sys_enter_futex_waitv", NULL},
    {"syscalls", "sys_enter_futex_requeue", NULL},
    {"syscalls", "sys_exit_futex", NULL},
    {"syscalls", "sys_exit_futex_wait", NULL},
    {"syscalls", "sys_exit_futex_wake", NULL},
    {"syscalls", "sys_exit_futex_waitv", NULL},
    {"syscalls", "sys_exit_futex_requeue", NULL},
    {"syscalls", "sys_exit_clock_nanosleep", NULL},
    {"sched", "sched_wakeup_new", NULL},
    {"sched", "sched_migrate_task", NULL},
    {"sched", "sched_pi_setprio", NULL},
    {"sched", "sched_process_fork", NULL},
    {"sched", "sched_process_exec", NULL},
    {"sched", "sched_process_exit", NULL},
    {"task", "task_newtask", NULL},
    {"task", "task_rename", NULL},
    {"timer", "hrtimer_expire_entry", weft_timer_filters},
    {"timer", "hrtimer_start", sleeper_filters},
    {"timer", "timer_expire_entry", NULL},
    {"irq", "irq_handler_entry", NULL},
    {"irq", "softirq_entry", NULL},
};

static const char *const futex_argument_names[WEFT_FUTEX_ARGUMENTS] = {
    "uaddr", "op", "val", "utime", "uaddr2", "val3",
};

/* Where the events that the recorder itself reads have their fields. */
typedef struct {
    uint16_t ids[EVENT_FUTEX2_WAIT + 1];
    WeftEventField previous_tid, previous_state, next_tid;
    WeftEventField futex_tid, futex_arguments[WEFT_FUTEX_ARGUMENTS];
    WeftEventField futex2_address;
} Layout;

typedef struct {
    void (*watch)(const WeftPageEvent *event, void *data); /* or NULL */
    void *data;
    bool is_private; /* its events stay out of the file */
    int switch_fd;   /* if so */
} Interception;

struct WeftTracer {
    WeftInstance *instance;
    const GArray *cpus;
    size_t buffer_size;
    GPtrArray *tracepoints; /* those that are enabled */
    GArray *interceptions;  /* by the id of a tracepoint */
    Layout layout;
    uint8_t *page;
    void (*watch)(const WeftPageEvent *event, void *data); /* or NULL */
    void *watch_data;
};

static void learn_layout(Layout *layout, KnownEvent event, const WeftTracefsEvent *tracepoint)
{
    layout->ids[event] = tracepoint->id;
    if (event == EVENT_SWITCH) {
        layout->previous_tid = weft_tracefs_event_field(tracepoint, "prev_pid");
        layout->previous_state = weft_tracefs_event_field(tracepoint, "prev_state");
        layout->next_tid = weft_tracefs_event_field(tracepoint, "next_pid");
    } else if (event == EVENT_FUTEX) {
        layout->futex_tid = weft_tracefs_event_field(tracepoint, "common_pid");
        for (size_t i = 0; i < WEFT_FUTEX_ARGUMENTS; i++)
            layout->futex_arguments[i] =
                weft_tracefs_event_field(tracepoint, futex_argument_names[i]);
    } else if (event == EVENT_FUTEX2_WAIT) {
        layout->futex2_address = weft_tracefs_event_field(tracepoint, "uaddr");
    }
}

static bool enable_standard_event(WeftTracer *tracer, size_t row, GError **error)
{
    g_autoptr(WeftTracefsEvent) tracepoint =
        weft_tracefs_event_load(standard_events[row].system, standard_events[row].name);
    if (!tracepoint) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED, "tracefs has no %s event",
                    standard_events[row].name);
        return false;
    }
    const char *const *filter = standard_events[row].filters;
    while (filter && *filter && !weft_instance_filter(tracer->instance, tracepoint, *filter))
        filter++;
    /* Without its filter, every entry to idle would start a timer. */
    if (standard_events[row].filters == sleeper_filters && !*filter)
        return false;
    if (!weft_instance_enable(tracer->instance, tracepoint, error))
        return false;
    if (row <= EVENT_FUTEX2_WAIT)
        learn_layout(&tracer->layout, (KnownEvent)row, tracepoint);
    g_ptr_array_add(tracer->tracepoints, g_steal_pointer(&tracepoint));
    return true;
}

WeftTracer *weft_tracer_create(const char *instance_name, const GArray *cpus, size_t buffer_size,
                               GError **error)
{
    WeftInstance *instance = weft_instance_create(instance_name, cpus, buffer_size, error);
    if (!instance)
        return NULL;
    WeftTracer *tracer = g_new(WeftTracer, 1);
    *tracer = (WeftTracer){
        .instance = instance,
        .cpus = cpus,
        .buffer_size = buffer_size,
        .tracepoints = g_ptr_array_new_with_free_func((GDestroyNotify)weft_tracefs_event_destroy),
        .interceptions = g_array_new(FALSE, TRUE, sizeof(Interception)),
        .page = g_malloc(weft_instance_page_size()),
    };
    for (size_t row = 0; row < G_N_ELEMENTS(standard_events); row++) {
        const bool is_required = row <= EVENT_WAKING;
        if (!enable_standard_event(tracer, row, is_required ? error : NULL) && is_required) {
            weft_tracer_destroy(tracer);
            return NULL;
        }
    }
    return tracer;
}

static const Interception *find_interception(const WeftTracer *tracer, guint id)
{
    static const Interception none = {0};
    return id < tracer->interceptions->len ? &g_array_index(tracer->interceptions, Interception, id)
                                           : &none;
}

void weft_tracer_destroy(WeftTracer *tracer)
{
    for (guint id = 0; id < tracer->interceptions->len; id++) {
        if (find_interception(tracer, id)->is_private)
            close(find_interception(tracer, id)->switch_fd);
    }
    g_array_unref(tracer->interceptions);
    weft_instance_destroy(tracer->instance);
    g_ptr_array_unref(tracer->tracepoints);
    g_free(tracer->page);
    g_free(tracer);
}

static gboolean have_same_id(const void *left, const void *right)
{
    return ((const WeftTracefsEvent *)left)->id == ((const WeftTracefsEvent *)right)->id;
}

bool weft_tracer_add_events(WeftTracer *tracer, const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) matches = weft_tracefs_event_match(pattern);
    if (matches->len == 0) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                    "No tracepoint matches `%s`. `sudo cat %s/available_events` lists them.",
                    pattern, weft_tracefs_find(NULL));
        return false;
    }
    for (guint i = 0; i < matches->len; i++) {
        const WeftTracefsEvent *match = matches->pdata[i];
        if (g_ptr_array_find_with_equal_func(tracer->tracepoints, match, have_same_id, NULL))
            continue;
        g_autoptr(GError) refusal = NULL;
        if (!weft_instance_enable(tracer->instance, match, &refusal)) {
            g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                        "Cannot add an event: %s. Record without it.", refusal->message);
            return false;
        }
        g_ptr_array_add(tracer->tracepoints, g_steal_pointer(&matches->pdata[i]));
    }
    return true;
}

void weft_tracer_watch_others(WeftTracer *tracer, void (*watch)(const WeftPageEvent *, void *),
                              void *data)
{
    tracer->watch = watch;
    tracer->watch_data = data;
}

bool weft_tracer_intercept(WeftTracer *tracer, const WeftTracefsEvent *tracepoint,
                           const char *filter, void (*watch)(const WeftPageEvent *, void *),
                           void *data)
{
    Interception interception = {.watch = watch, .data = data};
    if (!g_ptr_array_find_with_equal_func(tracer->tracepoints, tracepoint, have_same_id, NULL)) {
        if (filter && !weft_instance_filter(tracer->instance, tracepoint, filter))
            return false;
        interception.switch_fd = weft_instance_open_switch(tracer->instance, tracepoint);
        if (interception.switch_fd < 0)
            return false;
        interception.is_private = true;
    }
    if (tracepoint->id >= tracer->interceptions->len)
        g_array_set_size(tracer->interceptions, tracepoint->id + 1U);
    g_array_index(tracer->interceptions, Interception, tracepoint->id) = interception;
    return weft_tracer_pause(tracer, tracepoint->id, false);
}

bool weft_tracer_pause(WeftTracer *tracer, uint16_t id, bool is_paused)
{
    const Interception *interception = find_interception(tracer, id);
    return !interception->is_private ||
           write(interception->switch_fd, is_paused ? "0" : "1", 1) == 1;
}

WeftInstance *weft_tracer_instance(const WeftTracer *tracer)
{
    return tracer->instance;
}

/* Writes the format of every event that the pages may hold. */
static void begin(void *state)
{
    const WeftTracer *tracer = (*(WeftCapture **)state)->tracer;
    WeftOutput *output = (*(WeftCapture **)state)->output;
    for (guint i = 0; i < tracer->tracepoints->len; i++) {
        const WeftTracefsEvent *tracepoint = tracer->tracepoints->pdata[i];
        const WeftEventFormatRecord format = {tracepoint->system, tracepoint->format};
        weft_output_add(output, &(WeftRecord){WEFT_RECORD_EVENT_FORMAT, .event_format = format});
    }
}

static uint64_t read_field(WeftEventField field, const WeftPageEvent *event)
{
    return weft_event_read(field, event->data, event->size);
}

/* Also clears the arguments that the call does not use: they are the program's data, which does not
 * belong in the file and packs badly. */
static void note_futex_call(const WeftTracer *tracer, const WeftPageEvent *event,
                            WeftSchedActivity *activity)
{
    const WeftEventField *arguments = tracer->layout.futex_arguments;
    const WeftFutexWait call = {
        .time = event->time,
        .tid = (int32_t)read_field(tracer->layout.futex_tid, event),
        .address = read_field(arguments[0], event),
    };
    const uint32_t operation = (uint32_t)read_field(arguments[1], event);
    weft_sched_activity_note_futex(activity, &call, operation);

    uint8_t *bytes = tracer->page + (event->data - tracer->page);
    const unsigned used = weft_futex_call_arguments(operation);
    for (size_t i = 0; i < WEFT_FUTEX_ARGUMENTS; i++) {
        if (!(used >> i & 1))
            weft_event_clear(arguments[i], bytes, event->size);
    }
}

/* Returns whether the event is to stay out of the file. */
static bool note_event(const WeftTracer *tracer, const WeftPageEvent *event,
                       WeftSchedActivity *activity)
{
    const Layout *layout = &tracer->layout;
    const uint16_t id = weft_event_id(event->data);
    if (id == layout->ids[EVENT_SWITCH]) {
        const int32_t tid = (int32_t)read_field(layout->previous_tid, event);
        const uint64_t state = read_field(layout->previous_state, event);
        if (state & WEFT_SWITCH_BLOCKED)
            weft_sched_activity_note_block(activity, tid, event->time);
        else if (state & WEFT_SWITCH_ENDED)
            weft_sched_activity_note_end(activity, tid);
        weft_sched_activity_note_run(activity, (int32_t)read_field(layout->next_tid, event),
                                     event->time);
    } else if (id == layout->ids[EVENT_WAKING]) {
        activity->wakes++;
    } else if (id == layout->ids[EVENT_FUTEX]) {
        note_futex_call(tracer, event, activity);
    } else if (id == layout->ids[EVENT_FUTEX2_WAIT]) {
        const WeftFutexWait call = {
            .time = event->time,
            .tid = (int32_t)read_field(layout->futex_tid, event),
            .address = read_field(layout->futex2_address, event),
        };
        weft_sched_activity_note_futex(activity, &call, FUTEX_WAIT_BITSET);
    } else if (find_interception(tracer, id)->watch) {
        const Interception *interception = find_interception(tracer, id);
        interception->watch(event, interception->data);
        return interception->is_private;
    } else if (tracer->watch) {
        tracer->watch(event, tracer->watch_data);
    }
    return false;
}

static void write_page(uint32_t cpu, const void *page, size_t size, void *output)
{
    weft_output_add_page(output, cpu, page, size);
}

static void write_public_events(const WeftTracer *tracer, uint32_t cpu, WeftPage page,
                                WeftOutput *output)
{
    g_autoptr(WeftPageBuilder) builder = weft_page_builder_create(
        cpu, (uint32_t)weft_instance_page_size(), sizeof(long), write_page, output);
    if (page.has_missed)
        weft_page_builder_lose(builder, page.missed_count);
    for (WeftPageEvent event; weft_page_next(&page, &event);) {
        if (!find_interception(tracer, weft_event_id(event.data))->is_private)
            weft_page_builder_add(builder, event.time, event.data, event.size);
    }
    weft_page_builder_flush(builder);
}

/* Returns how many bytes it moved. */
static size_t drain_cpu(WeftTracer *tracer, guint index, int64_t until, WeftOutput *output,
                        WeftSchedActivity *activity)
{
    const size_t page_size = weft_instance_page_size();
    size_t moved = 0;
    WeftPageEvent event = {0};
    while (event.time <= until && weft_instance_read_page(tracer->instance, index, tracer->page)) {
        moved += page_size;
        WeftPage page;
        weft_page_open(&page, tracer->page, page_size, sizeof(long));
        if (page.has_missed) {
            weft_output_count_lost(output, MAX(page.missed_count, 1));
            activity->loss_end = MAX(activity->loss_end, (int64_t)page.time);
        }
        bool has_private = false;
        for (WeftPage rest = page; weft_page_next(&rest, &event);)
            has_private |= note_event(tracer, &event, activity);
        const uint32_t cpu = g_array_index(tracer->cpus, uint32_t, index);
        if (has_private)
            write_public_events(tracer, cpu, page, output);
        else
            write_page(cpu, tracer->page, page_size, output);
    }
    return moved;
}

double weft_tracer_drain(WeftTracer *tracer, int64_t until, WeftOutput *output,
                         WeftSchedActivity *activity)
{
    size_t most = 0;
    for (guint i = 0; i < tracer->cpus->len; i++) {
        const size_t moved = drain_cpu(tracer, i, until, output, activity);
        most = MAX(most, moved);
    }
    return MIN((double)most / (double)tracer->buffer_size, 1.0);
}

static bool has_tracer(const WeftCapture *capture)
{
    return capture->tracer != NULL;
}

static bool prepare(void *state, GError **error)
{
    WeftCapture *capture = *(WeftCapture **)state;
    for (const char *const *pattern = capture->options->events; pattern && *pattern; pattern++) {
        if (!weft_tracer_add_events(capture->tracer, *pattern, error))
            return false;
    }
    capture->session.page_size = (uint32_t)weft_instance_page_size();
    capture->session.page_header = weft_instance_page_header(capture->tracer->instance);
    weft_instance_set_tracing(capture->tracer->instance, true);
    return true;
}

static void stop(void *state)
{
    weft_instance_set_tracing((*(WeftCapture **)state)->tracer->instance, false);
}

const WeftSource weft_tracer_source = {
    .state_size = sizeof(WeftCapture *),
    .applies = has_tracer,
    .prepare = prepare,
    .begin = begin,
    .stop = stop,
};
