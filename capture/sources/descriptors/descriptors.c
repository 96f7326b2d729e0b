/* Tells the history of descriptors what the kernel's events say. Those events stay out of the file,
 * since they hold the paths that every process on the machine opens. */
#include "capture/sources/descriptors/descriptors.h"

#include "capture/kernel/descriptor.h"
#include "capture/sources/descriptors/history.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>

/* Following an open costs the kernel and the recorder about a microsecond, and a close a fifth of
 * that. Past these rates, which take 1% and 2% of a CPU, they are not followed for a while. Without
 * closes nothing can be named, so their budget grows with the machine. */
#define OPENS_PER_SECOND 10000
#define CLOSES_PER_SECOND 100000
#define CPUS_PER_CLOSE_BUDGET 4
#define BURST_TIME (WEFT_CLOCK_SECOND / 4)
#define PAUSE_TIME WEFT_CLOCK_SECOND

#define IORING_CLOSE 19

typedef enum {
    FD,
    VALUE,
    TEXT,
    TEST, /* the event counts only if the bits `mask` of this field are `wanted` */
    ROLE_COUNT,
} Role;

/* Without its field, `fd` is `first`; and `value` is the same as `fd`, unless `is_all`. */
typedef struct {
    const char *system, *name;
    WeftDescriptorChange change;
    const char *fields[ROLE_COUNT];
    int32_t first;
    bool is_all;
    uint64_t mask, wanted;
    const char *filter;
} Rule;

#define CALL(name, change, ...)                                                                    \
    {                                                                                              \
        "syscalls", "sys_" name, WEFT_DESCRIPTOR_##change, __VA_ARGS__                             \
    }

/* No name can be trusted without the first. Paths are in events from Linux 6.19 on. */
static const Rule rules[] = {
    CALL("enter_close", CLOSE, .fields = {"fd"}),
    CALL("enter_close_range", CLOSE, .fields = {"fd", "max_fd"}),
    CALL("enter_dup2", CLOSE, .fields = {"newfd"}),
    CALL("enter_dup3", CLOSE, .fields = {"newfd"}),
    CALL("enter_chdir", CLOSE, .first = AT_FDCWD),
    CALL("enter_fchdir", CLOSE, .first = AT_FDCWD),
    CALL("enter_fsync", SYNC, .fields = {"fd"}),
    CALL("exit_fsync", RETURN, .fields = {NULL}),
    CALL("enter_fdatasync", SYNC, .fields = {"fd"}),
    CALL("exit_fdatasync", RETURN, .fields = {NULL}),
    CALL("enter_connect", CONNECT, .fields = {"fd"}),
    CALL("exit_connect", RETURN, .fields = {NULL}),
    CALL("enter_openat", OPEN, .fields = {"dfd", [TEXT] = "__filename_val"}),
    CALL("exit_openat", OPENED, .fields = {[VALUE] = "ret"}),
    CALL("enter_open", OPEN, .fields = {[TEXT] = "__filename_val"}, .first = AT_FDCWD),
    CALL("exit_open", OPENED, .fields = {[VALUE] = "ret"}),
    {"sched", "sched_process_exec", WEFT_DESCRIPTOR_CLOSE, .is_all = true},
    {"task",
     "task_newtask",
     WEFT_DESCRIPTOR_FORK,
     {[VALUE] = "pid", [TEST] = "clone_flags"},
     .mask = CLONE_THREAD},
    {"io_uring",
     "io_uring_submit_req",
     WEFT_DESCRIPTOR_CLOSE,
     {[TEST] = "opcode"},
     .is_all = true,
     .mask = UINT8_MAX,
     .wanted = IORING_CLOSE,
     .filter = "opcode == " G_STRINGIFY(IORING_CLOSE)},
    {"sock",
     "inet_sock_set_state",
     WEFT_DESCRIPTOR_PEER,
     {NULL, "dport", "daddr_v6", "newstate"},
     .mask = UINT32_MAX,
     .wanted = TCP_SYN_SENT,
     .filter = "newstate == 2"},
};

typedef struct {
    WeftDescriptors *descriptors;
    const Rule *rule;
    WeftEventField tid, fields[ROLE_COUNT];
    uint16_t id; /* 0 if it is not followed */
} Watch;

typedef struct {
    int64_t rate;      /* of calls in a second */
    int64_t allowance; /* the calls that may still be followed at once */
    int64_t pause_end; /* 0 while they are followed */
} Budget;

struct WeftDescriptors {
    WeftCapture *capture;
    WeftDescriptorHistory *history; /* NULL if closes cannot be followed */
    Watch watches[G_N_ELEMENTS(rules)];
    GArray *heard; /* WeftDescriptorEvent of this round, which still lack their processes */
    GHashTable *known_frames;
    int64_t time; /* of the last round */
    Budget opens, closes;
    int64_t closes_unseen; /* from when on, while they are paused */
};

static char *read_text(const Watch *watch, const WeftDescriptorEvent *heard,
                       const WeftPageEvent *event)
{
    const WeftEventField field = watch->fields[TEXT];
    if (heard->change == WEFT_DESCRIPTOR_PEER) {
        if (field.size != sizeof(struct in6_addr) || field.offset + field.size > event->size)
            return NULL;
        /* An IPv4 address is there too, in its mapped form. */
        g_autofree char *peer =
            weft_network_address_text(AF_INET6, event->data + field.offset, (uint16_t)heard->value);
        return g_strconcat("tcp ", peer, NULL);
    }
    const uint64_t place = weft_event_read(field, event->data, event->size);
    const uint64_t offset = place & UINT16_MAX, size = place >> 16;
    if (size == 0 || offset + size > event->size || !event->data[offset])
        return NULL;
    return g_strndup((const char *)event->data + offset, size);
}

static void hear(const WeftPageEvent *event, void *data)
{
    const Watch *watch = data;
    const Rule *rule = watch->rule;
    uint64_t values[ROLE_COUNT];
    for (Role role = 0; role < ROLE_COUNT; role++)
        values[role] = weft_event_read(watch->fields[role], event->data, event->size);
    if ((values[TEST] & rule->mask) != rule->wanted)
        return;
    WeftDescriptorEvent heard = {
        .time = event->time,
        .change = rule->change,
        .kernel_tid = (int32_t)weft_event_read(watch->tid, event->data, event->size),
        .fd = rule->fields[FD] ? (int32_t)values[FD] : rule->first,
    };
    heard.value = rule->fields[VALUE] ? (int64_t)values[VALUE]
                  : rule->is_all      ? INT32_MAX
                                      : heard.fd;
    if (rule->change == WEFT_DESCRIPTOR_CLOSE && rule->fields[VALUE])
        heard.value = (uint32_t)heard.value;
    heard.text = read_text(watch, &heard, event);
    watch->descriptors->opens.allowance -= rule->change == WEFT_DESCRIPTOR_OPEN;
    watch->descriptors->closes.allowance -= rule == &rules[0];
    g_array_append_val(watch->descriptors->heard, heard);
}

static bool start_watch(WeftDescriptors *descriptors, size_t row)
{
    const Rule *rule = &rules[row];
    Watch *watch = &descriptors->watches[row];
    *watch = (Watch){.descriptors = descriptors, .rule = rule};
    /* An open's return is of no use without its path. */
    if (rule->change == WEFT_DESCRIPTOR_OPENED && !watch[-1].id)
        return false;
    g_autoptr(WeftTracefsEvent) tracepoint = weft_tracefs_event_load(rule->system, rule->name);
    watch->tid = weft_tracefs_event_field(tracepoint, "common_pid");
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (rule->fields[role])
            watch->fields[role] = weft_tracefs_event_field(tracepoint, rule->fields[role]);
        if (!tracepoint || (rule->fields[role] && !watch->fields[role].size))
            return false;
    }
    if (weft_tracer_intercept(descriptors->capture->tracer, tracepoint, rule->filter, hear, watch))
        watch->id = tracepoint->id;
    return watch->id;
}

static char *describe(void *capture, const WeftDescriptorEvent *wanted, int64_t *done)
{
    const WeftTasks *tasks = &((WeftCapture *)capture)->tasks;
    const int32_t tid = weft_tasks_thread(tasks, wanted->tid) ? wanted->tid : wanted->pid;
    char *name =
        weft_helper_describe(((WeftCapture *)capture)->helper, wanted->pid, tid, wanted->fd);
    *done = weft_clock_now();
    return name;
}

static void write_object(void *capture, const WeftObjectRecord *record)
{
    weft_output_add(((WeftCapture *)capture)->output,
                    &(WeftRecord){WEFT_RECORD_OBJECT, .object = *record});
}

static Budget create_budget(int64_t rate)
{
    return (Budget){rate, rate * BURST_TIME / WEFT_CLOCK_SECOND, 0};
}

static bool prepare(void *state, G_GNUC_UNUSED GError **error)
{
    WeftDescriptors *descriptors = state;
    WeftCapture *capture = descriptors->capture;
    capture->descriptors = descriptors;
    descriptors->heard = g_array_new(FALSE, FALSE, sizeof(WeftDescriptorEvent));
    descriptors->known_frames = g_hash_table_new(NULL, NULL);
    descriptors->opens = create_budget(OPENS_PER_SECOND);
    descriptors->closes = create_budget(
        CLOSES_PER_SECOND * (int64_t)MAX(capture->cpus->len / CPUS_PER_CLOSE_BUDGET, 1));
    descriptors->time = weft_clock_now();
    if (!capture->tracer || !start_watch(descriptors, 0))
        return true;
    for (size_t row = 1; row < G_N_ELEMENTS(rules); row++)
        start_watch(descriptors, row);
    descriptors->history =
        weft_descriptor_history_create((WeftDescriptorHost){describe, write_object, capture});
    return true;
}

static void note_wait(WeftCapture *capture, WeftDescriptorEvent wait,
                      const WeftCallDescriptors *call)
{
    for (uint32_t i = 0; i < call->count; i++) {
        wait.fd = call->fds[i];
        weft_descriptor_history_add(capture->descriptors->history, &wait);
    }
}

void weft_descriptors_note_block(WeftCapture *capture, const WeftPerfRecord *record,
                                 const WeftBlockRecord *block)
{
    const WeftDescriptors *descriptors = capture->descriptors;
    const WeftPerfSample *sample = &record->sample;
    if (!descriptors->history || sample->registers.size == 0)
        return;
    WeftProcSyscall call = {
        .number =
            weft_call_number(capture->kernel_symbols, descriptors->known_frames, sample->chain),
    };
    if (call.number < 0)
        return;
    const WeftArchitecture architecture = weft_architecture_native();
    WeftRegisters registers;
    weft_registers_init_from_perf(&registers, architecture, record->settings->sample_regs_user,
                                  sample->registers.data);
    call.sp = registers.values[weft_architecture_info(architecture)->sp];
    for (unsigned i = 0; i < G_N_ELEMENTS(call.arguments); i++)
        call.arguments[i] = weft_registers_syscall_argument(&registers, i);
    const WeftCallDescriptors found = weft_call_descriptors(&call, sample->stack);
    note_wait(capture,
              (WeftDescriptorEvent){block->time, WEFT_DESCRIPTOR_WAIT, record->pid, record->tid,
                                    block->tid, .value = block->time},
              &found);
}

void weft_descriptors_note_sleeper(WeftCapture *capture, const WeftSleeper *sleeper)
{
    const WeftTask *task = sleeper->task;
    const WeftBlockRecord *block = sleeper->block;
    const WeftCallDescriptors *call = &sleeper->descriptors;
    const int32_t pid = task->process->pid;
    if (capture->descriptors->history && capture->descriptors->closes.pause_end == 0) {
        note_wait(capture,
                  (WeftDescriptorEvent){block->time, WEFT_DESCRIPTOR_WAIT, pid, task->tid,
                                        block->tid, .value = sleeper->asleep_from},
                  call);
        return;
    }
    for (uint32_t i = 0; i < call->count; i++) {
        g_autofree char *name = weft_helper_describe(capture->helper, pid, task->tid, call->fds[i]);
        g_autofree char *after = weft_helper_read(capture->helper, WEFT_HELPER_SYSCALL, task->tid);
        if (name && g_strcmp0(sleeper->call, after) == 0)
            write_object(capture, &(WeftObjectRecord){block->time, block->tid, name,
                                                      weft_descriptor_kind(name), 0});
    }
}

static void set_opens_enabled(const WeftDescriptors *descriptors, bool is_on)
{
    for (size_t row = 0; row < G_N_ELEMENTS(rules); row++) {
        if (descriptors->watches[row].id && (rules[row].change == WEFT_DESCRIPTOR_OPEN ||
                                             rules[row].change == WEFT_DESCRIPTOR_OPENED))
            weft_tracer_pause(descriptors->capture->tracer, descriptors->watches[row].id, !is_on);
    }
}

static void add_gap(const WeftDescriptors *descriptors, int64_t from, int64_t to)
{
    weft_descriptor_history_add(descriptors->history,
                                &(WeftDescriptorEvent){from, WEFT_DESCRIPTOR_GAP, .value = to});
}

/* Returns whether a pause has begun or ended. */
static bool update_budget(Budget *budget, int64_t last_time, int64_t now)
{
    const int64_t earned = MIN(now - last_time, BURST_TIME) * budget->rate / WEFT_CLOCK_SECOND;
    budget->allowance = MIN(budget->allowance + earned, create_budget(budget->rate).allowance);
    const bool is_paused = budget->pause_end != 0;
    if (is_paused ? now < budget->pause_end : budget->allowance >= 0)
        return false;
    budget->pause_end = is_paused ? 0 : now + PAUSE_TIME;
    return true;
}

static void keep_to_budget(WeftDescriptors *descriptors, int64_t now)
{
    if (update_budget(&descriptors->opens, descriptors->time, now)) {
        /* The start of one open must not be paired with the return of another. */
        if (descriptors->opens.pause_end == 0)
            add_gap(descriptors, weft_clock_now(), weft_clock_now());
        set_opens_enabled(descriptors, descriptors->opens.pause_end == 0);
    }
    if (update_budget(&descriptors->closes, descriptors->time, now)) {
        const bool is_paused = descriptors->closes.pause_end != 0;
        if (is_paused)
            descriptors->closes_unseen = weft_clock_now();
        weft_tracer_pause(descriptors->capture->tracer, descriptors->watches[0].id, is_paused);
        if (!is_paused)
            add_gap(descriptors, descriptors->closes_unseen, weft_clock_now());
    }
}

/* By now perf has announced every thread that the events mention. */
static void pass_on_events(WeftDescriptors *descriptors)
{
    const WeftCapture *capture = descriptors->capture;
    if (capture->activity.loss_end > descriptors->time)
        add_gap(descriptors, descriptors->time, capture->activity.loss_end);
    if (descriptors->closes.pause_end != 0)
        add_gap(descriptors, descriptors->closes_unseen, weft_clock_now());
    for (guint i = 0; i < descriptors->heard->len; i++) {
        WeftDescriptorEvent *event = &g_array_index(descriptors->heard, WeftDescriptorEvent, i);
        event->tid = weft_pid_map_local(capture->pid_map, event->kernel_tid);
        const WeftTaskGroup *process = weft_tasks_process_of(&capture->tasks, event->tid);
        if (!process) {
            g_free(event->text);
            continue;
        }
        event->pid = process->pid;
        if (event->change == WEFT_DESCRIPTOR_FORK)
            event->value = weft_pid_map_local(capture->pid_map, (int32_t)event->value);
        weft_descriptor_history_add(descriptors->history, event);
    }
    g_array_set_size(descriptors->heard, 0);
}

static gboolean is_gone(void *pid, G_GNUC_UNUSED void *process, void *tasks)
{
    return !weft_tasks_process(tasks, GPOINTER_TO_INT(pid));
}

static void drain(void *state, WeftRound *round)
{
    WeftDescriptors *descriptors = state;
    if (!descriptors->history)
        return;
    pass_on_events(descriptors);
    weft_descriptor_history_advance(descriptors->history, round->time);
    weft_descriptor_history_sweep(descriptors->history, is_gone, &descriptors->capture->tasks);
    keep_to_budget(descriptors, round->time);
    descriptors->time = round->time;
}

static void finish(void *state)
{
    WeftDescriptors *descriptors = state;
    if (descriptors->history) {
        pass_on_events(descriptors);
        if (descriptors->capture->end != 0)
            weft_descriptor_history_advance(descriptors->history, INT64_MAX);
        weft_descriptor_history_destroy(descriptors->history);
    }
    g_clear_pointer(&descriptors->heard, g_array_unref);
    g_clear_pointer(&descriptors->known_frames, g_hash_table_unref);
}

const WeftSource weft_descriptors_source = {
    .state_size = sizeof(WeftDescriptors),
    .prepare = prepare,
    .drain = drain,
    .finish = finish,
};
