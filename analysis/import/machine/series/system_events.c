/* A tracepoint feeds a series through one row of the table here, and one decoder. */
#include "analysis/import/machine/series/system_events.h"

#include "analysis/classify/names.h"
#include "analysis/import/machine/series/series.h"

#include <inttypes.h>

#define SECTOR_SIZE 512

/* A step starts with the event's time, CPU and tid, and with the fields of the same names. */
typedef struct {
    const WeftMachine *machine;
    const WeftSchedEvent *event;
    const char *event_name;
    WeftSeriesStep step;
    char name[NAME_SIZE];
    char device[2 * NAME_SIZE];
} Decoding;

static void decode_irq(Decoding *decoding)
{
    decoding->step.key[1] = decoding->step.cpu;
}

/* x86 has an event for each interrupt that comes from no device, named after it. */
static void decode_vector(Decoding *decoding)
{
    const size_t length = (size_t)(strrchr(decoding->event_name, '_') - decoding->event_name);
    g_strlcpy(decoding->name, decoding->event_name, length + 1);
    decoding->step.key[0] = ~decoding->step.key[0];
    decode_irq(decoding);
}

static void decode_softirq(Decoding *decoding)
{
    const uint64_t vector = (uint64_t)decoding->step.value;
    decoding->step.name = weft_softirq_name(vector);
    decoding->step.key[0] = vector;
    decoding->step.key[1] = decoding->step.cpu;
    decoding->step.value = 0;
}

/* A worker runs one item at a time, and may move to another CPU meanwhile. */
static void decode_work(Decoding *decoding)
{
    WeftSeriesStep *step = &decoding->step;
    if (!*step->name)
        step->name = weft_series_kernel_name(decoding->machine, WEFT_KERNEL_NAME_FUNCTION,
                                             (uint64_t)step->value);
    step->key[1] = (uint64_t)step->tid;
    step->value = 0;
}

static void decode_frequency(Decoding *decoding)
{
    decoding->step.cpu = decoding->event->expected;
}

static void decode_idle(Decoding *decoding)
{
    WeftSeriesStep *step = &decoding->step;
    const uint32_t state = (uint32_t)step->value;
    const char *name =
        weft_series_kernel_name(decoding->machine, WEFT_KERNEL_NAME_IDLE_STATE, state);
    if (name)
        step->name = name;
    else
        g_snprintf(decoding->name, sizeof decoding->name, "state %" PRIu32, state);
    if (state == UINT32_MAX)
        step->action = WEFT_STEP_END;
    step->cpu = decoding->event->expected;
    step->tid = 0;
    step->value = 0;
}

/* The letters are an optional F for a flush beforehand, the operation, and modifiers. */
static const char *block_operation(const char *letters)
{
    letters += letters[0] == 'F' && letters[1] && strchr("WRDFN", letters[1]);
    switch (*letters) {
    case 'R':
        return strchr(letters, 'A') ? "readahead" : "read";
    case 'W':
        return "write";
    case 'D':
        return "discard";
    case 'F':
        return "flush";
    default:
        return "other";
    }
}

static void decode_block(Decoding *decoding)
{
    WeftSeriesStep *step = &decoding->step;
    const uint32_t device = decoding->event->expected;
    step->device = weft_series_kernel_name(decoding->machine, WEFT_KERNEL_NAME_DISK, device);
    if (!step->device) {
        g_snprintf(decoding->device, sizeof decoding->device, "disk %" PRIu32 ":%" PRIu32,
                   device >> WEFT_MINOR_BITS, device & ((1U << WEFT_MINOR_BITS) - 1));
        step->device = decoding->device;
    }
    step->name = block_operation(step->name);
    step->value = (int64_t)(uint32_t)step->value * SECTOR_SIZE;
    /* A request with no data has no sector either, and its events disagree on what to put there. */
    if (step->value == 0)
        step->key[0] = ~(uint64_t)(uint8_t)*step->name;
    /* An interrupt that hands over a request does so for somebody else. */
    if (decoding->event->context > WEFT_CONTEXT_TASK)
        step->tid = 0;
}

static void decode_job(Decoding *decoding)
{
    WeftSeriesStep *step = &decoding->step;
    if (*decoding->device)
        g_strlcat(decoding->device, " ", sizeof decoding->device);
    g_strlcat(decoding->device, decoding->name, sizeof decoding->device);
    /* Some of the events have only the low half of a fence's number. */
    step->key[0] = (uint32_t)step->key[0];
    step->name = NULL;
    step->family = 1;
}

/* Before Linux 6.17 a job is known by its fence's address, and at first its ring by its name's. */
static void decode_job_by_address(Decoding *decoding)
{
    WeftSeriesStep *step = &decoding->step;
    if (!*decoding->name)
        g_snprintf(decoding->name, sizeof decoding->name, "ring %04x", (uint16_t)step->value);
    *step = (WeftSeriesStep){step->time,
                             step->kind,
                             step->action,
                             .tid = step->tid,
                             .key = {step->key[0], UINT64_MAX},
                             .device = decoding->name,
                             .family = 2};
}

static void decode_vblank(Decoding *decoding)
{
    g_snprintf(decoding->device, sizeof decoding->device, "display %" PRIu32,
               decoding->event->expected);
    decoding->step.tid = 0;
}

typedef struct {
    WeftSystemEvent event;
    size_t name_size;
    WeftSeriesKind kind;
    WeftStepAction action;
    void (*decode)(Decoding *decoding); /* or NULL */
} Row;

/* clang-format off */
#define ROW(name, kind, action, decode, pattern, ...)                                              \
    {{name, {__VA_ARGS__}, pattern}, sizeof(name) - 1, WEFT_SERIES_##kind, WEFT_STEP_##action, decode}

#define VECTOR(name)                                                                               \
    ROW(name "_entry", IRQ, BEGIN, decode_vector, NULL, .key = "vector"),                          \
    ROW(name "_exit", IRQ, END, decode_vector, NULL, .key = "vector")
#define BLOCK(event, action)                                                                        \
    ROW(event, BLOCK, action, decode_block, "%M %n *) %k + %v ",                                    \
        .key = "sector", .group = "dev", .value = "nr_sector", .name = "rwbs")
#define FENCE(event, action)                                                                        \
    ROW(event, GPU, action, decode_job, NULL,                                                       \
        .key = "seqno", .group = "context", .name = "?timeline")
#define JOB(event, action)                                                                          \
    ROW(event, GPU, action, decode_job, "dev=%d, fence=%g:%k, ring=%n,",                            \
        .key = "fence_seqno", .group = "fence_context", .name = "name", .device = "?dev")
#define OLD_JOB(event, action)                                                                      \
    ROW(event, GPU, action, decode_job_by_address, "*fence=%K, ring=%n,",                           \
        .key = "fence", .value = "?name", .name = "?name")

static const Row rows[] = {
    ROW("irq_handler_entry", IRQ, BEGIN, decode_irq, "irq=%k name=%n",
        .key = "irq", .name = "name"),
    ROW("irq_handler_exit", IRQ, END, decode_irq, NULL, .key = "irq"),
    VECTOR("local_timer"),
    VECTOR("reschedule"),
    VECTOR("call_function"),
    VECTOR("call_function_single"),
    VECTOR("irq_work"),
    ROW("softirq_entry", SOFTIRQ, BEGIN, decode_softirq, NULL, .value = "vec"),
    ROW("softirq_exit", SOFTIRQ, END, decode_softirq, NULL, .value = "vec"),
    ROW("workqueue_execute_start", WORK, BEGIN, decode_work, "work struct *: function %n",
        .value = "function", .name = "?function"),
    ROW("workqueue_execute_end", WORK, END, decode_work, NULL, NULL),
    ROW("cpu_idle", IDLE, BEGIN, decode_idle, NULL, .group = "cpu_id", .value = "state"),
    ROW("cpu_frequency", FREQUENCY, POINT, decode_frequency, NULL,
        .group = "cpu_id", .value = "state"),
    ROW("clock_set_rate", CLOCK, POINT, NULL, "%d state=%v ", .value = "state", .device = "name"),
    BLOCK("block_rq_insert", QUEUE),
    BLOCK("block_rq_issue", BEGIN),
    BLOCK("block_rq_complete", END),
    FENCE("amdgpu_cs_ioctl", QUEUE),
    FENCE("amdgpu_sched_run_job", BEGIN),
    FENCE("dma_fence_wait_start", AWAIT),
    FENCE("dma_fence_signaled", END),
    FENCE("fence_signaled", END),
    JOB("drm_sched_job_queue", QUEUE),
    JOB("drm_sched_job_run", BEGIN),
    ROW("drm_sched_job_done", GPU, END, decode_job, "fence=%g:%k ",
        .key = "fence_seqno", .group = "fence_context"),
    OLD_JOB("drm_sched_job", QUEUE),
    OLD_JOB("drm_run_job", BEGIN),
    ROW("drm_sched_process_job", GPU, END, decode_job_by_address, "fence=%K ", .key = "fence"),
    ROW("drm_vblank_event", VBLANK, POINT, decode_vblank, NULL, .group = "crtc"),
};
/* clang-format on */

uint16_t weft_system_event_find(WeftName name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i].name_size == name.size && memcmp(rows[i].event.name, name.text, name.size) == 0)
            return (uint16_t)(i + 1);
    }
    return 0;
}

const WeftSystemEvent *weft_system_event(uint16_t number)
{
    return &rows[number - 1].event;
}

bool weft_system_event_has_function(uint16_t number)
{
    return g_strcmp0(rows[number - 1].event.fields.value, "function") == 0;
}

static void copy_name(char *copy, WeftName name)
{
    const size_t size = MIN(name.size, NAME_SIZE - 1);
    if (size > 0)
        memcpy(copy, name.text, size);
    copy[size] = '\0';
}

void weft_handle_system_event(WeftMachine *machine, const WeftSchedEvent *event)
{
    if (event->system > G_N_ELEMENTS(rows))
        return;
    const Row *row = &rows[event->system - 1];
    if (row->action == WEFT_STEP_BEGIN && weft_series_lacks_ends(machine->series, row->kind))
        return;
    Decoding decoding = {machine, event, .event_name = row->event.name};
    decoding.step = (WeftSeriesStep){
        .time = event->time,
        .kind = row->kind,
        .action = row->action,
        .cpu = event->cpu,
        .tid = event->tid,
        .device = decoding.device,
        .key = {event->address, event->expected},
        .name = decoding.name,
        .value = event->value,
    };
    copy_name(decoding.name, event->other_name);
    copy_name(decoding.device, event->name);
    if (row->decode)
        row->decode(&decoding);
    weft_series_take_step(machine, &decoding.step, event);
}
