#include "capture/sources/tracer.h"

#include "capture/sources/source.h"
#include "format/error.h"

#include <unistd.h>

enum {
    EVENT_SWITCH,
    EVENT_WAKING,
    EVENT_FUTEX,
    EVENT_FUTEX2_WAIT,
};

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

struct WeftTracer {
    WeftInstance *instance;
    GPtrArray *tracepoints; /* those that are enabled */
    GHashTable *switches;   /* by id, the descriptor that turns a private tracepoint on, plus one */
    WeftPageSource pages;
};

static void learn_layout(WeftEventLayout *layout, size_t row, const WeftTracefsEvent *tracepoint)
{
    if (row == EVENT_SWITCH) {
        layout->switch_id = tracepoint->id;
        layout->previous_tid = weft_tracefs_event_field(tracepoint, "prev_pid");
        layout->previous_state = weft_tracefs_event_field(tracepoint, "prev_state");
        layout->next_tid = weft_tracefs_event_field(tracepoint, "next_pid");
    } else if (row == EVENT_WAKING) {
        layout->waking_id = tracepoint->id;
    } else if (row == EVENT_FUTEX) {
        layout->futex_id = tracepoint->id;
        layout->futex_tid = weft_tracefs_event_field(tracepoint, "common_pid");
        for (size_t i = 0; i < WEFT_FUTEX_ARGUMENTS; i++)
            layout->futex_arguments[i] =
                weft_tracefs_event_field(tracepoint, futex_argument_names[i]);
    } else if (row == EVENT_FUTEX2_WAIT) {
        layout->futex2_id = tracepoint->id;
        layout->futex2_address = weft_tracefs_event_field(tracepoint, "uaddr");
    }
}

static void close_switch(void *fd)
{
    close(GPOINTER_TO_INT(fd) - 1);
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
    learn_layout(&tracer->pages.layout, row, tracepoint);
    return weft_tracer_add_event(tracer, g_steal_pointer(&tracepoint), error);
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
        .tracepoints = g_ptr_array_new_with_free_func((GDestroyNotify)weft_tracefs_event_destroy),
        .switches = weft_id_table_create(close_switch),
        .pages = {cpus, weft_instance_page_fds(instance), weft_instance_page_size(), buffer_size,
                  .watchers = g_array_new(FALSE, TRUE, sizeof(WeftEventWatcher))},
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

void weft_tracer_destroy(WeftTracer *tracer)
{
    g_hash_table_unref(tracer->switches);
    g_array_unref(tracer->pages.watchers);
    weft_instance_destroy(tracer->instance);
    g_ptr_array_unref(tracer->tracepoints);
    g_free(tracer);
}

static gboolean have_same_id(const void *left, const void *right)
{
    return ((const WeftTracefsEvent *)left)->id == ((const WeftTracefsEvent *)right)->id;
}

bool weft_tracer_add_event(WeftTracer *tracer, WeftTracefsEvent *tracepoint, GError **error)
{
    if (!weft_instance_enable(tracer->instance, tracepoint, error)) {
        weft_tracefs_event_destroy(tracepoint);
        return false;
    }
    g_ptr_array_add(tracer->tracepoints, tracepoint);
    return true;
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
        if (!weft_tracer_add_event(tracer, g_steal_pointer(&matches->pdata[i]), &refusal)) {
            g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                        "Cannot add an event: %s. Record without it.", refusal->message);
            return false;
        }
    }
    return true;
}

bool weft_tracer_intercept(WeftTracer *tracer, const WeftTracefsEvent *tracepoint,
                           const char *filter, void (*watch)(const WeftPageEvent *, void *),
                           void *data)
{
    const bool is_private =
        !g_ptr_array_find_with_equal_func(tracer->tracepoints, tracepoint, have_same_id, NULL);
    if (is_private) {
        if (filter && !weft_instance_filter(tracer->instance, tracepoint, filter))
            return false;
        const int fd = weft_instance_open_switch(tracer->instance, tracepoint);
        if (fd < 0)
            return false;
        weft_id_table_put_number(tracer->switches, tracepoint->id, fd + 1);
    }
    GArray *watchers = tracer->pages.watchers;
    g_array_set_size(watchers, MAX(watchers->len, tracepoint->id + 1U));
    g_array_index(watchers, WeftEventWatcher, tracepoint->id) =
        (WeftEventWatcher){watch, data, is_private};
    return weft_tracer_pause(tracer, tracepoint->id, false);
}

bool weft_tracer_pause(WeftTracer *tracer, uint16_t id, bool is_paused)
{
    const int fd = weft_id_table_number(tracer->switches, id) - 1;
    return fd < 0 || write(fd, is_paused ? "0" : "1", 1) == 1;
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
    capture->pages = &capture->tracer->pages;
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
