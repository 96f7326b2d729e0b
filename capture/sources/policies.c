/* Each thread's scheduling policy, which the scheduler's events leave out: they cannot tell fifo
 * from rr, or batch and idle from other. It is read from time to time, and taken from the calls
 * that set it, since a thread may be gone before it is read. */
#include "capture/sources/source.h"

#include <linux/sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each round reads the new threads, and about this many of the others. */
#define READINGS_PER_ROUND 64

/* struct sched_attr, which the headers of glibc and Linux cannot both declare. */
typedef struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t deadline_parameters[3];
} Attributes;

typedef struct {
    WeftPriorityRecord record; /* its tid is the caller's */
    int32_t subject;           /* as the caller knows it; 0 for itself */
} Call;

typedef struct {
    WeftCapture *capture;
    WeftEventField caller, subject, policy;
    GArray *calls; /* Call */
    guint round;
} Policies;

static WeftPolicy policy_of(uint64_t number)
{
    static const WeftPolicy policies[] = {
        [SCHED_NORMAL] = WEFT_POLICY_OTHER, [SCHED_BATCH] = WEFT_POLICY_BATCH,
        [SCHED_IDLE] = WEFT_POLICY_IDLE,    [SCHED_FIFO] = WEFT_POLICY_FIFO,
        [SCHED_RR] = WEFT_POLICY_RR,        [SCHED_DEADLINE] = WEFT_POLICY_DEADLINE,
    };
    number = (uint32_t)number & ~(uint32_t)SCHED_RESET_ON_FORK;
    return number < G_N_ELEMENTS(policies) ? policies[number] : WEFT_POLICY_UNKNOWN;
}

WeftPriorityRecord weft_capture_read_priority(const WeftCapture *capture, int32_t tid)
{
    WeftPriorityRecord record = {.time = weft_clock_now(),
                                 .tid = weft_pid_map_kernel(capture->pid_map, tid)};
    Attributes found;
    if (record.tid == 0 || syscall(SYS_sched_getattr, tid, &found, sizeof found, 0) != 0)
        return record;
    record.policy = policy_of(found.policy);
    record.level = record.policy == WEFT_POLICY_DEADLINE ? WEFT_LEVEL_DEADLINE
                   : found.priority > 0 ? WEFT_LEVEL_LAST_REAL_TIME - found.priority
                                        : (uint32_t)(WEFT_LEVEL_NORMAL + found.nice);
    return record;
}

static void hear(const WeftPageEvent *event, void *data)
{
    const Policies *policies = data;
    const Call call = {
        {.time = event->time,
         .tid = (int32_t)weft_event_read(policies->caller, event->data, event->size),
         .policy = policy_of(weft_event_read(policies->policy, event->data, event->size))},
        (int32_t)weft_event_read(policies->subject, event->data, event->size),
    };
    g_array_append_val(policies->calls, call);
}

static bool prepare(void *state, G_GNUC_UNUSED GError **error)
{
    Policies *policies = state;
    WeftTracer *tracer = policies->capture->tracer;
    policies->calls = g_array_new(FALSE, FALSE, sizeof(Call));
    g_autoptr(WeftTracefsEvent) tracepoint =
        tracer ? weft_tracefs_event_load("syscalls", "sys_enter_sched_setscheduler") : NULL;
    policies->caller = weft_tracefs_event_field(tracepoint, "common_pid");
    policies->subject = weft_tracefs_event_field(tracepoint, "pid");
    policies->policy = weft_tracefs_event_field(tracepoint, "policy");
    if (tracepoint)
        weft_tracer_intercept(tracer, tracepoint, NULL, hear, policies);
    return true;
}

/* The caller may be in a PID namespace of its own, so the thread that it names must be one of its
 * process's. A call that fails states a policy that does not suit the thread's level. */
static void write_calls(Policies *policies)
{
    const WeftCapture *capture = policies->capture;
    for (guint i = 0; i < policies->calls->len; i++) {
        Call call = g_array_index(policies->calls, Call, i);
        if (call.subject != 0) {
            const WeftTaskGroup *process = weft_tasks_process_of(&capture->tasks, call.subject);
            const int32_t caller = weft_pid_map_local(capture->pid_map, call.record.tid);
            if (!process || process != weft_tasks_process_of(&capture->tasks, caller))
                continue;
            call.record.tid = weft_pid_map_kernel(capture->pid_map, call.subject);
        }
        weft_output_add(capture->output,
                        &(WeftRecord){WEFT_RECORD_PRIORITY, .priority = call.record});
    }
    g_array_set_size(policies->calls, 0);
}

static void drain(void *state, G_GNUC_UNUSED WeftRound *round)
{
    Policies *policies = state;
    const WeftCapture *capture = policies->capture;
    write_calls(policies);
    g_autoptr(GPtrArray) threads = weft_tasks_list(&capture->tasks);
    const guint stride = threads->len / READINGS_PER_ROUND + 1;
    policies->round++;
    for (guint i = 0; i < threads->len; i++) {
        WeftTask *task = threads->pdata[i];
        if (task->level != WEFT_LEVEL_UNKNOWN && (i + policies->round) % stride != 0)
            continue;
        const WeftPriorityRecord now = weft_capture_read_priority(capture, task->tid);
        if (now.level == WEFT_LEVEL_UNKNOWN ||
            (now.level == task->level && now.policy == task->policy))
            continue;
        task->level = (uint8_t)now.level;
        task->policy = (uint8_t)now.policy;
        weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_PRIORITY, .priority = now});
    }
}

static void restate(void *state, G_GNUC_UNUSED int64_t now)
{
    g_autoptr(GPtrArray) threads = weft_tasks_list(&((Policies *)state)->capture->tasks);
    for (guint i = 0; i < threads->len; i++)
        ((WeftTask *)threads->pdata[i])->level = WEFT_LEVEL_UNKNOWN;
}

static void finish(void *state)
{
    Policies *policies = state;
    if (policies->calls && policies->capture->end != 0)
        write_calls(policies);
    g_clear_pointer(&policies->calls, g_array_unref);
}

const WeftSource weft_policies_source = {
    .state_size = sizeof(Policies),
    .prepare = prepare,
    .drain = drain,
    .restate = restate,
    .finish = finish,
};
